# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.
"""A desktop, and the deskhand process that serves it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from .._server import Reply, Server
from .._values import FilePath, FlowReport, Secret, Text, environment, milliseconds
from .application import Application
from .verbs import DesktopVerbs

if TYPE_CHECKING:
    from typing_extensions import Self


class Desktop(DesktopVerbs):
    """Use it in a `with` block, or call `close`. The user's config and the kill switch apply to all that it does."""

    def __init__(self, *, timeout: int | None = None, options: Sequence[str] = ()) -> None:
        """The desktop that this process runs on. `options` are those of `deskhand serve`."""
        super().__init__(Server(options), {} if timeout is None else {"timeoutMs": milliseconds(timeout)})

    @classmethod
    def current(cls, *, timeout: int | None = None, end_launched: bool = False) -> "Desktop":
        """The desktop that this process runs on. With `end_launched`, the programs that it launches end with it."""
        return cls(timeout=timeout, options=["--end-launched"] * end_launched)

    @classmethod
    def private(
        cls,
        *,
        home: FilePath | None = None,
        screen: tuple[int, int] | None = None,
        compositor: Literal["sway", "kwin", "gnome"] | None = None,
        timeout: int | None = None,
    ) -> "Desktop":
        """A fresh, invisible desktop, on Linux. Its programs end with it, and have fresh settings or those in `home`."""
        options = [] if home is None else [f"--home={os.fspath(home)}"]
        options += [] if screen is None else [f"--screen={screen[0]:d}x{screen[1]:d}"]
        options += [] if compositor is None else [f"--compositor={compositor}"]
        return cls(timeout=timeout, options=["--headless", *options])

    @classmethod
    def named(cls, name: str, *, timeout: int | None = None) -> "Desktop":
        """A desktop that `deskhand desktop start` has started. It goes on after `close`."""
        return cls(timeout=timeout, options=[f"--desktop={name}"])

    @classmethod
    def for_web(cls, *, timeout: int | None = None) -> "Desktop":
        """For web pages, on a machine that may have no desktop."""
        return cls(timeout=timeout, options=["--no-desktop"])

    def __enter__(self) -> "Self":
        __tracebackhide__ = True
        try:
            self._server.greeting()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End its deskhand process, with its browsers and a private desktop."""
        self._server.close()

    def environment(self) -> dict[str, str]:
        """The environment with which a program that you start yourself appears on this desktop."""
        return {**os.environ, **(self._server.greeting())["environment"]}

    def _application(self, found: Reply) -> Application:
        return Application(self._server, {**self._options, "pid": found["pid"]}, found["processName"])

    def launch(
        self,
        program: FilePath,
        *args: FilePath | Secret,
        env: Mapping[str, FilePath | Secret] | None = None,
        cwd: FilePath | None = None,
        timeout: int = 30_000,
    ) -> Application:
        """Start a program and wait for its window. No shell is involved."""
        __tracebackhide__ = True
        params = {"program": program, "args": args, "env": environment(env), "cwd": cwd}
        return self._application((self._call("launch", params, timeout))["window"])

    def open_url(self, url: Text, *, program: FilePath | None = None, timeout: int = 30_000) -> Application:
        """Open an address in a browser on this desktop: the user's own, or `program`."""
        __tracebackhide__ = True
        return self._application((self._call("navigate", {"url": url, "program": program}, timeout))["window"])

    def attach(self, name_or_pid: str | int, *, timeout: int | None = None) -> Application:
        """Wait for a running application, by its process's name, its own name, its title or its process id."""
        __tracebackhide__ = True
        target = {"app" if isinstance(name_or_pid, str) else "pid": name_or_pid}
        named = Application(self._server, {**self._options, **target}, "")
        return self._application(named._call("attach", {}, timeout))

    def open_page(
        self,
        url: Text,
        *,
        browser: Literal["chromium", "firefox", "webkit"] = "chromium",
        headed: bool = False,
        profile: str | None = None,
        viewport: tuple[int, int] | None = None,
        timeout: int = 30_000,
    ) -> Application:
        """Open a web page. Each browser has one page in front, which all handles to it share."""
        __tracebackhide__ = True
        choice = {"name": browser, "headed": headed, "profile": profile, "viewport": viewport}
        page = Application(self._server, {**self._options, "browser": choice}, browser)
        page.navigate(url, timeout=timeout)
        return page

    def connect_browser(self, address: str | int) -> Application:
        """The front page of a running Chromium, Edge, Electron, WebView2 or Qt WebEngine, by its debugging port."""
        __tracebackhide__ = True
        page = Application(self._server, {**self._options, "browser": {"connect": str(address)}}, "chromium")
        page.windows()
        return page

    def keep_secret(self, text: str) -> None:
        """Mask this text in all later results, errors and reports."""
        self._call("keep_secret", {"text": text}, None)

    def run_flow(
        self,
        flow: FilePath | Mapping[str, Any],
        *,
        variables: Mapping[str, Text] | None = None,
        row: int | None = None,
        report_dir: FilePath | None = None,
    ) -> FlowReport:
        """Run a flow, from its file or as a dictionary. A flow that fails raises nothing, and its report is false."""
        __tracebackhide__ = True
        source = {"flow": dict(flow)} if isinstance(flow, Mapping) else {"path": flow}
        params = {**source, "variables": dict(variables or {}), "row": row, "reportDir": report_dir}
        reply = self._call("run_flow", params, None)
        return FlowReport(reply["report"]["success"], Path(reply["htmlPath"]), reply["text"], reply["report"])

    def begin_report(
        self,
        name: str,
        *,
        folder: FilePath | None = None,
        pictures: Literal["auto", "all", "failures", "none"] = "auto",
    ) -> None:
        """From now on, keep each call as a step of a report like a flow's."""
        self._call("begin_report", {"name": name, "reportDir": folder, "pictures": pictures}, None)

    def end_report(
        self, failure: str | None = None, *, error_type: str | None = None, keep_passed: bool = False
    ) -> Path | None:
        """Save the report if there is a `failure`, and give its HTML file. Raises if an application has crashed."""
        __tracebackhide__ = True
        reply = self._call("end_report", {"failure": failure, "errorType": error_type, "keepPassed": keep_passed}, None)
        return Path(reply["htmlPath"]) if "htmlPath" in reply else None

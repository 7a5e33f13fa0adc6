# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.
"""An application with all its windows, or a web page."""

from collections.abc import Iterator, Mapping
from typing import Any

from .. import _selectors
from .._selectors import Name
from .._server import Server
from ..results import Event
from .locator import Locator
from .verbs import ApplicationVerbs


class Application(ApplicationVerbs):
    """It stays with its process, whatever its title becomes. Each `timeout` is in milliseconds."""

    def __init__(self, server: Server, options: Mapping[str, Any], name: str) -> None:
        super().__init__(server, options)
        self.name = name
        """The name of its process, or of its browser."""

    @property
    def pid(self) -> int | None:
        """The id of its process. A page has none."""
        return self._options.get("pid")

    def locate(self, selector: str | None = None, *, role: str | None = None, name: Name | None = None) -> Locator:
        """An element, by a selector such as "Button#Save", or by its role and name. A `name` is only ever text."""
        return Locator(self._server, self._options, _selectors.step(selector, role, name), self.name)

    def window(self, title_or_id: str | int) -> "Application":
        """One of its windows, by a part of its title or by its id."""
        return self._with("windowTitle" if isinstance(title_or_id, str) else "window", title_or_id)

    def with_timeout(self, timeout: int) -> "Application":
        """The same application, for which each call waits this long."""
        return self._with("timeoutMs", timeout)

    def in_background(self) -> "Application":
        """The same application, operated by accessibility actions alone. The pointer and the focus stay put."""
        return self._with("background", True)

    def _with(self, key: str, value: object) -> "Application":
        return Application(self._server, {**self._options, key: value}, self.name)

    def follow_events(self, *, after: int | None = None, timeout: int | None = None) -> Iterator[Event]:
        """Each change after the event with the id `after`, or else from now. It ends when none has come in `timeout`."""
        if after is None:
            after = max((event.id for event in self.events()), default=0)
        while events := self.events(after=after, timeout=timeout):
            for event in events:
                after = event.id
                yield event

    def __repr__(self) -> str:
        return f"Application({self.name!r})"

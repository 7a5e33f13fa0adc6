# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.
"""A method for each verb."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from .. import results
from .._values import FilePath, Place, Region, Rows, Secret, Selector, Text, joined, selector_of
from .handle import Handle


class DesktopVerbs(Handle):
    async def windows(self, *, timeout: int | None = None) -> list[results.WindowInfo]:
        """List the windows, topmost first."""
        __tracebackhide__ = True
        reply = await self._call("windows", {}, timeout)
        result: list[results.WindowInfo] = [results.WindowInfo.from_json(it) for it in reply["windows"]]
        return result

    async def processes(self, text: str | None = None, *, timeout: int | None = None) -> list[results.Process]:
        """List the running processes.

        `text`: Only those whose name contains this.
        """
        __tracebackhide__ = True
        reply = await self._call("processes", {"text": text}, timeout)
        result: list[results.Process] = [results.Process.from_json(it) for it in reply["processes"]]
        return result

    async def screenshot(
        self,
        output: FilePath | None = None,
        *,
        annotate: bool = False,
        full_page: bool = False,
        timeout: int | None = None,
    ) -> bytes:
        """Save a PNG of an element, a window or, with no application, the desktop.

        `output`: The file to write.
        `annotate`: Draw each control's ref on it.
        `full_page`: All of a web page, with what is scrolled away.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "screenshot", {"selector": None, "output": output, "annotate": annotate, "fullPage": full_page}, timeout
        )
        return base64.b64decode(reply["png"]) if output is None else Path(reply["path"]).read_bytes()

    async def ocr(
        self,
        *,
        region: Region | None = None,
        monitor: int | None = None,
        language: str | None = None,
        status: bool = False,
        timeout: int | None = None,
    ) -> results.Recognized:
        """Read the text in a window's pixels.

        `region`: A part of the desktop in pixels, as X,Y,WIDTH,HEIGHT.
        `monitor`: A whole monitor, counted from 0.
        `language`: The language, by the engine's own tag [default: the user's own].
        `status`: Say which engines and languages are installed.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "ocr",
            {"selector": None, "region": joined(region), "monitor": monitor, "language": language, "status": status},
            timeout,
        )
        return results.Recognized.from_json(reply)

    async def clipboard(
        self,
        *,
        set: Text | None = None,
        html: bool = False,
        image: FilePath | Secret | None = None,
        files: bool = False,
        timeout: int | None = None,
    ) -> results.Copied:
        """Read what the clipboard holds, or put something on it.

        What a password manager has marked as secret is never read.

        `set`: Put this on the clipboard. With --image, give it no text.
        `html`: HTML instead of plain text.
        `image`: The picture: a new PNG file to save it in, or with --set the PNG file to put there.
        `files`: Files, one path a line.
        """
        __tracebackhide__ = True
        reply = await self._call("clipboard", {"set": set, "html": html, "image": image, "files": files}, timeout)
        return results.Copied.from_json(reply)


class ApplicationVerbs(Handle):
    async def windows(self, *, timeout: int | None = None) -> list[results.WindowInfo]:
        """List the windows, topmost first."""
        __tracebackhide__ = True
        reply = await self._call("windows", {}, timeout)
        result: list[results.WindowInfo] = [results.WindowInfo.from_json(it) for it in reply["windows"]]
        return result

    async def navigate(
        self,
        url: FilePath | Secret,
        *,
        program: FilePath | Secret | None = None,
        new_tab: bool = False,
        timeout: int | None = None,
    ) -> results.Action:
        """Open an address: with --browser as a web page, and else on the desktop.

        `url`: With its scheme, such as https: or file:.
        `program`: On the desktop, the browser's program [default: the user's own].
        `new_tab`: In a new tab of the browser, which comes to the front.
        """
        __tracebackhide__ = True
        reply = await self._call("navigate", {"url": url, "program": program, "newTab": new_tab}, timeout)
        return results.Action.from_json(reply)

    async def activate(self, *, timeout: int | None = None) -> results.Action:
        """Bring the application to the front."""
        __tracebackhide__ = True
        reply = await self._call("activate", {}, timeout)
        return results.Action.from_json(reply)

    async def arrange(
        self,
        *,
        bounds: Region | None = None,
        maximize: bool = False,
        minimize: bool = False,
        restore: bool = False,
        left: bool = False,
        right: bool = False,
        monitor: int | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Move, resize, maximise, minimise or restore the window.

        `bounds`: Its place and size, as X,Y,WIDTH,HEIGHT, in the terms of `windows`.
        `maximize`: Fill the monitor.
        `minimize`: Minimise the window.
        `restore`: Undo maximising and minimising.
        `left`: Fill the left half of the monitor.
        `right`: Fill the right half of the monitor.
        `monitor`: The monitor, counted from 0 [default: the window's own].
        """
        __tracebackhide__ = True
        reply = await self._call(
            "arrange",
            {
                "bounds": joined(bounds),
                "maximize": maximize,
                "minimize": minimize,
                "restore": restore,
                "left": left,
                "right": right,
                "monitor": monitor,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def close(self, *, timeout: int | None = None) -> results.Action:
        """Ask the window to close, as its close button would."""
        __tracebackhide__ = True
        reply = await self._call("close", {}, timeout)
        return results.Action.from_json(reply)

    async def snapshot(
        self,
        selector: Selector | None = None,
        *,
        all: bool = False,
        diff: bool = False,
        fresh: bool = False,
        max_chars: int | None = None,
        timeout: int | None = None,
    ) -> str:
        """Read what is on screen, one element a line, each with a ref that names it.

        `selector`: Only this element and what is inside it.
        `all`: Every element, with its id and bounds, and no size limit.
        `diff`: Only what changed since the last snapshot or action.
        `fresh`: Read the whole application again, instead of only what has changed.
        `max_chars`: The most characters to print [default: 24000].
        """
        __tracebackhide__ = True
        reply = await self._call(
            "snapshot",
            {"selector": selector_of(selector), "all": all, "diff": diff, "fresh": fresh, "maxChars": max_chars},
            timeout,
        )
        result: str = reply["text"]
        return result

    async def find(
        self, selector: Selector, *, allow_partial: bool = False, timeout: int | None = None
    ) -> list[results.ElementInfo]:
        """List the elements that match, each with a selector that picks it alone.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        """
        __tracebackhide__ = True
        reply = await self._call("find", {"selector": selector_of(selector)}, timeout, not allow_partial)
        result: list[results.ElementInfo] = [results.ElementInfo.from_json(it) for it in reply["elements"]]
        return result

    async def text(
        self,
        selector: Selector,
        *,
        lines: str | None = None,
        selection: bool = False,
        allow_partial: bool = False,
        timeout: int | None = None,
    ) -> str:
        """Read an element's text.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `lines`: Only these lines, counted from 1, such as 3:7.
        `selection`: Only what is selected.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "text",
            {"format": False, "selector": selector_of(selector), "lines": lines, "selection": selection},
            timeout,
            not allow_partial,
        )
        result: str = reply["text"]
        return result

    async def text_runs(
        self,
        selector: Selector,
        *,
        lines: str | None = None,
        selection: bool = False,
        allow_partial: bool = False,
        timeout: int | None = None,
    ) -> list[results.TextRun]:
        """Read an element's text in runs, each with its format.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `lines`: Only these lines, counted from 1, such as 3:7.
        `selection`: Only what is selected.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "text",
            {"format": True, "selector": selector_of(selector), "lines": lines, "selection": selection},
            timeout,
            not allow_partial,
        )
        result: list[results.TextRun] = [results.TextRun.from_json(it) for it in reply.get("runs", [])]
        return result

    async def table(
        self, selector: Selector, *, range: str | None = None, allow_partial: bool = False, timeout: int | None = None
    ) -> Rows:
        """Read a table or a grid.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `range`: Only these cells, such as A1:C20.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "table", {"selector": selector_of(selector), "range": range}, timeout, not allow_partial
        )
        return Rows(reply["columns"], reply["rows"])

    async def sql(self, query: str, *, allow_partial: bool = False, timeout: int | None = None) -> Rows:
        """Query the tree, as the table `elements`, with read-only SQL.

        `query`: One SELECT. The columns are id, parent_id, depth, role, name, value, automation_id, label,
            enabled, offscreen, x, y, w, h, ref, states, class_name and framework.
        """
        __tracebackhide__ = True
        reply = await self._call("sql", {"query": query}, timeout, not allow_partial)
        return Rows(reply["columns"], reply["rows"])

    async def events(self, *, after: int | None = None, timeout: int | None = None) -> list[results.Event]:
        """Read the application's recent changes.

        `after`: Only those after the one with this number, waiting for the first.
        """
        __tracebackhide__ = True
        reply = await self._call("events", {"after": after}, timeout)
        result: list[results.Event] = [results.Event.from_json(it) for it in reply["events"]]
        return result

    async def a11y_check(self, *, timeout: int | None = None) -> results.Findings:
        """List accessibility faults, and exit 1 if there are any.

        Those are controls with no name, controls that no key reaches, and repeated ids.
        """
        __tracebackhide__ = True
        reply = await self._call("a11y-check", {}, timeout)
        return results.Findings.from_json(reply)

    async def screenshot(
        self,
        selector: Selector | None = None,
        output: FilePath | None = None,
        *,
        annotate: bool = False,
        full_page: bool = False,
        timeout: int | None = None,
    ) -> bytes:
        """Save a PNG of an element, a window or, with no application, the desktop.

        `selector`: Only this element.
        `output`: The file to write.
        `annotate`: Draw each control's ref on it.
        `full_page`: All of a web page, with what is scrolled away.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "screenshot",
            {"selector": selector_of(selector), "output": output, "annotate": annotate, "fullPage": full_page},
            timeout,
        )
        return base64.b64decode(reply["png"]) if output is None else Path(reply["path"]).read_bytes()

    async def ocr(
        self,
        selector: Selector | None = None,
        *,
        region: Region | None = None,
        monitor: int | None = None,
        language: str | None = None,
        status: bool = False,
        timeout: int | None = None,
    ) -> results.Recognized:
        """Read the text in a window's pixels.

        `selector`: Only this element.
        `region`: A part of the desktop in pixels, as X,Y,WIDTH,HEIGHT.
        `monitor`: A whole monitor, counted from 0.
        `language`: The language, by the engine's own tag [default: the user's own].
        `status`: Say which engines and languages are installed.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "ocr",
            {
                "selector": selector_of(selector),
                "region": joined(region),
                "monitor": monitor,
                "language": language,
                "status": status,
            },
            timeout,
        )
        return results.Recognized.from_json(reply)

    async def locate_by_vision(self, description: str, *, timeout: int | None = None) -> results.Action:
        """Ask the vision model in the config where something is. It is sent a picture.

        `description`: What it looks like, such as "the red circle".
        """
        __tracebackhide__ = True
        reply = await self._call("locate", {"description": description}, timeout)
        return results.Action.from_json(reply)

    async def wait(
        self,
        selector: Selector | None = None,
        *,
        gone: bool = False,
        count: int | None = None,
        state: Literal[
            "enabled",
            "disabled",
            "checked",
            "unchecked",
            "mixed",
            "selected",
            "unselected",
            "expanded",
            "collapsed",
            "focused",
            "unfocused",
            "editable",
            "readonly",
        ]
        | None = None,
        text: Text | None = None,
        title: Text | None = None,
        url: Text | None = None,
        exact: bool = False,
        regex: bool = False,
        case_sensitive: bool = False,
        negate: bool = False,
        process: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Wait until something is there, is gone or shows a text.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `gone`: Nothing matches the selector. For a window that closes, give one such as "Window#Save As".
        `count`: Exactly this many elements match the selector.
        `state`: The element is in this state.
        `text`: Its value, or else its name, holds this text in any case.
        `title`: A window's title holds this text in any case.
        `url`: The web page's address holds this text in any case.
        `exact`: Compare the whole text, title or address, instead of a part.
        `regex`: The text, the title or the address is a regular expression.
        `case_sensitive`: Letter case counts.
        `negate`: The text, the title or the address must not match.
        `process`: A process of this name runs.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "wait",
            {
                "selector": selector_of(selector),
                "gone": gone,
                "count": count,
                "state": state,
                "text": text,
                "title": title,
                "url": url,
                "exact": exact,
                "regex": regex,
                "caseSensitive": case_sensitive,
                "negate": negate,
                "process": process,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def assert_(
        self,
        selector: Selector | None = None,
        *,
        gone: bool = False,
        count: int | None = None,
        state: Literal[
            "enabled",
            "disabled",
            "checked",
            "unchecked",
            "mixed",
            "selected",
            "unselected",
            "expanded",
            "collapsed",
            "focused",
            "unfocused",
            "editable",
            "readonly",
        ]
        | None = None,
        text: Text | None = None,
        title: Text | None = None,
        url: Text | None = None,
        exact: bool = False,
        regex: bool = False,
        case_sensitive: bool = False,
        negate: bool = False,
        process: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Check what `wait` checks, and on failure give the reason instead of `timeout`.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `gone`: Nothing matches the selector. For a window that closes, give one such as "Window#Save As".
        `count`: Exactly this many elements match the selector.
        `state`: The element is in this state.
        `text`: Its value, or else its name, holds this text in any case.
        `title`: A window's title holds this text in any case.
        `url`: The web page's address holds this text in any case.
        `exact`: Compare the whole text, title or address, instead of a part.
        `regex`: The text, the title or the address is a regular expression.
        `case_sensitive`: Letter case counts.
        `negate`: The text, the title or the address must not match.
        `process`: A process of this name runs.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "assert",
            {
                "selector": selector_of(selector),
                "gone": gone,
                "count": count,
                "state": state,
                "text": text,
                "title": title,
                "url": url,
                "exact": exact,
                "regex": regex,
                "caseSensitive": case_sensitive,
                "negate": negate,
                "process": process,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def click(
        self,
        selector: Selector,
        *,
        button: Literal["left", "right", "middle"] = "left",
        click_count: int = 1,
        at: Place | None = None,
        modifiers: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Click an element or a point.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `button`: The button.
        `click_count`: How many clicks in quick succession.
        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        `modifiers`: Keys to hold meanwhile, such as Ctrl+Shift.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "click",
            {
                "selector": selector_of(selector),
                "button": button,
                "clickCount": click_count,
                "at": joined(at),
                "with": modifiers,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def hover(self, selector: Selector, *, at: Place | None = None, timeout: int | None = None) -> results.Action:
        """Move the pointer onto an element or a point.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        """
        __tracebackhide__ = True
        reply = await self._call("hover", {"selector": selector_of(selector), "at": joined(at)}, timeout)
        return results.Action.from_json(reply)

    async def focus(self, selector: Selector, *, timeout: int | None = None) -> results.Action:
        """Give an element the keyboard focus.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        """
        __tracebackhide__ = True
        reply = await self._call("focus", {"selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def check(self, selector: Selector, *, timeout: int | None = None) -> results.Action:
        """Tick a check box, or press a toggle in, unless it already is.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        """
        __tracebackhide__ = True
        reply = await self._call("check", {"selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def uncheck(self, selector: Selector, *, timeout: int | None = None) -> results.Action:
        """Clear a check box or a toggle, unless it already is.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        """
        __tracebackhide__ = True
        reply = await self._call("uncheck", {"selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def expand(self, selector: Selector, *, timeout: int | None = None) -> results.Action:
        """Open a tree item, a section or a drop-down list.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        """
        __tracebackhide__ = True
        reply = await self._call("expand", {"selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def collapse(self, selector: Selector, *, timeout: int | None = None) -> results.Action:
        """Close a tree item, a section or a drop-down list.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        """
        __tracebackhide__ = True
        reply = await self._call("collapse", {"selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def reveal(self, selector: Selector, *, timeout: int | None = None) -> results.Action:
        """Scroll until an element is on screen, also where rows are made as they come into view.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        """
        __tracebackhide__ = True
        reply = await self._call("reveal", {"selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def fill(self, selector: Selector, text: Text, *, timeout: int | None = None) -> results.Action:
        """Replace the value of a field, a slider or a spinner.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `text`: The text.
        """
        __tracebackhide__ = True
        reply = await self._call("fill", {"selector": selector_of(selector), "text": text}, timeout)
        return results.Action.from_json(reply)

    async def type(self, text: Text, *, selector: Selector | None = None, timeout: int | None = None) -> results.Action:
        """Type text at the caret.

        `text`: The text.
        `selector`: Focus this element first.
        """
        __tracebackhide__ = True
        reply = await self._call("type", {"text": text, "selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def press(
        self,
        keys: str,
        *,
        selector: Selector | None = None,
        repeat: int = 1,
        hold: int | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Press keys, such as "Tab, Tab, Ctrl+S".

        `keys`: Commas separate presses, and + joins keys. Besides characters: Ctrl, Alt, Shift, Win, Enter,
            Tab, Escape, Space, Backspace, Delete, Up, Home, PageUp, F1 and the like.
        `selector`: Focus this element first.
        `repeat`: How many times to press them.
        `hold`: How many milliseconds to keep each chord down.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "press", {"keys": keys, "selector": selector_of(selector), "repeat": repeat, "hold": hold}, timeout
        )
        return results.Action.from_json(reply)

    async def paste(
        self, text: Text, *, selector: Selector | None = None, timeout: int | None = None
    ) -> results.Action:
        """Paste text at the caret, and put the clipboard's content back.

        `text`: The text.
        `selector`: Focus this element first.
        """
        __tracebackhide__ = True
        reply = await self._call("paste", {"text": text, "selector": selector_of(selector)}, timeout)
        return results.Action.from_json(reply)

    async def select_text(
        self,
        selector: Selector,
        text: str | None = None,
        *,
        nth: int | None = None,
        lines: str | None = None,
        caret: Literal["before", "after"] | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Select text in an element, or put the caret beside it.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `text`: The text to select, in its own letter case [default: all of it].
        `nth`: Which of its occurrences, counted from 1.
        `lines`: Only these lines, counted from 1, such as 3:7.
        `caret`: Select nothing, and put the caret there.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "select-text",
            {"selector": selector_of(selector), "text": text, "nth": nth, "lines": lines, "caret": caret},
            timeout,
        )
        return results.Action.from_json(reply)

    async def select(self, selector: Selector, *options: str, timeout: int | None = None) -> results.Action:
        """Choose exactly these options of a drop-down, a list, a tree, a set of tabs or a radio group.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `options`: Each option as it is shown. In a sheet, a range such as A1:C20.
        """
        __tracebackhide__ = True
        reply = await self._call("select", {"selector": selector_of(selector), "options": options}, timeout)
        return results.Action.from_json(reply)

    async def menu(
        self,
        path: str,
        *,
        on: Selector | None = None,
        state: bool = False,
        expect: Literal["enabled", "disabled", "checked", "unchecked"] | None = None,
        timeout: int | None = None,
    ) -> str | None:
        """Choose a menu item by its path, such as "File > Save As".

        `path`: The names from the menu bar down, with > between them.
        `on`: In the context menu of this element.
        `state`: Choose nothing, and say whether the item is enabled and checked.
        `expect`: Choose nothing, and fail unless the item is in this state.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "menu", {"path": path, "on": selector_of(on), "state": state, "expect": expect}, timeout
        )
        result: str | None = reply.get("text")
        return result

    async def invoke(self, selector: Selector, name: str | None = None, *, timeout: int | None = None) -> list[str]:
        """Do one of an element's accessibility actions, or list them.

        `selector`: The element: a name (Save), a role and a name (Button#Save), or a ref from a snapshot (e12).
        `name`: The action. Without it, the element's actions are listed.
        """
        __tracebackhide__ = True
        reply = await self._call("invoke", {"selector": selector_of(selector), "name": name}, timeout)
        result: list[str] = reply.get("actions", [])
        return result

    async def scroll(
        self,
        direction: Literal["up", "down", "left", "right"],
        selector: Selector | None = None,
        *,
        amount: int = 3,
        at: Place | None = None,
        modifiers: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Turn the wheel over an element, a point or the window.

        `direction`: The way that the view moves through the content.
        `selector`: The element to scroll [default: the window].
        `amount`: How many notches.
        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        `modifiers`: Keys to hold meanwhile, such as Ctrl+Shift.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "scroll",
            {
                "direction": direction,
                "selector": selector_of(selector),
                "amount": amount,
                "at": joined(at),
                "with": modifiers,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def drag(
        self,
        source: Selector,
        to: Selector,
        *,
        at: Place | None = None,
        to_at: Place | None = None,
        to_app: str | None = None,
        via: Sequence[Place] = (),
        hold: int | None = None,
        button: Literal["left", "right", "middle"] = "left",
        modifiers: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Drag from one element or point to another.

        `source`: The selector of what is dragged.
        `to`: The selector of where it is dropped.
        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        `to_at`: Where to drop, as an offset in the second element. If that is the first again, it may lie
            outside.
        `to_app`: The application of the second element, if it is another.
        `via`: A place to pass through: an offset in the first element, or point:X,Y.
        `hold`: How many milliseconds to wait after pressing, and again before letting go.
        `button`: The button.
        `modifiers`: Keys to hold meanwhile, such as Ctrl+Shift.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "drag",
            {
                "from": selector_of(source),
                "to": selector_of(to),
                "at": joined(at),
                "toAt": joined(to_at),
                "toApp": to_app,
                "via": list(map(joined, via)),
                "hold": hold,
                "button": button,
                "with": modifiers,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def clipboard(
        self,
        *,
        set: Text | None = None,
        html: bool = False,
        image: FilePath | Secret | None = None,
        files: bool = False,
        timeout: int | None = None,
    ) -> results.Copied:
        """Read what the clipboard holds, or put something on it.

        What a password manager has marked as secret is never read.

        `set`: Put this on the clipboard. With --image, give it no text.
        `html`: HTML instead of plain text.
        `image`: The picture: a new PNG file to save it in, or with --set the PNG file to put there.
        `files`: Files, one path a line.
        """
        __tracebackhide__ = True
        reply = await self._call("clipboard", {"set": set, "html": html, "image": image, "files": files}, timeout)
        return results.Copied.from_json(reply)

    async def back(self, *, timeout: int | None = None) -> results.Action:
        """Go to the tab's previous page."""
        __tracebackhide__ = True
        reply = await self._call("back", {}, timeout)
        return results.Action.from_json(reply)

    async def forward(self, *, timeout: int | None = None) -> results.Action:
        """Go to the tab's next page."""
        __tracebackhide__ = True
        reply = await self._call("forward", {}, timeout)
        return results.Action.from_json(reply)

    async def reload(self, *, timeout: int | None = None) -> results.Action:
        """Load the page again."""
        __tracebackhide__ = True
        reply = await self._call("reload", {}, timeout)
        return results.Action.from_json(reply)

    async def console(
        self, text: str | None = None, *, errors: bool = False, after: int | None = None, timeout: int | None = None
    ) -> list[results.ConsoleMessage]:
        """Read what the tab's pages have logged.

        `text`: Only messages that hold this text, in any case.
        `errors`: Only errors and uncaught exceptions.
        `after`: Only those after the one with this number.
        """
        __tracebackhide__ = True
        reply = await self._call("console", {"text": text, "errors": errors, "after": after}, timeout)
        result: list[results.ConsoleMessage] = [results.ConsoleMessage.from_json(it) for it in reply["messages"]]
        return result

    async def requests(
        self, text: str | None = None, *, errors: bool = False, after: int | None = None, timeout: int | None = None
    ) -> list[results.NetworkRequest]:
        """Read what the tab's pages have requested, with each status.

        `text`: Only addresses that hold this text, in any case.
        `errors`: Only those with no response, or with a status from 400.
        `after`: Only those after the one with this number.
        """
        __tracebackhide__ = True
        reply = await self._call("requests", {"text": text, "errors": errors, "after": after}, timeout)
        result: list[results.NetworkRequest] = [results.NetworkRequest.from_json(it) for it in reply["requests"]]
        return result

    async def eval(self, script: str, *, timeout: int | None = None) -> Any:
        """Run JavaScript in the page, and print its value as JSON.

        A script can read cookies and passwords, so a model may use this only if the config allows it.

        `script`: An expression, or statements. A promise is waited for.
        """
        __tracebackhide__ = True
        reply = await self._call("eval", {"script": script}, timeout)
        result: Any = reply["value"]
        return result


class LocatorVerbs(Handle):
    selector: str

    async def snapshot(
        self,
        *,
        all: bool = False,
        diff: bool = False,
        fresh: bool = False,
        max_chars: int | None = None,
        timeout: int | None = None,
    ) -> str:
        """Read what is on screen, one element a line, each with a ref that names it.

        `all`: Every element, with its id and bounds, and no size limit.
        `diff`: Only what changed since the last snapshot or action.
        `fresh`: Read the whole application again, instead of only what has changed.
        `max_chars`: The most characters to print [default: 24000].
        """
        __tracebackhide__ = True
        reply = await self._call(
            "snapshot",
            {"selector": self.selector, "all": all, "diff": diff, "fresh": fresh, "maxChars": max_chars},
            timeout,
        )
        result: str = reply["text"]
        return result

    async def find(self, *, allow_partial: bool = False, timeout: int | None = None) -> list[results.ElementInfo]:
        """List the elements that match, each with a selector that picks it alone."""
        __tracebackhide__ = True
        reply = await self._call("find", {"selector": self.selector}, timeout, not allow_partial)
        result: list[results.ElementInfo] = [results.ElementInfo.from_json(it) for it in reply["elements"]]
        return result

    async def text(
        self,
        *,
        lines: str | None = None,
        selection: bool = False,
        allow_partial: bool = False,
        timeout: int | None = None,
    ) -> str:
        """Read an element's text.

        `lines`: Only these lines, counted from 1, such as 3:7.
        `selection`: Only what is selected.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "text",
            {"format": False, "selector": self.selector, "lines": lines, "selection": selection},
            timeout,
            not allow_partial,
        )
        result: str = reply["text"]
        return result

    async def text_runs(
        self,
        *,
        lines: str | None = None,
        selection: bool = False,
        allow_partial: bool = False,
        timeout: int | None = None,
    ) -> list[results.TextRun]:
        """Read an element's text in runs, each with its format.

        `lines`: Only these lines, counted from 1, such as 3:7.
        `selection`: Only what is selected.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "text",
            {"format": True, "selector": self.selector, "lines": lines, "selection": selection},
            timeout,
            not allow_partial,
        )
        result: list[results.TextRun] = [results.TextRun.from_json(it) for it in reply.get("runs", [])]
        return result

    async def table(self, *, range: str | None = None, allow_partial: bool = False, timeout: int | None = None) -> Rows:
        """Read a table or a grid.

        `range`: Only these cells, such as A1:C20.
        """
        __tracebackhide__ = True
        reply = await self._call("table", {"selector": self.selector, "range": range}, timeout, not allow_partial)
        return Rows(reply["columns"], reply["rows"])

    async def screenshot(
        self,
        output: FilePath | None = None,
        *,
        annotate: bool = False,
        full_page: bool = False,
        timeout: int | None = None,
    ) -> bytes:
        """Save a PNG of an element, a window or, with no application, the desktop.

        `output`: The file to write.
        `annotate`: Draw each control's ref on it.
        `full_page`: All of a web page, with what is scrolled away.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "screenshot",
            {"selector": self.selector, "output": output, "annotate": annotate, "fullPage": full_page},
            timeout,
        )
        return base64.b64decode(reply["png"]) if output is None else Path(reply["path"]).read_bytes()

    async def ocr(
        self,
        *,
        region: Region | None = None,
        monitor: int | None = None,
        language: str | None = None,
        status: bool = False,
        timeout: int | None = None,
    ) -> results.Recognized:
        """Read the text in a window's pixels.

        `region`: A part of the desktop in pixels, as X,Y,WIDTH,HEIGHT.
        `monitor`: A whole monitor, counted from 0.
        `language`: The language, by the engine's own tag [default: the user's own].
        `status`: Say which engines and languages are installed.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "ocr",
            {
                "selector": self.selector,
                "region": joined(region),
                "monitor": monitor,
                "language": language,
                "status": status,
            },
            timeout,
        )
        return results.Recognized.from_json(reply)

    async def wait(
        self,
        *,
        gone: bool = False,
        count: int | None = None,
        state: Literal[
            "enabled",
            "disabled",
            "checked",
            "unchecked",
            "mixed",
            "selected",
            "unselected",
            "expanded",
            "collapsed",
            "focused",
            "unfocused",
            "editable",
            "readonly",
        ]
        | None = None,
        text: Text | None = None,
        title: Text | None = None,
        url: Text | None = None,
        exact: bool = False,
        regex: bool = False,
        case_sensitive: bool = False,
        negate: bool = False,
        process: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Wait until something is there, is gone or shows a text.

        `gone`: Nothing matches the selector. For a window that closes, give one such as "Window#Save As".
        `count`: Exactly this many elements match the selector.
        `state`: The element is in this state.
        `text`: Its value, or else its name, holds this text in any case.
        `title`: A window's title holds this text in any case.
        `url`: The web page's address holds this text in any case.
        `exact`: Compare the whole text, title or address, instead of a part.
        `regex`: The text, the title or the address is a regular expression.
        `case_sensitive`: Letter case counts.
        `negate`: The text, the title or the address must not match.
        `process`: A process of this name runs.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "wait",
            {
                "selector": self.selector,
                "gone": gone,
                "count": count,
                "state": state,
                "text": text,
                "title": title,
                "url": url,
                "exact": exact,
                "regex": regex,
                "caseSensitive": case_sensitive,
                "negate": negate,
                "process": process,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def assert_(
        self,
        *,
        gone: bool = False,
        count: int | None = None,
        state: Literal[
            "enabled",
            "disabled",
            "checked",
            "unchecked",
            "mixed",
            "selected",
            "unselected",
            "expanded",
            "collapsed",
            "focused",
            "unfocused",
            "editable",
            "readonly",
        ]
        | None = None,
        text: Text | None = None,
        title: Text | None = None,
        url: Text | None = None,
        exact: bool = False,
        regex: bool = False,
        case_sensitive: bool = False,
        negate: bool = False,
        process: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Check what `wait` checks, and on failure give the reason instead of `timeout`.

        `gone`: Nothing matches the selector. For a window that closes, give one such as "Window#Save As".
        `count`: Exactly this many elements match the selector.
        `state`: The element is in this state.
        `text`: Its value, or else its name, holds this text in any case.
        `title`: A window's title holds this text in any case.
        `url`: The web page's address holds this text in any case.
        `exact`: Compare the whole text, title or address, instead of a part.
        `regex`: The text, the title or the address is a regular expression.
        `case_sensitive`: Letter case counts.
        `negate`: The text, the title or the address must not match.
        `process`: A process of this name runs.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "assert",
            {
                "selector": self.selector,
                "gone": gone,
                "count": count,
                "state": state,
                "text": text,
                "title": title,
                "url": url,
                "exact": exact,
                "regex": regex,
                "caseSensitive": case_sensitive,
                "negate": negate,
                "process": process,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def click(
        self,
        *,
        button: Literal["left", "right", "middle"] = "left",
        click_count: int = 1,
        at: Place | None = None,
        modifiers: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Click an element or a point.

        `button`: The button.
        `click_count`: How many clicks in quick succession.
        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        `modifiers`: Keys to hold meanwhile, such as Ctrl+Shift.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "click",
            {
                "selector": self.selector,
                "button": button,
                "clickCount": click_count,
                "at": joined(at),
                "with": modifiers,
            },
            timeout,
        )
        return results.Action.from_json(reply)

    async def hover(self, *, at: Place | None = None, timeout: int | None = None) -> results.Action:
        """Move the pointer onto an element or a point.

        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        """
        __tracebackhide__ = True
        reply = await self._call("hover", {"selector": self.selector, "at": joined(at)}, timeout)
        return results.Action.from_json(reply)

    async def focus(self, *, timeout: int | None = None) -> results.Action:
        """Give an element the keyboard focus."""
        __tracebackhide__ = True
        reply = await self._call("focus", {"selector": self.selector}, timeout)
        return results.Action.from_json(reply)

    async def check(self, *, timeout: int | None = None) -> results.Action:
        """Tick a check box, or press a toggle in, unless it already is."""
        __tracebackhide__ = True
        reply = await self._call("check", {"selector": self.selector}, timeout)
        return results.Action.from_json(reply)

    async def uncheck(self, *, timeout: int | None = None) -> results.Action:
        """Clear a check box or a toggle, unless it already is."""
        __tracebackhide__ = True
        reply = await self._call("uncheck", {"selector": self.selector}, timeout)
        return results.Action.from_json(reply)

    async def expand(self, *, timeout: int | None = None) -> results.Action:
        """Open a tree item, a section or a drop-down list."""
        __tracebackhide__ = True
        reply = await self._call("expand", {"selector": self.selector}, timeout)
        return results.Action.from_json(reply)

    async def collapse(self, *, timeout: int | None = None) -> results.Action:
        """Close a tree item, a section or a drop-down list."""
        __tracebackhide__ = True
        reply = await self._call("collapse", {"selector": self.selector}, timeout)
        return results.Action.from_json(reply)

    async def reveal(self, *, timeout: int | None = None) -> results.Action:
        """Scroll until an element is on screen, also where rows are made as they come into view."""
        __tracebackhide__ = True
        reply = await self._call("reveal", {"selector": self.selector}, timeout)
        return results.Action.from_json(reply)

    async def fill(self, text: Text, *, timeout: int | None = None) -> results.Action:
        """Replace the value of a field, a slider or a spinner.

        `text`: The text.
        """
        __tracebackhide__ = True
        reply = await self._call("fill", {"selector": self.selector, "text": text}, timeout)
        return results.Action.from_json(reply)

    async def type(self, text: Text, *, timeout: int | None = None) -> results.Action:
        """Type text at the caret.

        `text`: The text.
        """
        __tracebackhide__ = True
        reply = await self._call("type", {"selector": self.selector, "text": text}, timeout)
        return results.Action.from_json(reply)

    async def press(
        self, keys: str, *, repeat: int = 1, hold: int | None = None, timeout: int | None = None
    ) -> results.Action:
        """Press keys, such as "Tab, Tab, Ctrl+S".

        `keys`: Commas separate presses, and + joins keys. Besides characters: Ctrl, Alt, Shift, Win, Enter,
            Tab, Escape, Space, Backspace, Delete, Up, Home, PageUp, F1 and the like.
        `repeat`: How many times to press them.
        `hold`: How many milliseconds to keep each chord down.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "press", {"selector": self.selector, "keys": keys, "repeat": repeat, "hold": hold}, timeout
        )
        return results.Action.from_json(reply)

    async def paste(self, text: Text, *, timeout: int | None = None) -> results.Action:
        """Paste text at the caret, and put the clipboard's content back.

        `text`: The text.
        """
        __tracebackhide__ = True
        reply = await self._call("paste", {"selector": self.selector, "text": text}, timeout)
        return results.Action.from_json(reply)

    async def select_text(
        self,
        text: str | None = None,
        *,
        nth: int | None = None,
        lines: str | None = None,
        caret: Literal["before", "after"] | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Select text in an element, or put the caret beside it.

        `text`: The text to select, in its own letter case [default: all of it].
        `nth`: Which of its occurrences, counted from 1.
        `lines`: Only these lines, counted from 1, such as 3:7.
        `caret`: Select nothing, and put the caret there.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "select-text",
            {"selector": self.selector, "text": text, "nth": nth, "lines": lines, "caret": caret},
            timeout,
        )
        return results.Action.from_json(reply)

    async def select(self, *options: str, timeout: int | None = None) -> results.Action:
        """Choose exactly these options of a drop-down, a list, a tree, a set of tabs or a radio group.

        `options`: Each option as it is shown. In a sheet, a range such as A1:C20.
        """
        __tracebackhide__ = True
        reply = await self._call("select", {"selector": self.selector, "options": options}, timeout)
        return results.Action.from_json(reply)

    async def menu(
        self,
        path: str,
        *,
        state: bool = False,
        expect: Literal["enabled", "disabled", "checked", "unchecked"] | None = None,
        timeout: int | None = None,
    ) -> str | None:
        """Choose a menu item by its path, such as "File > Save As".

        `path`: The names from the menu bar down, with > between them.
        `state`: Choose nothing, and say whether the item is enabled and checked.
        `expect`: Choose nothing, and fail unless the item is in this state.
        """
        __tracebackhide__ = True
        reply = await self._call("menu", {"on": self.selector, "path": path, "state": state, "expect": expect}, timeout)
        result: str | None = reply.get("text")
        return result

    async def invoke(self, name: str | None = None, *, timeout: int | None = None) -> list[str]:
        """Do one of an element's accessibility actions, or list them.

        `name`: The action. Without it, the element's actions are listed.
        """
        __tracebackhide__ = True
        reply = await self._call("invoke", {"selector": self.selector, "name": name}, timeout)
        result: list[str] = reply.get("actions", [])
        return result

    async def scroll(
        self,
        direction: Literal["up", "down", "left", "right"],
        *,
        amount: int = 3,
        at: Place | None = None,
        modifiers: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Turn the wheel over an element, a point or the window.

        `direction`: The way that the view moves through the content.
        `amount`: How many notches.
        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        `modifiers`: Keys to hold meanwhile, such as Ctrl+Shift.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "scroll",
            {"selector": self.selector, "direction": direction, "amount": amount, "at": joined(at), "with": modifiers},
            timeout,
        )
        return results.Action.from_json(reply)

    async def drag(
        self,
        to: Selector,
        *,
        at: Place | None = None,
        to_at: Place | None = None,
        to_app: str | None = None,
        via: Sequence[Place] = (),
        hold: int | None = None,
        button: Literal["left", "right", "middle"] = "left",
        modifiers: str | None = None,
        timeout: int | None = None,
    ) -> results.Action:
        """Drag from one element or point to another.

        `to`: The selector of where it is dropped.
        `at`: Where in the element: pixels from its top left corner, or percentages such as 25%,50%.
        `to_at`: Where to drop, as an offset in the second element. If that is the first again, it may lie
            outside.
        `to_app`: The application of the second element, if it is another.
        `via`: A place to pass through: an offset in the first element, or point:X,Y.
        `hold`: How many milliseconds to wait after pressing, and again before letting go.
        `button`: The button.
        `modifiers`: Keys to hold meanwhile, such as Ctrl+Shift.
        """
        __tracebackhide__ = True
        reply = await self._call(
            "drag",
            {
                "from": self.selector,
                "to": selector_of(to),
                "at": joined(at),
                "toAt": joined(to_at),
                "toApp": to_app,
                "via": list(map(joined, via)),
                "hold": hold,
                "button": button,
                "with": modifiers,
            },
            timeout,
        )
        return results.Action.from_json(reply)

"""What the Python galleries share: the widgets' descriptions, slow behaviour and the dump.

widget.rs explains the fields, and gallery.rs the channel.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

State = dict[str, Any]
Timer = Callable[[int, Callable[[], None]], object]

TITLE = "Gallery"
WIDTH = 280
VIEW_HEIGHT = 110
SCROLLER_HEIGHT = 180
CANVAS_HEIGHT = 50
# Kinds that show their name themselves. The others get a label.
CAPTIONED = {
    "check_box",
    "toggle",
    "button",
    "menu",
    "context_menu",
    "canvas",
    "group",
    "scroller",
    "tabs",
    "expander",
    "popup",
    "dialog",
    "close",
}


@dataclass
class Spec:
    id: str
    name: str
    kind: str
    state: State
    options: list[str]
    children: list["Spec"]
    disabled: bool
    hidden: bool
    read_only: bool
    max_length: int | None
    digits_only: bool
    upper_case: bool
    minimum: float
    maximum: float
    decimals: int
    three_states: bool
    block_ms: int
    late_ms: int

    @staticmethod
    def parse(fields: dict[str, Any]) -> "Spec":
        fields["children"] = [Spec.parse(child) for child in fields["children"]]
        return Spec(**fields)

    def block(self, *_: object) -> None:
        time.sleep(self.block_ms / 1000)

    def filter(self, text: str) -> str:
        """What a field keeps of a text that is put into it."""
        if self.digits_only:
            return "".join(char for char in text if char in "0123456789")
        return "".join(char.upper() if self.upper_case and char.isascii() else char for char in text)

    def branches(self) -> dict[str, list[str]]:
        """A tree's top rows, each with its children."""
        rows: dict[str, list[str]] = {}
        for path in self.options:
            parent, *children = path.split("/")
            rows.setdefault(parent, []).extend(children)
        return rows


@dataclass
class Part:
    """A widget that was built, and how to read it."""

    widget: Any
    read: Callable[[], State] = dict
    selection: Callable[[], tuple[int, int] | None] | None = None
    # The widget that has the name and takes the focus, if it lies inside `widget`.
    inner: Any = None

    @property
    def control(self) -> Any:
        return self.widget if self.inner is None else self.inner


class Gallery:
    def __init__(self, timer: Timer, has_focus: Callable[[Any], bool]) -> None:
        self.timer = timer
        self.has_focus = has_focus
        self.parts: dict[str, Part] = {}
        self.pending = 0

    def later(self, milliseconds: int, action: Callable[[], None] = lambda: None) -> None:
        """Sets a timer that a dump waits for."""

        def run() -> None:
            action()
            self.pending -= 1

        self.pending += 1
        self.timer(milliseconds, run)

    def wait_until(self, condition: Callable[[], bool], tries: int = 1000) -> None:
        """Holds dumps back until the condition holds, or for about ten seconds."""
        if tries and not condition():
            self.later(10, lambda: self.wait_until(condition, tries - 1))

    def follow_clicks(self, spec: Spec, show: Callable[[str], None]) -> Callable[[], None]:
        """Gives the click handler of a box whose state the application decides, at once or late."""
        order = ["off", "mixed", "on"] if spec.three_states else ["off", "on"]
        tick = spec.state["tick"]

        def advance() -> None:
            nonlocal tick
            tick = order[(order.index(tick) + 1) % len(order)]
            show(tick)

        def on_click() -> None:
            if spec.late_ms:
                show(tick)
                self.later(spec.late_ms, advance)
            else:
                advance()

        return on_click

    def dump(self) -> None:
        if self.pending:
            self.timer(10, self.dump)
            return
        states = {id: part.read() for id, part in self.parts.items() if id}
        focus = next((id for id, part in self.parts.items() if id and self.has_focus(part.control)), None)
        selection = self.parts[focus].selection if focus else None
        dump = {"states": states, "focus": focus, "selection": selection and selection()}
        # A length limit can cut a surrogate pair in two.
        print(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(dump, ensure_ascii=False)), flush=True)


def pointer_event(name: str, button: int, x: float, y: float, ctrl: object, shift: object) -> str:
    modifiers = "+".join(key for key, is_down in [("Ctrl", ctrl), ("Shift", shift)] if is_down)
    return f"{name} {button} {round(x)},{round(y)} {modifiers}".rstrip()


def read_columns() -> list[Spec]:
    return [Spec.parse(column) for column in json.loads(sys.stdin.readline())]


def take_request() -> None:
    if not os.read(0, 1):
        os._exit(0)


def is_committed(text: str, number: float) -> bool:
    try:
        return float(text) == number
    except ValueError:
        return False

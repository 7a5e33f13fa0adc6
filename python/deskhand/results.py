# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.
"""What calls give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Rect:
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Rect":
        return cls(
            x=json["x"],
            y=json["y"],
            width=json["width"],
            height=json["height"],
        )


@dataclass(frozen=True)
class ElementInfo:
    ref: str
    """Such as `e12`. Text found by OCR has none."""
    selector: str
    """One that picks just this element."""
    element_id: str
    runtime_id: list[int]
    control_type: str
    name: str
    automation_id: str
    class_name: str
    """The toolkit's name for the kind of widget, where the platform gives it."""
    framework: str
    """The toolkit, such as `WPF`."""
    value: str | None
    states: list[str]
    """The names of its `States`, and `enabled` unless it is disabled."""
    bounding_rect: Rect | None
    monitor_relative_rect: Rect | None
    monitor_index: int | None
    supported_patterns: list[str]

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "ElementInfo":
        return cls(
            ref=json["ref"] if json.get("ref") is not None else "",
            selector=json["selector"],
            element_id=json["elementId"],
            runtime_id=json["runtimeId"],
            control_type=json["controlType"],
            name=json["name"],
            automation_id=json["automationId"],
            class_name=json["className"],
            framework=json["framework"],
            value=json["value"] if json.get("value") is not None else None,
            states=json["states"],
            bounding_rect=Rect.from_json(json["boundingRect"]) if json.get("boundingRect") is not None else None,
            monitor_relative_rect=Rect.from_json(json["monitorRelativeRect"])
            if json.get("monitorRelativeRect") is not None
            else None,
            monitor_index=json["monitorIndex"] if json.get("monitorIndex") is not None else None,
            supported_patterns=json["supportedPatterns"],
        )


@dataclass(frozen=True)
class Point:
    x: int
    y: int

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Point":
        return cls(
            x=json["x"],
            y=json["y"],
        )


@dataclass(frozen=True)
class WindowInfo:
    id: int
    title: str
    pid: int
    """The process that draws its content, not a frame host."""
    app_name: str
    """The application's own name, such as the X class. It may be empty."""
    kind: str
    owner: int | None
    bounds: Rect
    """The visible bounds: with the title bar, without the shadow."""
    client: Rect
    """The area that the application draws in, without a window manager's frame and without its shadow."""
    minimized: bool
    maximized: bool
    modal: bool
    process_name: str
    focused: bool

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "WindowInfo":
        return cls(
            id=json["id"],
            title=json["title"],
            pid=json["pid"],
            app_name=json["appName"],
            kind=json["kind"],
            owner=json["owner"] if json.get("owner") is not None else None,
            bounds=Rect.from_json(json["bounds"]),
            client=Rect.from_json(json["client"]),
            minimized=json["minimized"],
            maximized=json["maximized"],
            modal=json["modal"],
            process_name=json["processName"],
            focused=json["focused"],
        )


@dataclass(frozen=True)
class Action:
    """What a call did."""

    action: str
    dry_run: bool
    element: ElementInfo | None
    route: str | None
    effect: str | None
    changes: list[str]
    """Lines that start with `+`, `-` or `~`."""
    click_point: Point | None
    window: WindowInfo | None
    """The window that was launched, activated or closed."""
    downloads: list[str]
    """The files that the browser has downloaded since the last command."""
    warnings: list[str]
    warning_code: str | None
    """Set when the element was found by less than the tree: `OcrFallbackUsed` or `VisionFallbackUsed`."""
    confidence: float | None
    """How sure the vision model was, from 0 to 1."""

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Action":
        return cls(
            action=json["action"],
            dry_run=json["dryRun"] if json.get("dryRun") is not None else False,
            element=ElementInfo.from_json(json["element"]) if json.get("element") is not None else None,
            route=json["route"] if json.get("route") is not None else None,
            effect=json["effect"] if json.get("effect") is not None else None,
            changes=json["changes"] if json.get("changes") is not None else [],
            click_point=Point.from_json(json["clickPoint"]) if json.get("clickPoint") is not None else None,
            window=WindowInfo.from_json(json["window"]) if json.get("window") is not None else None,
            downloads=json["downloads"] if json.get("downloads") is not None else [],
            warnings=json["warnings"],
            warning_code=json["warningCode"] if json.get("warningCode") is not None else None,
            confidence=json["confidence"] if json.get("confidence") is not None else None,
        )


@dataclass(frozen=True)
class Candidate:
    """An element that may be the one that was meant, with a selector that picks it alone."""

    selector: str
    control_type: str
    name: str
    automation_id: str
    bounding_rect: Rect | None
    note: str | None
    """How it differs from what was asked for, such as "hidden in a closed menu"."""

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Candidate":
        return cls(
            selector=json["selector"],
            control_type=json["controlType"],
            name=json["name"],
            automation_id=json["automationId"] if json.get("automationId") is not None else "",
            bounding_rect=Rect.from_json(json["boundingRect"]) if json.get("boundingRect") is not None else None,
            note=json["note"] if json.get("note") is not None else None,
        )


@dataclass(frozen=True)
class Repair:
    """The likely selector of an element that has changed since a selector was written for it."""

    selector: str
    """It picks one element."""
    kind: str

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Repair":
        return cls(
            selector=json["selector"],
            kind=json["kind"],
        )


@dataclass(frozen=True)
class Process:
    pid: int
    parent_pid: int
    name: str
    """The program's file name, without `.exe`. For a script, the script's and not its interpreter's."""
    path: str | None
    start_token: int
    """In the platform's own units. Together with `pid`, which is reused, this identifies a process uniquely."""

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Process":
        return cls(
            pid=json["pid"],
            parent_pid=json["parentPid"],
            name=json["name"],
            path=json["path"] if json.get("path") is not None else None,
            start_token=json["startToken"],
        )


@dataclass(frozen=True)
class TextRun:
    """A stretch of text with one format. What the application does not tell is left out."""

    text: str
    weight: int | None
    """As in CSS: 400 is normal, and 700 is bold."""
    slant: str | None
    underline: bool
    size: float | None
    """In points."""
    color: str | None
    """Such as `#ff0000`."""
    font: str | None

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "TextRun":
        return cls(
            text=json["text"],
            weight=json["weight"] if json.get("weight") is not None else None,
            slant=json["slant"] if json.get("slant") is not None else None,
            underline=json["underline"] if json.get("underline") is not None else False,
            size=json["size"] if json.get("size") is not None else None,
            color=json["color"] if json.get("color") is not None else None,
            font=json["font"] if json.get("font") is not None else None,
        )


@dataclass(frozen=True)
class Event:
    """One change that the live tree saw."""

    id: int
    """Counts up within one application."""
    time: str
    change: str
    """A line that starts with `+`, `-` or `~`."""

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Event":
        return cls(
            id=json["id"],
            time=json["time"],
            change=json["change"],
        )


@dataclass(frozen=True)
class Findings:
    """The elements with faults, and a line of text for each."""

    elements: list[ElementInfo]
    text: str

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Findings":
        return cls(
            elements=[ElementInfo.from_json(it) for it in json["elements"]],
            text=json["text"],
        )


@dataclass(frozen=True)
class OcrWord:
    text: str
    bounding_rect: Rect
    confidence: float | None
    """From 0 to 1, where the engine gives one."""

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "OcrWord":
        return cls(
            text=json["text"],
            bounding_rect=Rect.from_json(json["boundingRect"]),
            confidence=json["confidence"] if json.get("confidence") is not None else None,
        )


@dataclass(frozen=True)
class OcrLine:
    text: str
    bounding_rect: Rect
    words: list[OcrWord]

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "OcrLine":
        return cls(
            text=json["text"],
            bounding_rect=Rect.from_json(json["boundingRect"]),
            words=[OcrWord.from_json(it) for it in json["words"]],
        )


@dataclass(frozen=True)
class Recognized:
    """What OCR read. With `status`, only the text."""

    text: str
    lines: list[OcrLine]
    engine: str
    language: str
    duration_ms: int | None

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Recognized":
        return cls(
            text=json["text"],
            lines=[OcrLine.from_json(it) for it in json["lines"]] if json.get("lines") is not None else [],
            engine=json["engine"] if json.get("engine") is not None else "",
            language=json["language"] if json.get("language") is not None else "",
            duration_ms=json["durationMs"] if json.get("durationMs") is not None else None,
        )


@dataclass(frozen=True)
class Copied:
    """What the clipboard holds: its text or HTML, its files, or the file in which its picture was saved."""

    text: str | None
    files: list[str]
    path: str | None

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "Copied":
        return cls(
            text=json["text"] if json.get("text") is not None else None,
            files=json["files"] if json.get("files") is not None else [],
            path=json["path"] if json.get("path") is not None else None,
        )


@dataclass(frozen=True)
class ConsoleMessage:
    """One message of a page's console."""

    id: int
    """Counts up within one browser."""
    level: str
    """`debug`, `info`, `warning` or `error`. An uncaught exception is an `error`."""
    text: str

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "ConsoleMessage":
        return cls(
            id=json["id"],
            level=json["level"],
            text=json["text"],
        )


@dataclass(frozen=True)
class NetworkRequest:
    """One request of a page. With neither a status nor a failure, it is still under way."""

    id: int
    """Counts up within one browser."""
    method: str
    url: str
    status: int | None
    failure: str | None
    """The browser's reason why no response came."""

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> "NetworkRequest":
        return cls(
            id=json["id"],
            method=json["method"],
            url=json["url"],
            status=json["status"] if json.get("status") is not None else None,
            failure=json["failure"] if json.get("failure") is not None else None,
        )

"""The widgets that GTK 3 and GTK 4 build alike. The importer has chosen the version."""

from collections.abc import Callable
from typing import Any

from common import (
    SCROLLER_HEIGHT,
    VIEW_HEIGHT,
    Gallery,
    Part,
    Spec,
    State,
    is_committed,
    pointer_event,
    take_request,
)
from gi.repository import Gdk, GLib, Gtk, Pango

IS_GTK4 = Gtk.get_major_version() == 4
# A button that is activated, and not clicked, shows as pressed for 250 ms before it acts.
ACTIVATION_MS = 300
# A switch changes at the next frame.
FRAME_MS = 20


def has_focus(widget: Any) -> bool:
    window = widget.get_root() if IS_GTK4 else widget.get_toplevel()
    # GTK 4 goes on calling a window active after it was hidden.
    is_active = isinstance(window, Gtk.Window) and window.is_active() and window.get_visible()
    focus = window.get_focus() if is_active else None
    if focus is None or isinstance(widget, Gtk.Notebook | Gtk.Expander):
        return focus is widget
    # GTK 4 hangs a pop-up under its button.
    return bool(focus is widget or (focus.is_ancestor(widget) and not isinstance(widget, Gtk.MenuButton)))


gallery = Gallery(GLib.timeout_add, has_focus)


def serve() -> None:
    def answer() -> None:
        Gdk.Display.get_default().sync()
        GLib.timeout_add(FRAME_MS, gallery.dump, priority=GLib.PRIORITY_LOW)

    def on_request(*_: object) -> bool:
        take_request()
        answer()
        return True

    Gtk.Settings.get_default().set_property("gtk-enable-animations", False)
    Gtk.Settings.get_default().set_property("gtk-cursor-blink", False)
    GLib.io_add_watch(0, GLib.PRIORITY_LOW, GLib.IO_IN | GLib.IO_HUP, on_request)
    answer()
    GLib.MainLoop().run()


def put(container: Any, child: Any) -> Any:
    if not IS_GTK4:
        container.add(child)
    elif isinstance(container, Gtk.Box):
        container.append(child)
    else:
        container.set_child(child)
    return container


def box(children: list[Any], orientation: Any = Gtk.Orientation.VERTICAL) -> Any:
    container = Gtk.Box(orientation=orientation, spacing=4)
    for child in children:
        put(container, child)
    return container


def scrolled(child: Any, height: int = VIEW_HEIGHT) -> Any:
    return put(Gtk.ScrolledWindow(height_request=height), child)


def scroller(content: Any) -> Part:
    window = scrolled(box([Gtk.Label(label="Further down", height_request=400), content]), SCROLLER_HEIGHT)
    return Part(window)


def describe_event(name: str, button: int, x: float, y: float, state: Any) -> str:
    masks = Gdk.ModifierType
    return pointer_event(name, button, x, y, state & masks.CONTROL_MASK, state & masks.SHIFT_MASK)


def await_activation(button: Any) -> Any:
    button.connect("activate", lambda *_: gallery.later(ACTIVATION_MS))
    return button


class FilteredBuffer(Gtk.EntryBuffer):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec

    def do_insert_text(self, position: int, text: str, length: int) -> Any:
        kept = self.spec.filter(text[:length])
        return Gtk.EntryBuffer.do_insert_text(self, position, kept, len(kept)) if kept else 0


def selection_of(editable: Any) -> tuple[int, int]:
    start, end = editable.get_selection_bounds() or [editable.get_position()] * 2
    return start, end


def entry(spec: Spec) -> Part:
    field = Gtk.Entry(buffer=FilteredBuffer(spec)) if spec.digits_only or spec.upper_case else Gtk.Entry()
    field.set_text(spec.state["text"])
    field.set_max_length(spec.max_length or 0)
    field.set_editable(not spec.read_only)
    field.set_visibility(spec.kind != "password")
    field.connect("changed", spec.block)
    return Part(field, lambda: {"text": field.get_text()}, lambda: selection_of(field))


def text_view(spec: Spec) -> Part:
    view = Gtk.TextView(editable=not spec.read_only, wrap_mode=Gtk.WrapMode.WORD_CHAR)
    buffer = view.get_buffer()
    buffer.set_text(spec.state["text"])
    bold = buffer.create_tag("bold", weight=Pango.Weight.BOLD)
    buffer.apply_tag(bold, buffer.get_start_iter(), buffer.get_iter_at_offset(spec.state["bold"].count("b")))

    def read() -> State:
        places = range(buffer.get_char_count() if spec.kind == "rich" else 0)
        weights = "".join("b" if buffer.get_iter_at_offset(place).has_tag(bold) else "." for place in places)
        return {"text": buffer.props.text, "bold": weights}

    def selection() -> tuple[int, int]:
        marks = buffer.get_insert(), buffer.get_selection_bound()
        start, end = sorted(buffer.get_iter_at_mark(mark).get_offset() for mark in marks)
        return start, end

    return Part(scrolled(view, 70), read, selection, view)


def spinner(spec: Spec) -> Part:
    spin = Gtk.SpinButton.new_with_range(spec.minimum, spec.maximum, 1)
    spin.set_digits(spec.decimals)
    spin.set_value(spec.state["number"])

    def on_change(_: object) -> None:
        spec.block()
        # GTK rounds what it shows, and not what it keeps.
        spin.set_value(round(spin.get_value(), spec.decimals))

    spin.connect("value-changed", on_change)
    return Part(
        spin,
        lambda: {
            "number": spin.get_value(),
            "unfinished": not is_committed(spin.get_text(), spin.get_value()),
        },
    )


def slider(spec: Spec) -> Part:
    scale = Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, spec.minimum, spec.maximum, 1)
    scale.set_value(spec.state["number"])
    scale.connect("value-changed", lambda _: scale.set_value(round(scale.get_value())))
    return Part(scale, lambda: {"number": scale.get_value()})


def tickable(spec: Spec, widget: Any) -> Part:
    is_showing = False

    def show(tick: str) -> None:
        nonlocal is_showing
        is_showing = True
        widget.set_active(tick == "on")
        if spec.three_states:
            widget.set_inconsistent(tick == "mixed")
        is_showing = False

    def on_change(*_: object) -> None:
        if not is_showing:
            spec.block()
            if spec.three_states or spec.late_ms:
                on_click()

    def read() -> State:
        is_mixed = spec.three_states and widget.get_inconsistent()
        return {"tick": "mixed" if is_mixed else "on" if widget.get_active() else "off"}

    on_click = gallery.follow_clicks(spec, show)
    show(spec.state["tick"])
    widget.connect("notify::active" if spec.kind == "switch" else "toggled", on_change)
    widget.set_halign(Gtk.Align.START)
    return Part(await_activation(widget), read)


def push_button(spec: Spec, action: Callable[[], object]) -> Any:
    widget = await_activation(Gtk.Button(label=spec.name))
    widget.connect("clicked", lambda _: action())
    return widget


def button(spec: Spec) -> Part:
    state = {"clicks": 0}

    def on_click() -> None:
        spec.block()
        state["clicks"] += 1

    return Part(push_button(spec, on_click), lambda: state)


def close(spec: Spec) -> Part:
    def on_click() -> None:
        popover = widget.get_ancestor(Gtk.Popover)
        if popover:
            popover.popdown()
        else:
            widget.get_ancestor(Gtk.Window).hide()

    widget = push_button(spec, on_click)
    return Part(widget)


def radios(spec: Spec, buttons: list[Any]) -> Part:
    buttons[0].set_active(True)
    return Part(
        box(buttons), lambda: {"selected": next((it.get_label() for it in buttons if it.get_active()), None)}
    )


def text_combo(spec: Spec) -> Part:
    is_editable = spec.kind == "editable_combo"
    combo = Gtk.ComboBoxText.new_with_entry() if is_editable else Gtk.ComboBoxText()
    for option in spec.options:
        combo.append(option, option)
    combo.set_active(0)
    combo.connect("changed", spec.block)

    def read() -> State:
        text = combo.get_child().get_text() if is_editable else ""
        return {"selected": combo.get_active_id(), "text": text, "unfinished": combo.props.popup_shown}

    def selection() -> tuple[int, int] | None:
        # The focus may be on the box's button.
        return selection_of(combo.get_child()) if is_editable and has_focus(combo.get_child()) else None

    return Part(combo, read, selection)


def tabs(spec: Spec, content: Any) -> Part:
    notebook = Gtk.Notebook()
    for option in spec.options:
        page = content if option == spec.options[-1] else Gtk.Label(label="An empty page")
        page.set_visible(True)
        notebook.append_page(page, Gtk.Label(label=option))
    return Part(notebook, lambda: {"selected": spec.options[notebook.get_current_page()]})


def expander(spec: Spec, content: Any) -> Part:
    widget = put(Gtk.Expander(label=spec.name), content)
    return Part(widget, lambda: {"open": widget.get_expanded()})


def dialog(spec: Spec, content: Any) -> Part:
    window = put(Gtk.Window(title="Question", modal=True, default_width=300), content)

    def on_click() -> None:
        window.set_transient_for(opener.get_ancestor(Gtk.Window))
        window.present()
        gallery.wait_until(window.is_active)

    opener = push_button(spec, on_click)
    return Part(opener, lambda: {"open": window.get_visible()})


BUILDERS: dict[str, Callable[[Spec], Part]] = {
    "entry": entry,
    "password": entry,
    "lines": text_view,
    "rich": text_view,
    "spinner": spinner,
    "slider": slider,
    "check_box": lambda spec: tickable(spec, Gtk.CheckButton(label=spec.name)),
    "switch": lambda spec: tickable(spec, Gtk.Switch()),
    "toggle": lambda spec: tickable(spec, Gtk.ToggleButton(label=spec.name)),
    "button": button,
    "close": close,
    "editable_combo": text_combo,
}
CONTAINERS: dict[str, Callable[[Spec, Any], Part]] = {
    "group": lambda _, content: Part(content),
    "scroller": lambda _, content: scroller(content),
    "tabs": tabs,
    "expander": expander,
    "dialog": dialog,
}

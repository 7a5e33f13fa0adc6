"""The GTK 3 gallery."""

from typing import Any

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
import gtk_common as gtk
from common import (
    CANVAS_HEIGHT,
    CAPTIONED,
    TITLE,
    WIDTH,
    Part,
    Spec,
    State,
    read_columns,
)
from gi.repository import Gdk, Gtk


def radios(spec: Spec) -> Part:
    buttons = [Gtk.RadioButton(label=option) for option in spec.options]
    for button in buttons[1:]:
        button.join_group(buttons[0])
    return gtk.radios(spec, buttons)


def tree(spec: Spec) -> Part:
    store = Gtk.TreeStore(str) if spec.kind == "tree" else Gtk.ListStore(str)
    for parent, children in spec.branches().items():
        row = store.append(None, [parent]) if spec.kind == "tree" else store.append([parent])
        for child in children:
            store.append(row, [child])
    view = Gtk.TreeView(model=store, headers_visible=False)
    view.append_column(Gtk.TreeViewColumn("", Gtk.CellRendererText(), text=0))
    if spec.kind == "multi_list":
        view.get_selection().set_mode(Gtk.SelectionMode.MULTIPLE)
    view.set_cursor(Gtk.TreePath(0))

    def read() -> State:
        selected = ", ".join(store[path][0] for path in view.get_selection().get_selected_rows()[1])
        expanded = sorted(row[0] for row in store if view.row_expanded(row.path))
        return {"selected": selected or None, "expanded": expanded}

    return Part(gtk.scrolled(view), read, inner=view)


def table(spec: Spec) -> Part:
    store = Gtk.ListStore(*[str] * len(spec.options))
    for row in spec.state["rows"]:
        store.append(row)
    view = Gtk.TreeView(model=store)

    def on_edit(_: object, path: str, text: str, column: int) -> None:
        store[path][column] = text

    for column, title in enumerate(spec.options):
        cell = Gtk.CellRendererText(editable=True)
        cell.connect("edited", on_edit, column)
        view.append_column(Gtk.TreeViewColumn(title, cell, text=column))
    view.get_columns()[-1].set_visible(False)

    def read() -> State:
        is_editing = any(isinstance(child, Gtk.Entry) for child in view.get_children())
        return {"rows": [list(row) for row in store], "unfinished": is_editing}

    return Part(gtk.scrolled(view), read, inner=view)


def canvas(spec: Spec) -> Part:
    area = Gtk.DrawingArea(height_request=CANVAS_HEIGHT)
    area.get_accessible().set_name(spec.name)
    area.add_events(Gdk.EventMask.BUTTON_PRESS_MASK | Gdk.EventMask.BUTTON_RELEASE_MASK)
    events: list[str] = []

    def note(_: object, event: Any) -> None:
        name = {Gdk.EventType.BUTTON_PRESS: "down", Gdk.EventType.BUTTON_RELEASE: "up"}.get(event.type)
        if name:
            events.append(gtk.describe_event(name, event.button, event.x, event.y, event.state))

    area.connect("button-press-event", note)
    area.connect("button-release-event", note)
    return Part(area, lambda: {"events": events})


def context_menu(spec: Spec) -> Part:
    top, button = Gtk.Menu(), Gtk.Button(label=spec.name)
    part = menu(spec, top)
    top.show_all()
    top.attach_to_widget(button)

    def on_press(_: object, event: Any) -> None:
        if event.button == Gdk.BUTTON_SECONDARY:
            top.popup_at_pointer(event)

    button.connect("button-press-event", on_press)
    return Part(button, part.read)


def menu(spec: Spec, bar: Any) -> Part:
    menus: dict[str, Any] = {"": bar} if isinstance(bar, Gtk.Menu) else {}
    chosen: list[str] = []
    for path in spec.options:
        *titles, name = path.split(" > ")
        parent = bar
        for title in titles:
            if title not in menus:
                menus[title] = Gtk.Menu()
                parent.append(Gtk.MenuItem(label=title, submenu=menus[title]))
            parent = menus[title]
        item = Gtk.MenuItem(label=name, sensitive=name != "Locked")
        item.connect("activate", lambda _, path: chosen.append(path), path)
        parent.append(item)
    return Part(bar, lambda: {"chosen": chosen, "unfinished": any(it.get_mapped() for it in menus.values())})


def popup(spec: Spec, content: Any) -> Part:
    opener = gtk.push_button(spec, lambda: popover.popup())
    popover = gtk.put(
        Gtk.Popover(relative_to=opener, position=Gtk.PositionType.BOTTOM, width_request=WIDTH), content
    )
    return Part(opener, lambda: {"open": popover.get_visible()})


BUILDERS = gtk.BUILDERS | {
    "radios": radios,
    "combo": gtk.text_combo,
    "list": tree,
    "tree": tree,
    "table": table,
    "multi_list": tree,
    "canvas": canvas,
    "menu": lambda spec: menu(spec, Gtk.MenuBar()),
    "context_menu": context_menu,
}
CONTAINERS = gtk.CONTAINERS | {"popup": popup}


def build(spec: Spec) -> Any:
    if spec.kind in CONTAINERS:
        content = gtk.box([build(child) for child in spec.children])
        content.show_all()
        part = CONTAINERS[spec.kind](spec, content)
    else:
        part = BUILDERS[spec.kind](spec)
    gtk.gallery.parts[spec.id] = part
    part.widget.set_sensitive(not spec.disabled)
    if spec.hidden:
        part.widget.hide()
        part.widget.set_no_show_all(True)
    if spec.kind in CAPTIONED:
        return part.widget
    return gtk.box([Gtk.Label(label=spec.name, xalign=0, mnemonic_widget=part.control), part.widget])


def main() -> None:
    columns = [build(column) for column in read_columns()]
    for column in columns:
        column.set_size_request(WIDTH, -1)
    window = Gtk.Window(title=TITLE, default_height=640)
    gtk.put(window, gtk.box(columns, Gtk.Orientation.HORIZONTAL)).show_all()
    gtk.serve()


main()

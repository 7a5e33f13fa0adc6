"""The GTK 4 gallery."""

from collections.abc import Callable, Iterator
from typing import Any

import gi

gi.require_version("Gdk", "4.0")
gi.require_version("Gtk", "4.0")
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
from gi.repository import Gdk, Gio, Gtk

# A longer list is a ListView, which makes only some of its rows.
LIST_BOX_ROWS = 10


def descendants(widget: Any) -> Iterator[Any]:
    for child in widget:
        yield child
        yield from descendants(child)


def has_open_popover(widget: Any) -> bool:
    return any(isinstance(child, Gtk.Popover) and child.get_mapped() for child in descendants(widget))


def factory(make: Callable[[Any], Any]) -> Any:
    rows = Gtk.SignalListItemFactory()
    rows.connect("bind", lambda _, row: row.set_child(make(row.get_item())))
    return rows


def label(item: Any) -> Any:
    return Gtk.Label(label=item.get_string(), xalign=0)


def radios(spec: Spec) -> Part:
    buttons = [gtk.await_activation(Gtk.CheckButton(label=option)) for option in spec.options]
    for button in buttons[1:]:
        button.set_group(buttons[0])
    return gtk.radios(spec, buttons)


def combo(spec: Spec) -> Part:
    widget = Gtk.DropDown.new_from_strings(spec.options)
    widget.connect("notify::selected", spec.block)
    return Part(
        widget,
        lambda: {"selected": spec.options[widget.get_selected()], "unfinished": has_open_popover(widget)},
    )


def list_of(spec: Spec) -> Part:
    if len(spec.options) > LIST_BOX_ROWS:
        model = Gtk.SingleSelection(model=Gtk.StringList.new(spec.options))
        view = Gtk.ListView(model=model, factory=factory(label))
        return Part(
            gtk.scrolled(view), lambda: {"selected": model.get_selected_item().get_string()}, inner=view
        )
    rows = Gtk.ListBox()
    for option in spec.options:
        rows.append(Gtk.Label(label=option, xalign=0))
    rows.select_row(rows.get_row_at_index(0))

    def read() -> State:
        row = rows.get_selected_row()
        return {"selected": row and spec.options[row.get_index()]}

    return Part(gtk.scrolled(rows), read, inner=rows)


def multi_list(spec: Spec) -> Part:
    model = Gtk.MultiSelection(model=Gtk.StringList.new(spec.options))
    model.select_item(0, True)
    view = Gtk.ListView(model=model, factory=factory(label))

    def read() -> State:
        selected = [option for row, option in enumerate(spec.options) if model.is_selected(row)]
        return {"selected": ", ".join(selected) or None}

    return Part(gtk.scrolled(view), read, inner=view)


def canvas(spec: Spec) -> Part:
    area = Gtk.DrawingArea(height_request=CANVAS_HEIGHT, accessible_role=Gtk.AccessibleRole.IMG)
    area.update_property([Gtk.AccessibleProperty.LABEL], [spec.name])
    drag, click = Gtk.GestureDrag(button=0), Gtk.GestureClick(button=0)
    events: list[str] = []

    def note(name: str, x: float, y: float) -> None:
        _, left, top = drag.get_start_point()
        if button := drag.get_current_button():
            events.append(gtk.describe_event(name, button, left + x, top + y, drag.get_current_event_state()))

    def note_release(_: Any, x: float, y: float, button: int, _sequence: Any) -> None:
        if events and events[-1].startswith("down"):
            events.append(gtk.describe_event("up", button, x, y, click.get_current_event_state()))

    drag.connect("drag-begin", lambda *_: note("down", 0, 0))
    drag.connect("drag-end", lambda _, x, y: note("up", x, y))
    # On Wayland, GTK 4.8 takes a held right button for the middle one, and so cancels the drag at its first move.
    click.connect("unpaired-release", note_release)
    area.add_controller(click)
    area.add_controller(drag)
    return Part(area, lambda: {"events": events})


def tree(spec: Spec) -> Part:
    branches = spec.branches()

    def children(item: Any) -> Any:
        names = branches.get(item.get_string())
        return Gtk.StringList.new(names) if names else None

    rows = Gtk.TreeListModel.new(Gtk.StringList.new(list(branches)), False, False, children)
    model = Gtk.SingleSelection(model=rows, autoselect=False)
    model.set_selected(0)
    view = Gtk.ListView(
        model=model, factory=factory(lambda row: Gtk.TreeExpander(list_row=row, child=label(row.get_item())))
    )

    def read() -> State:
        selected = model.get_selected_item()
        expanded = sorted(row.get_item().get_string() for row in rows if row.get_expanded())
        return {"selected": selected and selected.get_item().get_string(), "expanded": expanded}

    return Part(gtk.scrolled(view), read, inner=view)


def table(spec: Spec) -> Part:
    rows = spec.state["rows"]
    view = Gtk.ColumnView(
        model=Gtk.NoSelection(model=Gtk.StringList.new([str(row) for row in range(len(rows))]))
    )

    def cells(column: int) -> Any:
        def make(item: Any) -> Any:
            row = rows[int(item.get_string())]
            cell = Gtk.EditableLabel(text=row[column])

            def commit(*_: object) -> None:
                if not cell.get_editing():
                    row[column] = cell.get_text()

            cell.connect("notify::editing", commit)
            cell.connect("changed", commit)
            return cell

        return factory(make)

    for column, title in enumerate(spec.options):
        is_shown = title != spec.options[-1]
        view.append_column(
            Gtk.ColumnViewColumn(title=title, factory=cells(column), expand=True, visible=is_shown)
        )

    def read() -> State:
        is_editing = any(isinstance(it, Gtk.EditableLabel) and it.get_editing() for it in descendants(view))
        return {"rows": rows, "unfinished": is_editing}

    return Part(gtk.scrolled(view), read, inner=view)


def with_context_menu(spec: Spec, model: Any) -> Any:
    button, popover = Gtk.Button(label=spec.name), Gtk.PopoverMenu(menu_model=model)
    holder = gtk.box([button])
    popover.set_parent(holder)
    click = Gtk.GestureClick(button=Gdk.BUTTON_SECONDARY)
    click.connect("pressed", lambda *_: popover.popup())
    button.add_controller(click)
    return holder


def menu(spec: Spec) -> Part:
    top, actions = Gio.Menu(), Gio.SimpleActionGroup()
    menus: dict[str, Any] = {}
    chosen: list[str] = []
    for number, path in enumerate(spec.options):
        *titles, name = path.split(" > ")
        parent = top
        for title in titles:
            if title not in menus:
                menus[title] = Gio.Menu()
                parent.append_submenu(title, menus[title])
            parent = menus[title]
        action = Gio.SimpleAction(name=f"item{number}", enabled=name != "Locked")
        action.connect("activate", lambda _action, _value, path: chosen.append(path), path)
        actions.add_action(action)
        parent.append(name, f"menu.item{number}")
    bar = Gtk.PopoverMenuBar(menu_model=top) if spec.kind == "menu" else with_context_menu(spec, top)
    bar.insert_action_group("menu", actions)
    return Part(bar, lambda: {"chosen": chosen, "unfinished": has_open_popover(bar)})


def popup(spec: Spec, content: Any) -> Part:
    popover = Gtk.Popover(child=content, width_request=WIDTH)
    opener = Gtk.MenuButton(label=spec.name, popover=popover)
    gtk.await_activation(opener.get_first_child())
    return Part(opener, lambda: {"open": popover.get_visible()})


BUILDERS = gtk.BUILDERS | {
    "radios": radios,
    "combo": combo,
    "list": list_of,
    "tree": tree,
    "table": table,
    "multi_list": multi_list,
    "canvas": canvas,
    "menu": menu,
    "context_menu": menu,
}
CONTAINERS = gtk.CONTAINERS | {"popup": popup}


def build(spec: Spec) -> Any:
    if spec.kind in CONTAINERS:
        part = CONTAINERS[spec.kind](spec, gtk.box([build(child) for child in spec.children]))
    else:
        part = BUILDERS[spec.kind](spec)
    gtk.gallery.parts[spec.id] = part
    part.widget.set_sensitive(not spec.disabled)
    part.widget.set_visible(not spec.hidden)
    if spec.kind in CAPTIONED:
        return part.widget
    part.control.update_property([Gtk.AccessibleProperty.LABEL], [spec.name])
    return gtk.box([Gtk.Label(label=spec.name, xalign=0, mnemonic_widget=part.control), part.widget])


def main() -> None:
    columns = [build(column) for column in read_columns()]
    for column in columns:
        column.set_size_request(WIDTH, -1)
    Gtk.Window(title=TITLE, default_height=640, child=gtk.box(columns, Gtk.Orientation.HORIZONTAL)).present()
    gtk.serve()


main()

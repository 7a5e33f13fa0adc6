"""The Qt gallery."""

import sys
from collections.abc import Callable
from typing import Any

from common import (
    CANVAS_HEIGHT,
    CAPTIONED,
    SCROLLER_HEIGHT,
    TITLE,
    VIEW_HEIGHT,
    WIDTH,
    Gallery,
    Part,
    Spec,
    State,
    is_committed,
    pointer_event,
    read_columns,
    take_request,
)
from PyQt5 import QtWidgets as Widgets
from PyQt5.QtCore import Qt, QThread, QTimer, pyqtSignal
from PyQt5.QtGui import QFont, QTextCursor, QValidator

TICKS = {"off": Qt.Unchecked, "mixed": Qt.PartiallyChecked, "on": Qt.Checked}
# A button that accessibility presses stays down for 100 ms before it acts.
PRESS_MS = 130

application = Widgets.QApplication([TITLE])
gallery = Gallery(QTimer.singleShot, lambda widget: bool(widget.hasFocus()))


def characters(text: str, units: int) -> int:
    """How many characters the first UTF-16 units of a text are."""
    return len(text.encode("utf-16-le", "surrogatepass")[: units * 2].decode("utf-16-le", "replace"))


def box(children: list[Any], kind: Any = Widgets.QVBoxLayout, container: Any = None) -> Any:
    container = container or Widgets.QWidget()
    layout = kind(container)
    layout.setContentsMargins(2, 2, 2, 2)
    for child in children:
        layout.addWidget(child)
    layout.addStretch()
    return container


def sized(widget: Any, height: int = VIEW_HEIGHT) -> Any:
    widget.setFixedHeight(height)
    return widget


def await_release(button: Any) -> Any:
    button.pressed.connect(lambda: gallery.later(PRESS_MS))
    return button


class Filter(QValidator):
    def __init__(self, spec: Spec, parent: Any) -> None:
        super().__init__(parent)
        self.spec = spec

    def validate(self, text: str, position: int) -> tuple[Any, str, int]:
        kept = self.spec.filter(text)
        return (
            (QValidator.Acceptable, kept, position)
            if len(kept) == len(text)
            else (QValidator.Invalid, text, position)
        )


def selection_of(field: Any) -> tuple[int, int]:
    ends = (
        (field.selectionStart(), field.selectionEnd())
        if field.hasSelectedText()
        else [field.cursorPosition()] * 2
    )
    return characters(field.text(), ends[0]), characters(field.text(), ends[1])


def entry(spec: Spec) -> Part:
    field = Widgets.QLineEdit(spec.state["text"], readOnly=spec.read_only)
    if spec.max_length:
        field.setMaxLength(spec.max_length)
    if spec.digits_only or spec.upper_case:
        field.setValidator(Filter(spec, field))
    if spec.kind == "password":
        field.setEchoMode(Widgets.QLineEdit.Password)
    field.textChanged.connect(lambda: spec.block())
    return Part(field, lambda: {"text": field.text()}, lambda: selection_of(field))


def text_edit(spec: Spec) -> Part:
    edit = Widgets.QTextEdit() if spec.kind == "rich" else Widgets.QPlainTextEdit()
    edit.setPlainText(spec.state["text"])
    edit.setReadOnly(spec.read_only)
    cursor = QTextCursor(edit.document())
    if spec.kind == "rich":
        cursor.setPosition(spec.state["bold"].count("b"), QTextCursor.KeepAnchor)
        bold = cursor.charFormat()
        bold.setFontWeight(QFont.Bold)
        cursor.setCharFormat(bold)

    def read() -> State:
        text, weights, units = edit.toPlainText(), "", 0
        for char in text if spec.kind == "rich" else "":
            units += len(char.encode("utf-16-le")) // 2
            cursor.setPosition(units)
            # At the start of a line, Qt gives the format of the character that follows.
            weights += "b" if char != "\n" and cursor.charFormat().fontWeight() == QFont.Bold else "."
        return {"text": text, "bold": weights}

    def selection() -> tuple[int, int]:
        text, caret = edit.toPlainText(), edit.textCursor()
        return characters(text, caret.selectionStart()), characters(text, caret.selectionEnd())

    return Part(sized(edit, 70), read, selection)


def spinner(spec: Spec) -> Part:
    spin = Widgets.QDoubleSpinBox(decimals=spec.decimals) if spec.decimals else Widgets.QSpinBox()
    number = float if spec.decimals else int
    spin.setRange(number(spec.minimum), number(spec.maximum))
    spin.setValue(number(spec.state["number"]))
    spin.setKeyboardTracking(False)
    spin.valueChanged.connect(lambda: spec.block())
    return Part(
        spin, lambda: {"number": spin.value(), "unfinished": not is_committed(spin.text(), spin.value())}
    )


def slider(spec: Spec) -> Part:
    widget = Widgets.QSlider(Qt.Horizontal, minimum=int(spec.minimum), maximum=int(spec.maximum))
    widget.setValue(int(spec.state["number"]))
    return Part(widget, lambda: {"number": widget.value()})


def tickable(spec: Spec) -> Part:
    is_box = spec.kind == "check_box"
    widget = (
        Widgets.QCheckBox(spec.name, tristate=spec.three_states) if is_box else Widgets.QPushButton(spec.name)
    )
    widget.setCheckable(True)
    is_showing = False

    def show(tick: str) -> None:
        nonlocal is_showing
        is_showing = True
        if is_box:
            widget.setCheckState(TICKS[tick])
        else:
            widget.setChecked(tick == "on")
        is_showing = False

    def on_change() -> None:
        if not is_showing:
            spec.block()
            if spec.late_ms:
                on_click()

    def read() -> State:
        is_mixed = is_box and widget.checkState() == Qt.PartiallyChecked
        return {"tick": "mixed" if is_mixed else "on" if widget.isChecked() else "off"}

    on_click = gallery.follow_clicks(spec, show)
    show(spec.state["tick"])
    widget.toggled.connect(on_change)
    return Part(await_release(widget), read)


def push_button(spec: Spec, action: Callable[[], object]) -> Any:
    widget = await_release(Widgets.QPushButton(spec.name, autoDefault=False))
    widget.clicked.connect(lambda: action())
    return widget


def button(spec: Spec) -> Part:
    state = {"clicks": 0}

    def on_click() -> None:
        spec.block()
        state["clicks"] += 1

    return Part(push_button(spec, on_click), lambda: state)


def close(spec: Spec) -> Part:
    widget: Any = push_button(spec, lambda: widget.window().close())
    return Part(widget)


def radios(spec: Spec) -> Part:
    buttons = [await_release(Widgets.QRadioButton(option)) for option in spec.options]
    buttons[0].setChecked(True)
    return Part(
        box(buttons), lambda: {"selected": next((it.text() for it in buttons if it.isChecked()), None)}
    )


def combo(spec: Spec) -> Part:
    widget = Widgets.QComboBox(
        editable=spec.kind == "editable_combo", insertPolicy=Widgets.QComboBox.NoInsert
    )
    widget.addItems(spec.options)
    widget.currentIndexChanged.connect(lambda: spec.block())

    def read() -> State:
        # Qt picks an option that was typed in full, when the focus leaves.
        text = widget.currentText()
        return {
            "selected": text if text in spec.options else None,
            "text": text if widget.isEditable() else "",
            "unfinished": widget.view().isVisible(),
        }

    return Part(widget, read, (lambda: selection_of(widget.lineEdit())) if widget.isEditable() else None)


def list_of(spec: Spec) -> Part:
    view = Widgets.QListWidget()
    view.addItems(spec.options)
    if spec.kind == "multi_list":
        view.setSelectionMode(Widgets.QAbstractItemView.ExtendedSelection)
    view.setCurrentRow(0)

    def read() -> State:
        selected = [option for row, option in enumerate(spec.options) if view.item(row).isSelected()]
        return {"selected": ", ".join(selected) or None}

    return Part(sized(view), read)


class Canvas(Widgets.QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.events: list[str] = []

    def note(self, name: str, event: Any) -> None:
        button, keys = 3 if event.button() == Qt.RightButton else 1, event.modifiers()
        ctrl, shift = keys & Qt.ControlModifier, keys & Qt.ShiftModifier
        self.events.append(pointer_event(name, button, event.x(), event.y(), ctrl, shift))

    def mousePressEvent(self, event: Any) -> None:
        self.note("down", event)

    def mouseReleaseEvent(self, event: Any) -> None:
        self.note("up", event)


def canvas(spec: Spec) -> Part:
    area = Canvas()
    area.setAccessibleName(spec.name)
    return Part(sized(area, CANVAS_HEIGHT), lambda: {"events": area.events})


def tree(spec: Spec) -> Part:
    view = Widgets.QTreeWidget(headerHidden=True)
    rows = [Widgets.QTreeWidgetItem(view, [parent]) for parent in spec.branches()]
    for row, children in zip(rows, spec.branches().values(), strict=True):
        row.addChildren([Widgets.QTreeWidgetItem([child]) for child in children])
    view.setCurrentItem(rows[0])

    def read() -> State:
        expanded = sorted(row.text(0) for row in rows if row.isExpanded() and row.childCount())
        return {
            "selected": ", ".join(row.text(0) for row in view.selectedItems()) or None,
            "expanded": expanded,
        }

    return Part(sized(view), read)


def table(spec: Spec) -> Part:
    rows, columns = range(len(spec.state["rows"])), range(len(spec.options))
    view = Widgets.QTableWidget(len(rows), len(columns))
    view.setHorizontalHeaderLabels(spec.options)
    for row in rows:
        for column in columns:
            view.setItem(row, column, Widgets.QTableWidgetItem(spec.state["rows"][row][column]))
    view.setColumnHidden(columns[-1], True)

    def read() -> State:
        cells = [[view.item(row, column).text() for column in columns] for row in rows]
        return {"rows": cells, "unfinished": view.state() == Widgets.QAbstractItemView.EditingState}

    return Part(sized(view), read)


def context_menu(spec: Spec) -> Part:
    button = Widgets.QPushButton(spec.name, autoDefault=False, contextMenuPolicy=Qt.CustomContextMenu)
    top = Widgets.QMenu(button)
    button.customContextMenuRequested.connect(lambda point: top.popup(button.mapToGlobal(point)))
    return Part(button, menu(spec, top).read)


def menu(spec: Spec, bar: Any) -> Part:
    menus: dict[str, Any] = {"": bar} if isinstance(bar, Widgets.QMenu) else {}
    chosen: list[str] = []
    for path in spec.options:
        *titles, name = path.split(" > ")
        parent = bar
        for title in titles:
            if title not in menus:
                menus[title] = parent.addMenu(title)
            parent = menus[title]
        action = parent.addAction(name)
        action.setEnabled(name != "Locked")
        action.triggered.connect(lambda _, path=path: chosen.append(path))
    return Part(bar, lambda: {"chosen": chosen, "unfinished": any(it.isVisible() for it in menus.values())})


def scroller(_: Spec, content: Any) -> Part:
    area = Widgets.QScrollArea(widgetResizable=True)
    area.setWidget(box([sized(Widgets.QLabel("Further down"), 400), content]))
    return Part(sized(area, SCROLLER_HEIGHT))


def tabs(spec: Spec, content: Any) -> Part:
    widget = Widgets.QTabWidget()
    for option in spec.options:
        widget.addTab(content if option == spec.options[-1] else Widgets.QLabel("An empty page"), option)
    return Part(widget, lambda: {"selected": spec.options[widget.currentIndex()]})


def layer(spec: Spec, content: Any) -> Part:
    def on_click() -> None:
        window.move(opener.mapToGlobal(opener.rect().bottomLeft()))
        window.show()
        window.activateWindow()
        gallery.wait_until(window.windowHandle().isExposed)

    opener = push_button(spec, on_click)
    if spec.kind == "dialog":
        window = Widgets.QDialog(opener, modal=True)
    else:
        # Qt leaves a window of the type Popup out of the tree.
        window = Widgets.QFrame(opener, Qt.Tool | Qt.FramelessWindowHint, frameShape=Widgets.QFrame.Box)
        # Wine, with no window manager, lets a window rise over the one that it owns.
        window.setWindowFlag(Qt.WindowStaysOnTopHint, sys.platform == "win32")
    window.setWindowTitle("Question")
    box([content], container=window).setMinimumWidth(WIDTH)
    return Part(opener, lambda: {"open": window.isVisible()})


BUILDERS: dict[str, Callable[[Spec], Part]] = {
    "entry": entry,
    "password": entry,
    "lines": text_edit,
    "rich": text_edit,
    "spinner": spinner,
    "slider": slider,
    "check_box": tickable,
    "toggle": tickable,
    "button": button,
    "close": close,
    "radios": radios,
    "combo": combo,
    "editable_combo": combo,
    "list": list_of,
    "tree": tree,
    "table": table,
    "multi_list": list_of,
    "canvas": canvas,
    "menu": lambda spec: menu(spec, Widgets.QMenuBar()),
    "context_menu": context_menu,
}
CONTAINERS: dict[str, Callable[[Spec, Any], Part]] = {
    "group": lambda _, content: Part(content),
    "scroller": scroller,
    "tabs": tabs,
    "popup": layer,
    "dialog": layer,
}


def build(spec: Spec) -> Any:
    if spec.kind in CONTAINERS:
        part = CONTAINERS[spec.kind](spec, box([build(child) for child in spec.children]))
    else:
        part = BUILDERS[spec.kind](spec)
    gallery.parts[spec.id] = part
    part.widget.setEnabled(not spec.disabled)
    if spec.hidden:
        part.widget.hide()
    if spec.kind in CAPTIONED:
        return part.widget
    label = Widgets.QLabel(spec.name)
    label.setBuddy(part.widget)
    part.widget.setAccessibleName(spec.name)
    return box([label, part.widget])


def answer() -> None:
    application.sync()
    gallery.dump()


class Requests(QThread):
    """A thread reads them, since Windows has no notifier for a pipe."""

    arrived = pyqtSignal()

    def run(self) -> None:
        while True:
            take_request()
            self.arrived.emit()


def main() -> None:
    application.setCursorFlashTime(0)
    columns = [build(column) for column in read_columns()]
    for column in columns:
        column.setFixedWidth(WIDTH)
    window = box(columns, Widgets.QHBoxLayout)
    window.setWindowTitle(TITLE)
    window.show()
    requests = Requests()
    requests.arrived.connect(lambda: QTimer.singleShot(0, answer), Qt.QueuedConnection)
    requests.start()
    QTimer.singleShot(0, answer)
    application.exec()


main()

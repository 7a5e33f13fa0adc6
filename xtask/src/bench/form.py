"""A form of ten fields and ten buttons, in the toolkit that its first argument names: gtk3, gtk4 or qt.

It logs what happens to it, and when, in the file that its second argument names. Every other button changes a label.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

ROWS = range(10)
TITLE = "Form"


def log(event: str) -> None:
    with Path(sys.argv[2]).open("a", encoding="utf-8") as file:
        file.write(f"{time.time_ns()} {event}\n")


def keep(row: int, text: str, show: Callable[[str], None]) -> None:
    log("click")
    log(f"kept {row} {text}")
    if row % 2:
        show(f"Kept {text}")


def run_gtk(version: int) -> None:
    import gi

    gi.require_version("Gtk", f"{version}.0")
    from gi.repository import GLib, Gtk

    grid, status = Gtk.Grid(), Gtk.Label(label="Ready")
    for row in ROWS:
        field, button = Gtk.Entry(width_chars=30), Gtk.Button(label=f"Keep {row}")
        if version == 3:
            field.get_accessible().set_name(f"Field {row}")
        else:
            field.update_property([Gtk.AccessibleProperty.LABEL], [f"Field {row}"])
        button.connect("clicked", lambda _, row=row, field=field: keep(row, field.get_text(), status.set_text))
        grid.attach(field, 0, row, 1, 1)
        grid.attach(button, 1, row, 1, 1)
    status.set_properties(ellipsize=3, max_width_chars=30)
    grid.attach(status, 0, len(ROWS), 2, 1)
    window = Gtk.Window(title=TITLE, child=grid)
    (window.show_all if version == 3 else window.present)()
    GLib.MainLoop().run()


def run_qt() -> None:
    from PyQt5 import QtWidgets as Qt

    app, window = Qt.QApplication(["form"]), Qt.QWidget(windowTitle=TITLE)
    grid, status = Qt.QGridLayout(window), Qt.QLabel("Ready", wordWrap=True)
    for row in ROWS:
        field, button = Qt.QLineEdit(accessibleName=f"Field {row}"), Qt.QPushButton(f"Keep {row}")
        button.clicked.connect(lambda _, row=row, field=field: keep(row, field.text(), status.setText))
        grid.addWidget(field, row, 0)
        grid.addWidget(button, row, 1)
    grid.addWidget(status, len(ROWS), 0, 1, 2)
    window.show()
    app.exec()


if sys.argv[1] == "qt":
    run_qt()
else:
    run_gtk(int(sys.argv[1].removeprefix("gtk")))

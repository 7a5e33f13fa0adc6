"""A plain GTK 3 window that logs what happens to it, and when, in the file that its argument names.

SIGUSR1 changes its label, and SIGUSR2 opens a dialog.
"""

import itertools
import signal
import sys
import time
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk

changes = itertools.count(1)


def log(event: str) -> None:
    with Path(sys.argv[1]).open("a", encoding="utf-8") as file:
        file.write(f"{time.time_ns()} {event}\n")


def change() -> bool:
    log("change")
    label.set_text(f"Change {next(changes)}")
    return GLib.SOURCE_CONTINUE


def ask() -> bool:
    log("dialog")
    dialog = Gtk.MessageDialog(transient_for=window, modal=True, text="An update is ready.")
    dialog.add_button("Dismiss", Gtk.ResponseType.CLOSE)
    dialog.connect("response", lambda *_: (log("dismissed"), dialog.destroy()))
    dialog.show()
    return GLib.SOURCE_CONTINUE


label = Gtk.Label(label="Unchanged")
entry = Gtk.Entry(max_length=40)
entry.get_accessible().set_name("Text")
entry.connect("key-press-event", lambda *_: log("key"))
column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
column.add(label)
column.add(entry)
window = Gtk.Window(title="Target", default_width=300)
window.add(column)
window.show_all()
GLib.unix_signal_add(GLib.PRIORITY_DEFAULT, signal.SIGUSR1, change)
GLib.unix_signal_add(GLib.PRIORITY_DEFAULT, signal.SIGUSR2, ask)
Gtk.main()

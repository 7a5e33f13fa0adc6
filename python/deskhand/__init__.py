"""See and operate desktop applications and web pages through their accessibility tree.

    from deskhand import Desktop, expect

    with Desktop.private() as desktop:
        editor = desktop.launch("mousepad")
        editor.locate("Edit#*").fill("Hello")
        expect(editor.locate("Edit#*")).to_have_text("Hello")

`deskhand.aio` has the same classes for asyncio.
"""

from . import errors, results
from ._blocking.application import Application
from ._blocking.desktop import Desktop
from ._blocking.expectations import expect
from ._blocking.locator import Locator
from ._error import DeskhandError, ExpectationError
from ._values import FlowReport, Rows, Secret

__all__ = [
    "Application",
    "DeskhandError",
    "Desktop",
    "ExpectationError",
    "FlowReport",
    "Locator",
    "Rows",
    "Secret",
    "errors",
    "expect",
    "results",
]

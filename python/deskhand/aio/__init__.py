"""deskhand for asyncio. Cancelling a task cancels its action.

async with Desktop.private() as desktop:
    editor = await desktop.launch("mousepad")
    await editor.locate("Edit#*").fill("Hello")
"""

from .application import Application
from .desktop import Desktop
from .expectations import expect
from .locator import Locator

__all__ = ["Application", "Desktop", "Locator", "expect"]

"""An element that is looked for anew at each use."""

from collections.abc import Mapping
from typing import Any

from .. import _selectors, errors
from .._selectors import Name, extendable
from .._server import Server
from .._values import Place
from ..results import Action
from .verbs import LocatorVerbs


class Locator(LocatorVerbs):
    """An action waits until exactly one element matches, and a person could use it."""

    def __init__(self, server: Server, options: Mapping[str, Any], selector: str, program: str) -> None:
        super().__init__(server, options)
        self.selector = selector
        self._program = program

    def _with(self, selector: str) -> "Locator":
        return Locator(self._server, self._options, selector, self._program)

    def locate(self, selector: str | None = None, *, role: str | None = None, name: Name | None = None) -> "Locator":
        """An element at any depth inside this one."""
        return self._with(" >> ".join(map(extendable, [self.selector, _selectors.step(selector, role, name)])))

    def filter(
        self,
        *,
        name: Name | None = None,
        value: Name | None = None,
        has: str | None = None,
        near: str | None = None,
        row: str | int | None = None,
        column: str | int | None = None,
    ) -> "Locator":
        """Only the matches with this name or value, that hold or stand near this text, or in this row or column."""
        added = _selectors.filters(name=name, value=value, has=has, near=near, row=row, column=column)
        return self._with(extendable(self.selector) + added)

    def nth(self, number: int) -> "Locator":
        """One of the matches, counted from 1."""
        if number < 1:
            raise ValueError("nth counts from 1. For the last match, use `all()[-1]`.")
        return self._with(extendable(self.selector) + _selectors.filters(nth=number))

    def _on_screen(self) -> "Locator":
        """The whole kinds of selector match nothing hidden, and cannot say more."""
        return self if _selectors.is_whole(self.selector) else self._with(f"{self.selector}[!offscreen]")

    @property
    def first(self) -> "Locator":
        """The first of the matches."""
        return self.nth(1)

    async def all(self, *, timeout: int | None = 0) -> "list[Locator]":
        """A locator for each match. By default it does not wait for one."""
        try:
            return [self._with(element.selector) for element in await self.find(timeout=timeout)]
        except errors.ElementNotFoundError:
            return []

    async def count(self) -> int:
        """How many elements match now. To wait for a number, use `expect`."""
        return len(await self.all())

    async def drag_to(
        self, target: "Locator", *, at: Place | None = None, to_at: Place | None = None, timeout: int | None = None
    ) -> Action:
        """Drag it onto another element, which may be in another application."""
        __tracebackhide__ = True
        is_elsewhere = target._options.get("pid") != self._options.get("pid")
        return await self.drag(
            target, at=at, to_at=to_at, to_app=target._program if is_elsewhere else None, timeout=timeout
        )

    def __repr__(self) -> str:
        return f"Locator({self.selector!r})"

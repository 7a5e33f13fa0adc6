"""Arguments and results that are no part of a verb's definition."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol


class Secret:
    """Text such as a password. Once it has been sent, it is masked in results, errors and reports."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._hidden = [text]

    @classmethod
    def from_env(cls, name: str) -> "Secret":
        """The value of an environment variable."""
        if name not in os.environ:
            raise LookupError(f"The secret {name} has no value. Set that environment variable.")
        return cls(os.environ[name])

    def __add__(self, other: "str | Secret") -> "Secret":
        joined = Secret(self._text + (other._text if isinstance(other, Secret) else other))
        joined._hidden = self._hidden + (other._hidden if isinstance(other, Secret) else [])
        return joined

    def __radd__(self, other: str) -> "Secret":
        joined = Secret(other + self._text)
        joined._hidden = self._hidden
        return joined

    def __format__(self, _: str) -> str:
        raise TypeError('A secret would be entered as its mask. Join it with +, as in "PIN " + secret.')

    def __repr__(self) -> str:
        return "Secret(••••••••)"


class HasSelector(Protocol):
    """A locator."""

    @property
    def selector(self) -> str: ...


Text = str | Secret
Selector = str | HasSelector
FilePath = str | os.PathLike[str]
Place = str | tuple[int, int]
"""Pixels from an element's top left corner, or percentages such as "25%,50%"."""
Region = str | tuple[int, int, int, int]
"""X, Y, width and height."""


def milliseconds(timeout: int) -> int:
    if not isinstance(timeout, int) or timeout < 0:
        raise ValueError(f"timeout is a whole number of milliseconds, and not {timeout!r}.")
    return timeout


def joined(value: str | Iterable[int] | None) -> str | None:
    return value if value is None or isinstance(value, str) else ",".join(map(str, value))


def selector_of(value: Selector | None) -> str | None:
    return value if value is None or isinstance(value, str) else value.selector


def environment(variables: Mapping[str, FilePath | Secret] | None) -> list[Text]:
    pairs = (variables or {}).items()
    return [f"{name}=" + (value if isinstance(value, Secret) else os.fspath(value)) for name, value in pairs]


class Rows(list[list[Any]]):
    """The rows of a table or a query, without the header."""

    def __init__(self, columns: list[str], rows: list[list[Any]]) -> None:
        super().__init__(rows)
        self.columns = columns

    def dicts(self) -> list[dict[str, Any]]:
        """Each row by the names of its columns."""
        if len(set(self.columns)) < len(self.columns):
            raise ValueError(f"Two columns have the same name: {self.columns}. Use the rows as lists.")
        return [dict(zip(self.columns, row, strict=True)) for row in self]


@dataclass(frozen=True)
class FlowReport:
    """How a flow went. Of a flow with data, it is the first row that failed, if any did."""

    passed: bool
    html_path: Path
    text: str = field(repr=False)
    """The steps, as `deskhand run` prints them."""
    json: dict[str, Any] = field(repr=False)
    """All of report.json."""

    def __bool__(self) -> bool:
        return self.passed

"""The base of deskhand's exceptions."""

from collections.abc import Mapping
from typing import Any, ClassVar

from .results import Candidate, Repair


class DeskhandError(Exception):
    """A call has failed. `deskhand.errors` has a subclass for each `error_type`."""

    _by_type: ClassVar[dict[str, type["DeskhandError"]]] = {}

    def __init_subclass__(cls, error_type: str = "") -> None:
        cls._by_type[error_type] = cls

    def __init__(self, reply: Mapping[str, Any]) -> None:
        super().__init__(dict(reply))
        self.error_type: str = reply["errorType"]
        self.message: str = reply["errorMessage"]
        self.hint: str | None = reply.get("hint")
        """What to do about it."""
        self.candidates = [Candidate.from_json(it) for it in reply.get("candidates", ())]
        """The elements that may have been meant, each with a selector that picks it alone."""
        self.suggestion = Repair.from_json(reply["suggestion"]) if reply.get("suggestion") else None
        """The likely selector of an element that has been renamed or moved."""
        self.expected: str | None = reply.get("expected")
        self.found: str | None = reply.get("found")
        self.changes: list[str] = reply.get("changes") or []
        """What changed on the screen all the same."""

    @classmethod
    def of(cls, reply: Mapping[str, Any]) -> "DeskhandError":
        """The exception for a reply that is no success."""
        return cls._by_type.get(reply["errorType"], cls)(reply)

    def __str__(self) -> str:
        lines = [self.message]
        if self.found is not None and self.error_type != "element_not_found":
            lines += [f"  expected: {self.expected!r}", f"  found: {self.found!r}"]
        lines += [f"  candidate: {it.selector}" + (f" ({it.note})" if it.note else "") for it in self.candidates]
        return "\n".join(lines + ([f"  hint: {self.hint}"] if self.hint else []))


class ExpectationError(AssertionError):
    """An expectation has not come true in time."""

    def __init__(self, error: DeskhandError) -> None:
        super().__init__(error)
        self.error = error
        """With `expected`, `found`, `hint` and `candidates`."""

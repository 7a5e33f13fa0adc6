# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.
"""Checks that wait until they hold."""

import re
from typing import Any, overload

from .. import errors
from .._error import ExpectationError
from .._selectors import pattern_of
from .._values import Text
from .application import Application
from .locator import Locator

Expected = Text | re.Pattern[str]
UNMET = (errors.ElementNotFoundError, errors.NotAppliedError, errors.NoTextFoundError, errors.WindowNotFoundError)


def _test(key: str, expected: Expected, is_whole: bool, ignore_case: bool, negate: bool) -> dict[str, Any]:
    if isinstance(expected, re.Pattern):
        pattern = re.compile(expected.pattern, expected.flags | re.IGNORECASE) if ignore_case else expected
        return {key: pattern_of(pattern), "regex": True, "negate": negate}
    return {key: expected, "exact": is_whole, "caseSensitive": not ignore_case, "negate": negate}


def _check(subject: Application | Locator, timeout: int | None, **condition: Any) -> None:
    __tracebackhide__ = True
    selector = subject.selector if isinstance(subject, Locator) else None
    try:
        subject._call("assert", {"selector": selector, **condition}, timeout)
    except UNMET as error:
        raise ExpectationError(error) from None


class LocatorExpectations:
    """A text is compared in its letter case. A regular expression may match anywhere in it."""

    def __init__(self, locator: Locator) -> None:
        self._locator = locator

    def to_exist(self, *, timeout: int | None = None) -> None:
        """An element matches, and is not hidden. It may be scrolled away."""
        __tracebackhide__ = True
        _check(self._locator, timeout)

    def not_to_exist(self, *, timeout: int | None = None) -> None:
        """Nothing matches, also among the rows that are out of view."""
        __tracebackhide__ = True
        _check(self._locator, timeout, gone=True)

    def to_be_visible(self, *, timeout: int | None = None) -> None:
        """An element matches, and is on screen."""
        __tracebackhide__ = True
        _check(self._locator._on_screen(), timeout)

    def not_to_be_visible(self, *, timeout: int | None = None) -> None:
        """Nothing that is on screen matches."""
        __tracebackhide__ = True
        _check(self._locator._on_screen(), timeout, gone=True)

    def to_have_count(self, count: int, *, timeout: int | None = None) -> None:
        """Exactly this many elements match."""
        __tracebackhide__ = True
        _check(self._locator, timeout, count=count)

    def to_have_text(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """Its value, or else its name, is this text."""
        __tracebackhide__ = True
        _check(self._locator, timeout, **_test("text", expected, True, ignore_case, False))

    def not_to_have_text(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """It is there, with another text."""
        __tracebackhide__ = True
        _check(self._locator, timeout, **_test("text", expected, True, ignore_case, True))

    def to_contain_text(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """Its value, or else its name, holds this text."""
        __tracebackhide__ = True
        _check(self._locator, timeout, **_test("text", expected, False, ignore_case, False))

    def not_to_contain_text(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """It is there, and no part of its text is this."""
        __tracebackhide__ = True
        _check(self._locator, timeout, **_test("text", expected, False, ignore_case, True))

    def to_be_enabled(self, *, timeout: int | None = None) -> None:
        """It is there, and is enabled."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="enabled")

    def not_to_be_enabled(self, *, timeout: int | None = None) -> None:
        """It is there, and is disabled."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="disabled")

    def to_be_checked(self, *, timeout: int | None = None) -> None:
        """It is there, and is checked."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="checked")

    def not_to_be_checked(self, *, timeout: int | None = None) -> None:
        """It is there, and is unchecked."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="unchecked")

    def to_be_selected(self, *, timeout: int | None = None) -> None:
        """It is there, and is selected."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="selected")

    def not_to_be_selected(self, *, timeout: int | None = None) -> None:
        """It is there, and is unselected."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="unselected")

    def to_be_expanded(self, *, timeout: int | None = None) -> None:
        """It is there, and is expanded."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="expanded")

    def not_to_be_expanded(self, *, timeout: int | None = None) -> None:
        """It is there, and is collapsed."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="collapsed")

    def to_be_focused(self, *, timeout: int | None = None) -> None:
        """It is there, and is focused."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="focused")

    def not_to_be_focused(self, *, timeout: int | None = None) -> None:
        """It is there, and is unfocused."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="unfocused")

    def to_be_editable(self, *, timeout: int | None = None) -> None:
        """It is there, and is editable."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="editable")

    def not_to_be_editable(self, *, timeout: int | None = None) -> None:
        """It is there, and is read-only."""
        __tracebackhide__ = True
        _check(self._locator, timeout, state="readonly")

    to_be_disabled = not_to_be_enabled
    to_be_hidden = not_to_be_visible


class ApplicationExpectations:
    """A text is compared whole, and in its letter case. A regular expression may match anywhere in it."""

    def __init__(self, application: Application) -> None:
        self._application = application

    def to_have_title(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """One of its windows has this title."""
        __tracebackhide__ = True
        _check(self._application, timeout, **_test("title", expected, True, ignore_case, False))

    def not_to_have_title(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """None of its windows has this title."""
        __tracebackhide__ = True
        _check(self._application, timeout, **_test("title", expected, True, ignore_case, True))

    def to_have_url(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """The page has this address."""
        __tracebackhide__ = True
        _check(self._application, timeout, **_test("url", expected, True, ignore_case, False))

    def not_to_have_url(self, expected: Expected, *, ignore_case: bool = False, timeout: int | None = None) -> None:
        """The page has another address."""
        __tracebackhide__ = True
        _check(self._application, timeout, **_test("url", expected, True, ignore_case, True))


@overload
def expect(subject: Locator) -> LocatorExpectations: ...
@overload
def expect(subject: Application) -> ApplicationExpectations: ...
def expect(subject: Locator | Application) -> LocatorExpectations | ApplicationExpectations:
    """Checks that wait, and raise an `AssertionError` when their time is up."""
    if isinstance(subject, Locator):
        return LocatorExpectations(subject)
    if isinstance(subject, Application):
        return ApplicationExpectations(subject)
    raise TypeError(f"expect takes a locator or an application, and not {type(subject).__name__}.")

# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.
"""An exception for each type of error."""

from ._error import DeskhandError


class ElementNotFoundError(DeskhandError, error_type="element_not_found"):
    """The error `element_not_found`."""


class MultipleMatchesError(DeskhandError, error_type="multiple_matches"):
    """The error `multiple_matches`."""


class ElementStaleError(DeskhandError, error_type="element_stale"):
    """The error `element_stale`."""


class ElementDisabledError(DeskhandError, error_type="element_disabled"):
    """The error `element_disabled`."""


class ElementCoveredError(DeskhandError, error_type="element_covered"):
    """The error `element_covered`."""


class WaitTimeoutError(DeskhandError, error_type="timeout"):
    """The error `timeout`."""


class PatternNotSupportedError(DeskhandError, error_type="pattern_not_supported"):
    """The error `pattern_not_supported`."""


class NotAppliedError(DeskhandError, error_type="not_applied"):
    """The error `not_applied`."""


class ScrollExhaustedError(DeskhandError, error_type="scroll_exhausted"):
    """The error `scroll_exhausted`."""


class WindowNotFoundError(DeskhandError, error_type="window_not_found"):
    """The error `window_not_found`."""


class AppUnresponsiveError(DeskhandError, error_type="app_unresponsive"):
    """The error `app_unresponsive`."""


class AppCrashedError(DeskhandError, error_type="app_crashed"):
    """The error `app_crashed`."""


class NoTextFoundError(DeskhandError, error_type="no_text_found"):
    """The error `no_text_found`."""


class NavigationFailedError(DeskhandError, error_type="navigation_failed"):
    """The error `navigation_failed`."""


class PageCrashedError(DeskhandError, error_type="page_crashed"):
    """The error `page_crashed`."""


class InvalidParameterError(DeskhandError, error_type="invalid_parameter"):
    """The error `invalid_parameter`."""


class NotAllowedError(DeskhandError, error_type="not_allowed"):
    """The error `not_allowed`."""


class TargetLockViolationError(DeskhandError, error_type="target_lock_violation"):
    """The error `target_lock_violation`."""


class StoppedError(DeskhandError, error_type="stopped"):
    """The error `stopped`."""


class FocusLostError(DeskhandError, error_type="focus_lost"):
    """The error `focus_lost`."""


class NoDesktopError(DeskhandError, error_type="no_desktop"):
    """The error `no_desktop`."""


class BrowserUnavailableError(DeskhandError, error_type="browser_unavailable"):
    """The error `browser_unavailable`."""


class InputUnavailableError(DeskhandError, error_type="input_unavailable"):
    """The error `input_unavailable`."""


class AccessibilityOffError(DeskhandError, error_type="accessibility_off"):
    """The error `accessibility_off`."""


class ElevatedTargetError(DeskhandError, error_type="elevated_target"):
    """The error `elevated_target`."""


class LanguageNotSupportedError(DeskhandError, error_type="language_not_supported"):
    """The error `language_not_supported`."""


class InternalError(DeskhandError, error_type="internal_error"):
    """The error `internal_error`."""

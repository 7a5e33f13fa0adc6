"""Builds selectors in which a given text is only ever text."""

import json
import re

Name = str | re.Pattern[str]


def is_whole(selector: str) -> bool:
    """Whether it is of a kind that takes no filters and no other steps. Those would become part of its text."""
    return re.match(r"\s*((css|role|text|label|testid)=|(ocr|point|window):|e\d+\s*$)", selector) is not None


def extendable(selector: str) -> str:
    if is_whole(selector):
        raise ValueError(
            f"{selector!r} cannot be chained, filtered or counted into. "
            "Say it all in that selector, or use a role and a name. `all()` gives each match."
        )
    return selector


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def pattern_of(pattern: re.Pattern[str]) -> str:
    """With its flags, as deskhand reads a regular expression."""
    letters = {"m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE, "i": re.IGNORECASE}
    on = "".join(letter for letter, flag in letters.items() if pattern.flags & flag)
    return f"(?{on}{'' if 'i' in on else '-i'}){pattern.pattern}"


def _filter(key: str, wanted: Name | int | None) -> str:
    if isinstance(wanted, re.Pattern):
        # A pattern keeps its backslashes, so its quotes are written as codes.
        source = re.sub(
            r'\\.|"', lambda it: r"\x22" if it[0][-1] == '"' else it[0], pattern_of(wanted), flags=re.DOTALL
        )
        return f'[{key}~="{source}"]'
    if isinstance(wanted, str):
        return f"[{key}={quote(wanted)}]"
    return "" if wanted is None else f"[{key}={wanted:d}]"


def filters(**wanted: Name | int | None) -> str:
    for key, value in wanted.items():
        if not isinstance(value, str | int | None) and (
            key not in ("name", "value") or not isinstance(value, re.Pattern)
        ):
            raise TypeError(f"{key}= takes text, and not {type(value).__name__}.")
    return "".join(_filter(key, value) for key, value in wanted.items())


def step(selector: str | None, role: str | None, name: Name | None) -> str:
    if (selector is None) == (role is None and name is None):
        raise TypeError("Give either a selector, or a role and a name.")
    if selector is not None:
        return selector
    if role is not None and not role.isalpha():
        raise ValueError(f"{role!r} is no role, such as 'Button'.")
    return f"{role or ''}#" + (quote(name) if isinstance(name, str) else "*" + _filter("name", name))

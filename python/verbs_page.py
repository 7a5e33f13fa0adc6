"""Prints docs/verbs.md, from the verbs' definitions, the program's help and the Python client beside this file.

Argument: the deskhand program.
"""

import inspect
import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator

from deskhand import Application, Desktop, Locator
from generate import Schema, sentence, snake

INTRODUCTION = """\
<!-- Written by python/verbs_page.py. Run `cargo xtask schemas` instead of editing it. -->

# Verbs

A verb is one thing that deskhand can do, such as `click`. This page lists the arguments, examples and result of each verb.
The same verb works on the command line, as a step of a [flow](flows.md#steps) or of [MCP's `act`](agents.md), and in [Python](python.md):

```sh
deskhand click "Button#Save" --click-count 2 --app mousepad
```

```json
{ "action": "click", "selector": "Button#Save", "clickCount": 2, "app": "mousepad" }
```

```python
app.locate("Button#Save").click(click_count=2)
```

- [Common options](command-line.md#common-options), such as `--app` and `--timeout`, are not repeated here.
- **Result** names what a verb adds to the [common fields](command-line.md#results-and-exit-status) of `--json`.
- In a flow, `env` is an object. In Python it is a dict.
- A Python locator is itself the element, so its methods do not take that selector.
- `deskhand schema verbs` prints these definitions as JSON.
"""
# `Desktop.close` ends the connection, and is not the verb.
NOT_VERBS = [Desktop.close]
OWNERS = {"desktop": Desktop, "app": Application, "locator": Locator}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 140, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def code(value: object) -> str:
    return f"`{value}`"


def prose(text: str) -> str:
    """A line of help as Markdown, in which `*`, `<` and `[` would be markup."""
    text = re.sub(r" \[default: (.*?)\]", r". The default is \1", sentence(text))
    parts = text.split("`")
    parts[::2] = [re.sub(r"[*<\[]", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def methods_of(verb: Schema) -> dict[str, Callable[..., object]]:
    name = snake(verb["action"])
    found = {f"{owner}.{name}()": getattr(kind, name) for owner, kind in OWNERS.items() if hasattr(kind, name)}
    return {call: method for call, method in found.items() if method not in NOT_VERBS}


def on_command_line(argument: Schema, usage: str) -> str:
    """As the verb's help writes it, such as `--at X,Y` or `SELECTOR`."""
    if argument["option"] is None:
        return str(argument["name"]).upper()
    written = re.search(rf"^ +((?:-\w, )?--{argument['option']}\b(?: \S+)?)(?:  |$)", usage, re.MULTILINE)
    if not written:
        sys.exit(f"The help has no option --{argument['option']}:\n{usage}")
    return re.sub("[<>]", "", written[1])


def argument_rows(verb: Schema, usage: str) -> Iterator[list[str]]:
    names = {it["name"]: on_command_line(it, usage) for it in verb["arguments"]}
    parameters = {name for method in methods_of(verb).values() for name in inspect.signature(method).parameters}

    def others(chosen: list[str]) -> str:
        words = [code(names[name].split()[0]) for name in chosen]
        return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))

    for argument in verb["arguments"]:
        name, schema, default = argument["name"], argument["schema"], argument["default"]
        notes = ["Required."] * argument["required"] + [prose(argument["help"])]
        if "enum" in schema and "|" not in names[name]:
            notes.append(f"One of {', '.join(map(code, schema['enum']))}.")
        # The largest 32-bit number stands for no limit.
        if schema.get("maximum", 2**32 - 1) < 2**32 - 1:
            notes.append(f"From {schema['minimum']} to {schema['maximum']}.")
        if default:
            notes.append(f"The default is {code(default)}.")
        if argument["needs"]:
            notes.append(f"It needs {others(argument['needs'])}.")
        if argument["excludes"]:
            notes.append(f"It cannot be used with {others(argument['excludes'])}.")
        if name in verb["oneOf"][:1]:
            notes.append(f"Give this, or {others(verb['oneOf'][1:])}.")
        # A flow chooses its own files, beside its report.
        in_flow = "" if argument["kind"] == "file" else code(name)
        yield [code(names[name]), in_flow, code(snake(name)) if snake(name) in parameters else "", " ".join(notes)]
        for short in argument["shorthands"]:
            yield [code(f"--{short['name']}"), "", "", f"Short for `--{argument['option']} {short['value']}`."]


def field(name: str, schema: Schema | bool, definitions: dict[str, Schema], objects: dict[str, Schema]) -> str:
    """Names a field of a result. If it holds objects, their definition is added to `objects`."""
    if isinstance(schema, bool):
        return code(name)
    held = schema.get("items", schema)
    title = held.get("anyOf", [held])[0].get("$ref", "").rpartition("/")[2] if isinstance(held, dict) else ""
    if "properties" not in definitions.get(title, {}):
        return code(name)
    objects[title] = definitions[title]
    return f"{code(name)} ({'a list of ' * ('items' in schema)}[{title}](#objects-in-results))"


def fields(schema: Schema, definitions: dict[str, Schema], objects: dict[str, Schema]) -> str:
    listed = ", ".join(field(name, it, definitions, objects) for name, it in schema["properties"].items())
    return f"{listed}. {prose(schema['description'])}" if "description" in schema else f"{listed}."


def result_of(verb: Schema, definitions: dict[str, Schema], objects: dict[str, Schema]) -> str:
    result = verb["result"]
    if "anyOf" in result:
        title = result["anyOf"][0]["$ref"].rpartition("/")[2]
        return f"if it has read something, {fields(definitions[title], definitions, objects)}"
    return fields(result, definitions, objects) if "properties" in result else "only the common fields."


def section(verb: Schema, usage: str, result: str) -> Iterator[str]:
    yield f"## {verb['name']}"
    yield paragraph(f"{prose(verb['about'])} {verb['details']}")
    if verb["examples"]:
        yield "\n".join(["```sh", *(f"deskhand {example}" for example in verb["examples"]), "```"])
    synopsis = next(line for line in usage.splitlines() if line.startswith("Usage:")).split()[2:]
    methods = methods_of(verb)
    returned = inspect.formatannotation(inspect.signature(next(iter(methods.values()))).return_annotation)
    returned = re.sub(r"(\w+\.)+", "", returned)
    facts = [
        f"**Command line:** `deskhand {' '.join(synopsis)}`",
        f'**Flow:** `"action": "{verb["action"]}"`',
        f"**Python:** {' or '.join(map(code, methods))}. It returns {code(returned)}.",
        f"**Result:** {result}",
    ]
    yield "\n".join(paragraph(f"- {fact}", "  ") for fact in facts)
    if verb["arguments"]:
        yield table(["Command line", "Flow", "Python", "Meaning"], list(argument_rows(verb, usage)))


def page(program: str) -> Iterator[str]:
    verbs = json.loads(output_of(program, "schema", "verbs"))["verbs"]
    definitions = {name: it for verb in verbs for name, it in verb["result"].get("$defs", {}).items()}
    groups: dict[str, list[str]] = {}
    for verb in verbs:
        groups.setdefault(verb["section"], []).append(f"[{verb['name']}](#{verb['name']})")
    yield INTRODUCTION.rstrip()
    yield table(["Group", "Verbs"], [[name, ", ".join(links)] for name, links in groups.items()])
    objects: dict[str, Schema] = {}
    for verb in verbs:
        yield from section(verb, output_of(program, verb["name"], "-h"), result_of(verb, definitions, objects))
    rows: dict[str, str] = {}
    # An object's fields may hold further objects.
    while pending := sorted(objects.keys() - rows.keys()):
        rows |= {title: fields(objects[title], definitions, objects) for title in pending}
    yield "## Objects in results"
    yield table(["Object", "Fields"], [[title, rows[title]] for title in sorted(rows)])


if __name__ == "__main__":
    sys.stdout.buffer.write(("\n\n".join(page(sys.argv[1])) + "\n").encode())

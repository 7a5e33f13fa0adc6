"""Writes the parts of the client that follow from the verbs' definitions, and the blocking form of `deskhand.aio`.

Arguments: the deskhand program, ruff, and optionally `--check`, which writes nothing and fails if a file is out of date.
"""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

PACKAGE = Path(__file__).parent / "deskhand"
HEADER = "# Written by python/generate.py. Run `cargo xtask schemas` instead of editing it.\n"
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
# Python's keywords, and a name that the client uses for locators.
RENAMED = {"with": "modifiers", "from": "source", "assert": "assert_", "locate": "locate_by_vision"}
# By an argument's kind: its type, and the function that turns it into JSON.
KINDS = {
    "selector": ("Selector", "selector_of"),
    "offset": ("Place", "joined"),
    "region": ("Region", "joined"),
    "typed": ("Text", ""),
    "content": ("Text", ""),
    "expected": ("Text", ""),
    "path": ("FilePath | Secret", ""),
    "file": ("FilePath", ""),
    "waypoints": ("Sequence[Place]", "list(map(joined, {}))"),
}
ON_THE_DESKTOP = ["windows", "processes", "screenshot", "ocr", "clipboard"]
MAY_BE_PARTIAL = ["find", "text", "table", "sql"]


def snake(name: str) -> str:
    return RENAMED.get(name) or re.sub("[A-Z]", lambda it: f"_{it[0].lower()}", name)


def docstring(text: str, indent: int) -> str:
    text = text.replace("\\", "\\\\").replace('"""', "'''").strip()
    lines = [
        textwrap.fill(line, 112 - indent, subsequent_indent="    " * line.startswith("`")) for line in text.split("\n")
    ]
    body = "\n".join(lines) + ("\n" if len(lines) > 1 or "\n" in lines[0] else "")
    return textwrap.indent(f'"""{body}"""\n', " " * indent)


def sentence(text: str) -> str:
    return " ".join(text.split()).rstrip(".") + "."


class Results:
    """Turns JSON Schemas into dataclasses."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self.definitions = definitions
        self.classes: dict[str, str] = {}

    def read(self, schema: Schema | bool, value: str) -> tuple[str, str]:
        """The type of a schema, and the expression that makes one of the JSON in `value`."""
        if isinstance(schema, bool):
            return "Any", value
        if "$ref" in schema:
            name = schema["$ref"].rsplit("/", 1)[1]
            if "properties" not in self.definitions[name]:
                return self.read(self.definitions[name], value)
            self.define(name, self.definitions[name])
            return name, f"{name}.from_json({value})"
        kinds = schema.get("type")
        choices = schema.get("anyOf") or (
            [{**schema, "type": kind} for kind in kinds] if isinstance(kinds, list) else None
        )
        if choices:
            return self.read(choices[0], value)
        if kinds == "array":
            item, made = self.read(schema["items"], "it")
            return f"list[{item}]", value if made == "it" else f"[{made} for it in {value}]"
        return SCALARS[kinds or "string"], value

    def define(self, name: str, schema: Schema) -> None:
        fields, values = "", []
        for key, member in schema["properties"].items():
            kind, made = self.read(member, f'json["{key}"]')
            is_nullable = "anyOf" in member or isinstance(member.get("type"), list)
            empty = (
                "[]" if kind.startswith("list") else None if is_nullable else {"str": '""', "bool": "False"}.get(kind)
            )
            if is_nullable or (key not in schema.get("required", ()) and "default" not in member):
                kind += "" if empty else " | None"
                made = f'{made} if json.get("{key}") is not None else {empty}'
            fields += f"    {snake(key)}: {kind}\n"
            fields += docstring(sentence(member["description"]), 4) if "description" in member else ""
            values.append(f"{snake(key)}={made},")
        about = docstring(sentence(schema["description"]), 4) + "\n" if "description" in schema else ""
        self.classes[name] = (
            f"@dataclass(frozen=True)\nclass {name}:\n{about}{fields}\n    @classmethod\n"
            f'    def from_json(cls, json: Mapping[str, Any]) -> "{name}":\n        return cls({"".join(values)})\n'
        )

    def of_verb(self, verb: Schema) -> tuple[str, str]:
        """The type that a verb's method gives, and the statements that make it of `reply`."""
        result, action = verb["result"], verb["action"]
        is_optional = "anyOf" in result
        name = result["anyOf"][0]["$ref"].rsplit("/", 1)[1] if is_optional else result["title"]
        schema: Schema = self.definitions.get(name) or result
        members = schema.get("properties", {})
        if name == "Picture":
            return (
                "bytes",
                'return base64.b64decode(reply["png"]) if output is None else Path(reply["path"]).read_bytes()',
            )
        if name == "Rows":
            return "Rows", 'return Rows(reply["columns"], reply["rows"])'
        if not members or action in ("wait", "assert"):
            return "results.Action", "return results.Action.from_json(reply)"
        if len(members) > 1 and name != "ElementText":
            self.define(name, schema)
            return f"results.{name}", f"return results.{name}.from_json(reply)"
        key = "runs" if action == "text_runs" else next(iter(members))
        is_optional |= key not in schema["required"]
        kind, made = self.read(members[key], f'reply["{key}"]')
        if is_optional:
            is_list = kind.startswith("list")
            kind += " | None" * (not is_list)
            made = made.replace(f'reply["{key}"]', f'reply.get("{key}"{", []" * is_list})')
        kind, made = (re.sub(rf"\b({'|'.join(self.classes)})\b", r"results.\1", it) for it in (kind, made))
        return kind, f"result: {kind} = {made}\nreturn result"


def method(verb: Schema, results: Results, bound: dict[str, str]) -> str:
    """`bound` gives the arguments that the method does not take, each with its expression."""
    ordered: list[str] = []
    named: list[str] = []
    params, notes = dict(bound), []
    for argument in (it for it in verb["arguments"] if it["name"] not in bound):
        name, schema = snake(argument["name"]), argument["schema"]
        kind, convert = KINDS.get(argument["kind"], (None, ""))
        kind = kind or (f"Literal{schema['enum']}" if "enum" in schema else SCALARS.get(schema["type"], "str"))
        params[argument["name"]] = (
            convert.format(name) if "{}" in convert else f"{convert}({name})" if convert else name
        )
        notes.append(f"`{name}`: {sentence(argument['help'])}")
        if argument["option"] is None and schema["type"] == "array":
            ordered.append(f"*{name}: {kind}")
        elif argument["required"] and argument["kind"] != "file":
            ordered.append(f"{name}: {kind}")
        else:
            default = () if argument["default"] == [] else argument["default"]
            parameter = f"{name}: {kind}{' | None' * (default is None)} = {default!r}"
            (ordered if argument["option"] is None or argument["kind"] == "file" else named).append(parameter)
    may_be_partial = verb["name"] in MAY_BE_PARTIAL
    named += ["allow_partial: bool = False"] * may_be_partial + ["timeout: int | None = None"]
    star = [] if ordered and ordered[-1].startswith("*") else ["*"]
    kind, result = results.of_verb(verb)
    about = "\n\n".join(filter(None, [sentence(verb["about"]), verb["details"], "\n".join(notes)]))
    about = re.sub("^Print", "Read", about).replace(" as CSV", "").replace(", and print CSV", "")
    about = about.replace(" {{secret:NAME}} stands for that environment variable.", "")
    sent = ", ".join(f'"{key}": {value}' for key, value in params.items())
    call = f'reply = await self._call("{verb["name"]}", {{{sent}}}, timeout{", not allow_partial" * may_be_partial})'
    body = textwrap.indent(f"__tracebackhide__ = True\n{call}\n{result}\n", " " * 8)
    signature = ", ".join(["self", *ordered, *star, *named])
    return f"    async def {snake(verb['action'])}({signature}) -> {kind}:\n{docstring(about, 8)}{body}"


def verbs_module(verbs: list[Schema], results: Results) -> str:
    classes: dict[str, list[str]] = {"Desktop": [], "Application": [], "Locator": []}
    for verb in verbs:
        forms: list[tuple[Schema, dict[str, str]]] = [(verb, {})]
        if verb["name"] == "text":
            runs = {**verb, "action": "text_runs", "about": "Read an element's text in runs, each with its format"}
            forms = [(verb, {"format": "False"}), (runs, {"format": "True"})]
        element = next((it["name"] for it in verb["arguments"] if it["kind"] == "selector"), None)
        for form, bound in forms:
            if verb["name"] in ON_THE_DESKTOP:
                classes["Desktop"].append(method(form, results, {element: "None"} if element else {}))
            if verb["takesTarget"]:
                classes["Application"].append(method(form, results, bound))
            if element:
                classes["Locator"].append(method(form, results, {**bound, element: "self.selector"}))
    classes["Locator"].insert(0, "    selector: str\n")
    imports = """\"\"\"A method for each verb.\"\"\"

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from .. import results
from .._values import FilePath, Place, Region, Rows, Secret, Selector, Text, joined, selector_of
from .handle import Handle
"""
    return imports + "".join(
        f"\n\nclass {name}Verbs(Handle):\n" + "\n".join(methods) for name, methods in classes.items()
    )


def errors_module(error_types: list[str]) -> str:
    text = '"""An exception for each type of error."""\n\nfrom ._error import DeskhandError\n'
    for name in error_types:
        # TimeoutError is a built-in.
        title = "Wait" * (name == "timeout") + name.removesuffix("_error").title().replace("_", "")
        text += f'\n\nclass {title}Error(DeskhandError, error_type="{name}"):\n    """The error `{name}`."""\n'
    return text


def blocking(source: str) -> str:
    for pattern, replacement in [
        (r"\b(async|await) |_async\b", ""),
        (r"__a(enter|exit)__", r"__\1__"),
        ("AsyncIterator", "Iterator"),
    ]:
        source = re.sub(pattern, replacement, source)
    return source


def generate(program: str) -> dict[Path, str]:
    schema = json.loads(subprocess.run([program, "schema", "verbs"], check=True, stdout=subprocess.PIPE).stdout)
    outcome = schema["outcome"]
    results = Results(
        {
            name: it
            for root in [outcome, *(verb["result"] for verb in schema["verbs"])]
            for name, it in root.get("$defs", {}).items()
        }
    )
    kept = {key: it for key, it in outcome["properties"].items() if key not in ("success", "diagnostics", "partial")}
    results.define("Action", {"description": "What a call did", "properties": kept})
    for name in ("Candidate", "Repair"):
        results.define(name, results.definitions[name])
    written = {path: path.read_text("utf-8") for path in sorted(PACKAGE.glob("aio/*.py")) if path.name != "__init__.py"}
    files = {PACKAGE / "aio/verbs.py": verbs_module(schema["verbs"], results)}
    files |= {PACKAGE / "_blocking" / path.name: blocking(text) for path, text in (written | files).items()}
    imports = "from collections.abc import Mapping\nfrom dataclasses import dataclass\nfrom typing import Any\n\n\n"
    return files | {
        PACKAGE / "_blocking/__init__.py": '"""The blocking form of `deskhand.aio`."""\n',
        PACKAGE / "results.py": '"""What calls give."""\n\n' + imports + "\n\n".join(results.classes.values()),
        PACKAGE / "errors.py": errors_module(results.definitions["ErrorType"]["enum"]),
    }


def main(program: str, ruff: str, *options: str) -> None:
    for path, text in generate(program).items():
        for tidy in (["check", "--quiet", "--fix-only", "--select", "I"], ["format"]):
            command = [ruff, *tidy, "--stdin-filename", str(path)]
            text = subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
        if "--check" not in options:
            path.parent.mkdir(exist_ok=True)
            path.write_text(HEADER + text, "utf-8", newline="\n")
        elif not path.is_file() or path.read_text("utf-8") != HEADER + text:
            sys.exit(f"{path} is out of date. Run `cargo xtask schemas`.")


if __name__ == "__main__":
    main(*sys.argv[1:])

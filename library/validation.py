"""Checks arguments against a skill's schema, fills in defaults and makes paths absolute."""

import copy
import functools
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillway.library.iri_grammar import defer_iri_grammar
from skillway.library.results import CallRefused, Stored, loaded
from skillway.library.spec import Skill

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError

_SHALLOW_KEYWORDS = {"type", "description", "default", "advanced"}
_PATH_FORMATS = ("path", "file-path", "directory-path")
_COMBINERS = ("anyOf", "oneOf", "allOf")


@dataclass(frozen=True)
class Checked:
    arguments: dict[str, Any]
    paths: list[str]
    dropped: list[str]

    @property
    def note(self) -> str:
        return f"Ignored unknown arguments: {', '.join(self.dropped)}." if self.dropped else ""


def check_arguments(skill: Skill, given: Mapping[str, Any], workspace: Path) -> Checked:
    """Raises CallRefused, naming every argument that is wrong."""
    fields = skill.fields
    keeps_unknown = bool(skill.parameters.get("additionalProperties"))
    dropped = [name for name in given if name not in fields and not keeps_unknown]
    arguments = {
        name: _open_as_needed(value, fields.get(name, {}))
        for name, value in given.items()
        # Models often send null for an argument that they mean to leave out.
        if name not in dropped and (value is not None or name in skill.required)
    }
    visible = {name: _stand_in(value) for name, value in arguments.items()}
    if errors := _faults(skill, visible):
        causes = "; ".join(_describe(error) for error in errors[:5])
        unknown = f" Unknown arguments: {', '.join(dropped)}." if dropped else ""
        raise CallRefused("invalid_arguments", f"Wrong arguments for {skill.name}: {causes}.{unknown}", _usage(skill))
    paths: list[str] = []

    def absolute(path: str) -> str:
        if not path.strip() or "\0" in path:
            raise CallRefused("invalid_arguments", f"{path!r} is not a file name.", _usage(skill))
        paths.append(absolute_path(path, workspace))
        return paths[-1]

    for name, schema in fields.items():
        if name not in arguments and "default" in schema:
            arguments[name] = copy.deepcopy(schema["default"])
        if name in arguments:
            arguments[name] = _map_paths(arguments[name], schema, absolute, skill.parameters)
    return Checked(arguments, paths, dropped)


def validator_of(skill: Skill) -> "Draft202012Validator":
    """Raises CallRefused where the skill's own schema is invalid."""
    return _validator(json.dumps({**skill.parameters, "required": skill.required}))


def absolute_path(path: str | os.PathLike[str], workspace: Path) -> str:
    return os.path.normpath(workspace / os.path.expanduser(path))  # noqa: PTH111 - Path's raises on "~$book.xlsx"


def alternatives(schema: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return [schema, *(option for option in options if isinstance(option, dict))]


def types_of(schema: Mapping[str, Any]) -> list[str]:
    declared = [option.get("type", []) for option in alternatives(schema)]
    return [name for names in declared for name in ([names] if isinstance(names, str) else names)]


def is_path(schema: Mapping[str, Any]) -> bool:
    return any(option.get("format") in _PATH_FORMATS for option in alternatives(schema))


def item_schema(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    return next((option["items"] for option in alternatives(schema) if isinstance(option.get("items"), dict)), {})


def from_text(schema: Mapping[str, Any], text: str) -> Any:
    """The value that a person means by typing `text` for this field. What fits no type is left for validation."""
    types = types_of(schema)
    if "string" in types or text in schema.get("enum", ()):
        return text
    try:
        value = json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        value = text
    if "array" in types and not isinstance(value, list) and not text.startswith("ref:"):
        return [from_text(item_schema(schema), text)]
    return value


def _map_paths(value: Any, schema: Any, change: Callable[[str], str], whole: Mapping[str, Any]) -> Any:
    """Changes each text that any part of the schema marks as a path, however deep it lies."""
    if not (schema and isinstance(schema, dict)):
        return value
    for part in (_referred_to(schema, whole), *(part for key in _COMBINERS for part in schema.get(key, ()))):
        value = _map_paths(value, part, change, whole)
    marked = schema.get("format") in _PATH_FORMATS
    if isinstance(value, dict):
        named, others = schema.get("properties", {}), schema.get("additionalProperties")
        return {key: _map_paths(item, named.get(key, others), change, whole) for key, item in value.items()}
    if isinstance(value, list):
        others = {"format": "path"} if marked else schema.get("items")
        schemas = chain(schema.get("prefixItems", ()), repeat(others))
        return [_map_paths(item, inner, change, whole) for item, inner in zip(value, schemas, strict=False)]
    return change(value) if marked and isinstance(value, str) else value


def _referred_to(schema: Mapping[str, Any], whole: Mapping[str, Any]) -> Any:
    start, *keys = schema.get("$ref", "").split("/")
    found: Any = whole if start == "#" else None
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def _faults(skill: Skill, arguments: dict[str, Any]) -> list["ValidationError"]:
    from referencing.exceptions import Unresolvable

    try:
        return list(validator_of(skill).iter_errors(arguments))
    except Unresolvable as error:
        raise _invalid_schema(f"has a `$ref` that leads nowhere: {error.ref}") from None


def _invalid_schema(cause: str) -> CallRefused:
    return CallRefused("invalid_schema", f"The skill's own schema {cause}.", "Correct `input` in its SKILL.md.")


def _open_as_needed(value: Any, schema: Mapping[str, Any]) -> Any:
    return value if schema.keys() <= _SHALLOW_KEYWORDS else loaded(value)


def _stand_in(value: Any) -> Any:
    """An empty value of the same type, which is all that a shallow schema looks at."""
    if not isinstance(value, Stored):
        return value
    empty: dict[bytes, Any] = {b"[": [], b"{": {}, b'"': ""}
    first = value.read()[:1]
    return empty[first] if first in empty else loaded(value)


@functools.lru_cache(maxsize=256)
def _validator(schema_json: str) -> "Draft202012Validator":
    defer_iri_grammar()
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError
    from referencing import Registry

    schema = json.loads(schema_json)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise _invalid_schema(f"is invalid at {'.'.join(map(str, error.path))}: {error.message}") from None
    formats = FormatChecker(["email"])
    formats.checks("date", ValueError)(lambda value: not isinstance(value, str) or bool(date.fromisoformat(value)))
    formats.checks("date-time", ValueError)(
        lambda value: not isinstance(value, str) or bool(datetime.fromisoformat(value))
    )
    # An empty registry: a remote $ref is never fetched.
    return Draft202012Validator(schema, format_checker=formats, registry=Registry())


def _describe(error: "ValidationError") -> str:
    where = ".".join(map(str, error.absolute_path))
    message = error.message if len(error.message) < 200 else f"{error.message[:80]} … {error.message[-100:]}"
    spelling = {"date": " (YYYY-MM-DD)", "date-time": " (YYYY-MM-DD HH:mm)"}
    hint = spelling.get(str(error.validator_value), "") if error.validator == "format" else ""
    return f"{where}: {message}{hint}" if where else message


def _usage(skill: Skill) -> str:
    described = [
        f"{name} ({'/'.join(types_of(schema)) or 'any'}{', required' if name in skill.required else ''})"
        for name, schema in skill.fields.items()
    ]
    return f"It takes: {', '.join(described)}." if described else "It takes no arguments."

"""Turns a Python function into a skill's schema and `run` hook."""

import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from typing import Any

from skillway.library.context import Context


def run_hook(function: Callable[..., Any], *, typed: bool) -> Callable[[dict[str, Any], Context], Any]:
    """With `typed`, valid JSON arguments arrive as what the hints name: a Path, a date, a model."""
    names = inspect.signature(function).parameters
    adapters = _adapters(function) if typed else {}

    def run(arguments: dict[str, Any], context: Context) -> Any:
        extra = {"context": context} if _wants_context(function) else {}
        if next(iter(names), None) == "input_data":
            return function(arguments, **extra)
        values = {
            name: adapters[name].validate_python(value) if name in adapters and value is not None else value
            for name, value in arguments.items()
        }
        return function(**values, **extra)

    functools.update_wrapper(run, function)
    # The runner must see this signature, and the fingerprint the wrapped code.
    run.__signature__ = inspect.signature(run, follow_wrapped=False)  # type: ignore[attr-defined]
    return run


def schema_from_hints(function: Callable[..., Any]) -> dict[str, Any]:
    from pydantic import Field, PydanticUserError, create_model

    parameters = inspect.signature(function).parameters
    if next(iter(parameters), None) == "input_data":
        return {"type": "object", "properties": {}, "additionalProperties": True}
    # Numbered fields under an alias, because an argument may be called `json`, `copy` or `schema`.
    fields: dict[str, Any] = {
        f"field_{number}": (
            typing.Annotated[hint, Field(alias=name)],
            ... if parameters[name].default is inspect.Parameter.empty else parameters[name].default,
        )
        for number, (name, hint) in enumerate(_hints(function).items())
    }
    try:
        schema: dict[str, Any] = create_model("Arguments", **fields).model_json_schema()
    except PydanticUserError as error:
        cause = error.message.split(". ")[0]
        raise TypeError(f"The hints of {function!r} give no JSON Schema: {cause}. Pass parameters={{...}}.") from None
    for described in (schema, *schema["properties"].values()):
        described.pop("title", None)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        schema["additionalProperties"] = True
    return schema


def object_schema(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Takes a whole JSON Schema, or fields as in SKILL.md."""
    if parameters.get("type") == "object" or isinstance(parameters.get("properties"), dict):
        return {"type": "object", **parameters, "properties": _field_schemas(parameters.get("properties") or {})}
    required = [name for name, schema in parameters.items() if isinstance(schema, dict) and "default" not in schema]
    return {"type": "object", "properties": _field_schemas(parameters), "required": required}


def _field_schemas(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Always mappings, also for prose and for JSON Schema's bare `true`."""
    return {
        name: field if isinstance(field, dict) else {"description": field} if isinstance(field, str) else {}
        for name, field in fields.items()
    }


def _wants_context(function: Callable[..., Any]) -> bool:
    parameter = inspect.signature(function).parameters.get("context")
    return parameter is not None and parameter.annotation in (inspect.Parameter.empty, Context, "Context")


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    return {
        name: Any if parameter.annotation is inspect.Parameter.empty else parameter.annotation
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        and name != "input_data"
        and not (name == "context" and _wants_context(function))
    }


def _adapters(function: Callable[..., Any]) -> dict[str, Any]:
    from pydantic import TypeAdapter

    return {name: TypeAdapter(hint) for name, hint in _hints(function).items()}

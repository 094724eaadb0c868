"""The one result shape, and large values that travel unparsed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

import orjson

_RESULT_KEYS = {"status", "data", "message", "error", "suggestion"}


class Fault(TypedDict):
    code: str
    message: str


class Result(TypedDict):
    status: Literal["success", "error"]
    data: Any
    message: str
    error: Fault | None
    suggestion: str | None


def success(data: Any = None, message: str = "") -> Result:
    data = {} if data is None else data
    return {"status": "success", "data": data, "message": message, "error": None, "suggestion": None}


def failure(code: str, message: str, suggestion: str | None = None, data: Any = None) -> Result:
    error: Fault = {"code": code, "message": message}
    return {"status": "error", "data": data or {}, "message": message, "error": error, "suggestion": suggestion}


def error_code(result: Result) -> str | None:
    return result["error"]["code"] if result["error"] else None


class CallRefused(Exception):
    """A call cannot go ahead. Its caller gets `result`."""

    def __init__(self, code: str, message: str, suggestion: str | None = None) -> None:
        super().__init__(f"{message} {suggestion or ''}".strip())
        self.result = failure(code, message, suggestion)


def as_result(returned: Any) -> Result:
    """Bring whatever a skill returned into the one shape."""
    if not isinstance(returned, Mapping):
        return success({} if returned is None else {"result": returned})
    status, error = returned.get("status"), returned.get("error")
    # An order's {"status": "shipped"} is data, not a result.
    if status not in ("success", "error") and not (returned.keys() <= _RESULT_KEYS and (error or "data" in returned)):
        return success(dict(returned))
    data = returned.get("data", {key: value for key, value in returned.items() if key not in _RESULT_KEYS})
    message = str(returned.get("message") or "")
    suggestion = str(returned.get("suggestion") or "") or None
    if status == "success" or (status is None and not error):
        return {**success(data, message), "suggestion": suggestion}
    detail = error if isinstance(error, Mapping) else {"message": error}
    cause = str(detail.get("message") or message or "The skill failed and gave no reason.")
    result = failure(str(detail.get("code") or "skill_error"), cause, suggestion, data)
    return {**result, "message": message or cause}


@dataclass
class Outcome:
    """What came of one hook. For `run`, `parts` holds the by-reference fields as JSON."""

    result: Result
    parts: dict[str, bytes] = field(default_factory=dict)
    stack: str | None = None


class Stored:
    """A value in the store. It is parsed only where something must look inside it."""

    # Not a dataclass, which orjson would write out field by field.
    def __init__(self, reference: str, read: Callable[[], bytes]) -> None:
        self.reference, self.read = reference, read


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_leaves(item, change) for item in value]
    return change(value)


def loaded(value: Any) -> Any:
    return map_leaves(value, lambda leaf: orjson.loads(leaf.read()) if isinstance(leaf, Stored) else leaf)


def by_name(value: Any) -> Any:
    return map_leaves(value, lambda leaf: leaf.reference if isinstance(leaf, Stored) else leaf)


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS)


def _plain(value: Any) -> Any:
    if isinstance(value, Stored):
        return orjson.Fragment(value.read())
    if hasattr(value, "__fspath__"):
        return value.__fspath__()
    # orjson's own option for this would import NumPy at the first path.
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    raise TypeError

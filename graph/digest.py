"""The bounded form in which a result reaches the model: first items, a total and a reference."""

import itertools
from typing import Any

import orjson

from skillway.graph.references import is_reference, reference
from skillway.library.spec import Skill
from skillway.store.calls import Call

MAX_CHARACTERS = 2400
_MESSAGE_CHARACTERS = 800
# Items of a list, characters of a text and fields of an object: the most generous that fits is used.
_BUDGETS = ((16, 1200, 40), (10, 300, 30), (5, 160, 20), (3, 80, 14), (1, 60, 10), (0, 40, 6))
_RECORDS_LISTED = 100


def digest(call: Call, skill: Skill | None = None, *, in_passing: bool = False) -> dict[str, Any]:
    """`in_passing`: the rows are on their way to another skill, so one is enough to show their shape."""
    result, data = call.result, call.result["data"]
    message = _without_listing(result["message"], data) if skill and skill.answers else result["message"]
    said = {"status": result["status"], "message": message, "suggestion": result["suggestion"]}
    shown = {key: _cut(text, _MESSAGE_CHARACTERS) for key, text in said.items() if text}
    if not data:
        return shown
    wholes = samples(call, skill)
    for items, characters, fields in _BUDGETS:
        short = _shorten(data, reference(call.id), items, characters, fields)
        for key, whole in wholes.items():
            most = min(items, 1) if in_passing else items
            # A sample must not be offered as the whole.
            if key in short and len(data[key]) > most:
                first = short[key]["first"] if isinstance(short[key], dict) else short[key]
                short[key] = {"first": first[:most], "all": whole}
        if len(orjson.dumps(short).decode()) <= MAX_CHARACTERS:
            shown["data"] = short
            break
    return {**shown, "ref": reference(call.id)}


def samples(call: Call, skill: Skill | None) -> dict[str, str]:
    """The lists that hold only the first items of a stored field, each with that field's reference."""
    if not isinstance(data := call.result["data"], dict):
        return {}
    named = skill.samples if skill else {}
    wholes = {key: data.get(named.get(key, f"all_{key}")) for key, value in data.items() if isinstance(value, list)}
    return {key: str(whole) for key, whole in wholes.items() if is_reference(whole)}


def _without_listing(message: str, data: Any) -> str:
    """Without the lines that spell out the records in `data`, or their header."""
    lists = [value for value in data.values() if isinstance(value, list)] if isinstance(data, dict) else []
    records = [item for items in lists for item in items[:_RECORDS_LISTED] if isinstance(item, dict)]
    rows = [[str(cell) for cell in cells if cell] for record in records for cells in (record, record.values())]
    first, *rest = message.split("\n")

    def is_listing(line: str) -> bool:
        return any(sum(cell in line for cell in row) > max(len(row) / 2, 2) for row in rows)

    return "\n".join([first, *itertools.filterfalse(is_listing, rest)])


def _shorten(value: Any, place: str, items: int, characters: int, fields: int) -> Any:
    def inner(key: object, item: Any) -> Any:
        return _shorten(item, f"{place}.{key}", items, characters, fields)

    if isinstance(value, dict):
        kept = {key: inner(key, item) for key, item in itertools.islice(value.items(), fields)}
        return kept if len(value) <= fields else {"first": kept, "total": len(value), "all": place}
    if isinstance(value, list):
        first = [inner(number, item) for number, item in enumerate(value[:items])]
        return first if len(value) <= items else {"first": first, "total": len(value), "all": place}
    if isinstance(value, str) and len(value) > characters and not is_reference(value):
        # Only a field of the result itself is likely to be passed on whole.
        return f"{value[:characters]}… (all: {place})" if place.count(".") <= 1 else _cut(value, characters)
    return value


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters] + "…"

"""Long columns as compact JSON, to pass between a workflow's steps.

As a plain list, each cell of a column becomes an object of its own in every step that reads it.
"""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Any

from skillway.skills.common.sheets.cells import mostly_distinct

# The list itself; {"value", "times"}; {"values": each once, "codes": their places, two bytes each, as base64};
# or {"joined": the texts in a few long strings}.
Packed = list[Any] | dict[str, Any]

SHORTEST = 2_000
_BREAK = "\0"


def pack(column: list[Any]) -> Packed:
    if len(column) < SHORTEST:
        return column
    if not mostly_distinct(column) and len(values := set(column)) <= 2**16:
        place = {value: code for code, value in enumerate(values)}
        if len(place) == 1:
            return {"value": column[0], "times": len(column)}
        codes = array("H", itemgetter(*column)(place))
        return {"values": list(place), "codes": b64encode(codes).decode()}
    with suppress(TypeError):  # not all text
        joined = [_BREAK.join(column[at : at + SHORTEST]) for at in range(0, len(column), SHORTEST)]
        if sum(texts.count(_BREAK) + 1 for texts in joined) == len(column):
            return {"joined": joined}
    return column


def unpack(packed: Packed) -> list[Any]:
    if isinstance(packed, list):
        return packed
    if "joined" in packed:
        return list(chain.from_iterable(texts.split(_BREAK) for texts in packed["joined"]))
    if "times" in packed:
        return [packed["value"]] * int(packed["times"])
    values = packed["values"]
    return [values[code] for code in array("H", b64decode(packed["codes"]))]


def map_table(change: Callable[[Any], Packed], table: Mapping[str, Any]) -> Any:
    """`pack` or `unpack` for each of a table's named columns."""
    return {name: change(column) for name, column in table.items()}


def map_book(change: Callable[[Any], Packed], book: Mapping[str, Any]) -> Any:
    """`pack` or `unpack` for each column of a `Book`."""
    return {**book, "sheets": [{**sheet, "columns": list(map(change, sheet["columns"]))} for sheet in book["sheets"]]}

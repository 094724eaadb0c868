"""Long columns in a compact form that is plain JSON, to be read into and to pass between a workflow's steps.

In a plain list from a reader or from JSON, each cell is an object of its own. Once unpacked, a repeated value is one.
"""

from array import array
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, TypedDict

from skillway.skills.common.sheets.cells import Book, BookOf, Sheet

# Few enough to stay in the processor's cache.
BATCH_ROWS = 1_000
_MAX_VALUES = 20_000
_BREAK = "\0"


class Coded(TypedDict):
    values: list[Any]  # each once
    codes: str  # each row's place in `values`, in two bytes, as base64
    rest: list[str | list[Any]]  # the rows past too many values, in batches; one of text is joined by _BREAK


# A short column stays a list.
Packed = Coded | list[Any]


class Packer:
    """Takes a column in batches of at most BATCH_ROWS."""

    def __init__(self, blanks: int = 0) -> None:
        self._code: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._codes = array("H", [self._code[""]] * blanks if blanks else [])
        self._rest: list[str | list[Any]] = []

    def add(self, cells: Sequence[Any]) -> None:
        if len(self._code) > _MAX_VALUES:
            self._rest.append(_joined(cells))
        elif cells[0] is cells[-1] and cells.count(cells[0]) == len(cells):
            self._codes += array("H", [self._code[cells[0]]]) * len(cells)
        else:
            self._codes.fromlist(list(map(self._code.__getitem__, cells)))

    def packed(self) -> Packed:
        coded = Coded(values=list(self._code), codes=b64encode(self._codes).decode(), rest=self._rest)
        return coded if len(self._codes) > BATCH_ROWS else unpack(coded)


def _joined(cells: Sequence[Any]) -> str | list[Any]:
    with suppress(TypeError):  # not all text
        if (joined := _BREAK.join(cells)).count(_BREAK) == len(cells) - 1:
            return joined
    return list(cells)


def pack(column: list[Any]) -> Packed:
    packer = Packer()
    for start in range(0, len(column), BATCH_ROWS):
        packer.add(column[start : start + BATCH_ROWS])
    return packer.packed()


def is_coded(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == Coded.__required_keys__


def unpack(packed: Packed) -> list[Any]:
    if isinstance(packed, list):
        return packed
    values, codes = packed["values"], array("H", b64decode(packed["codes"]))
    column = values * len(codes) if len(values) == 1 else [values[code] for code in codes]
    for batch in packed["rest"]:
        column += batch.split(_BREAK) if isinstance(batch, str) else batch
    return column


def map_table(change: Callable[[Any], Packed], table: Mapping[str, Any]) -> Any:
    """`pack` or `unpack` for each of a table's named columns."""
    return {name: change(column) for name, column in table.items()}


def unpack_book(book: BookOf[Packed]) -> Book:
    sheets: list[Sheet] = [{**sheet, "columns": list(map(unpack, sheet["columns"]))} for sheet in book["sheets"]]
    return {**book, "sheets": sheets}

"""The cells of a file as plain JSON, and small tools for working on them by column."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from itertools import compress, count
from typing import Generic, TypedDict, TypeVar, cast

# A blank is "". Dates and times are ISO text. Every cell of a csv file is text.
Cell = str | float
Progress = Callable[[int, int], None]

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

TOTAL = re.compile(
    r"(?:(?:本|全|每|当)?[周月日天]度?|工时|总)?\s*(?:合\s*计|小\s*计|总\s*计|共\s*计|累计|总和|总工时|总时长)(?:工时|时长)?"
    r"|(?:(?:grand|sub|week|weekly|day|daily|month|monthly|overall)[ -]?)?"
    r"totals?(?: hours| hrs| time)?|sum|summe|gesamt",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|_x000D_|[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]")


class SheetOf(TypedDict, Generic[V]):
    name: str  # "" in a csv file
    columns: list[V]  # from A1, all of one length
    merges: list[list[int]]  # [top, left, bottom, right], from 0, ends included
    widths: list[int]  # fields on each row of a csv file whose rows differ in length; else empty


class BookOf(TypedDict, Generic[V]):
    path: str
    separator: str  # "" in a workbook
    date1904: bool
    sheets: list[SheetOf[V]]


Sheet = SheetOf[list[Cell]]
Book = BookOf[list[Cell]]


def text_of(cell: Cell) -> str:
    """The cell as a person sees it, trimmed."""
    if isinstance(cell, str):
        return (cell if cell.isprintable() else _CONTROL.sub("", cell)).strip()
    return f"{cell:.15g}"


def mostly_distinct(values: Sequence[Hashable]) -> bool:
    """Judged by the first rows. Such a column gains nothing from a table of its values, which is slow to build."""
    first = values[:20_000]
    return len(set(first)) > 0.95 * len(first)


def to_search(values: Sequence[K]) -> Iterable[K]:
    """Each value of a column at least once, and seldom twice."""
    return values if mostly_distinct(values) else set(values)


def each(function: Callable[[K], V], values: Sequence[K]) -> list[V]:
    """`function` over a column, called once for a value that repeats."""
    if mostly_distinct(values):
        return list(map(function, values))
    results = {value: function(value) for value in set(values)}
    if all(type(result) is type(value) and result == value for value, result in results.items()):
        return cast(list[V], list(values))
    return list(map(results.__getitem__, values))


def kept(values: list[V], keep: Sequence[object]) -> list[V]:
    """The values where `keep` is true: the very same list, if that is everywhere."""
    return values if all(keep) else list(compress(values, keep))


def records_of(columns: Mapping[str, Sequence[V]]) -> list[dict[str, V]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def height(sheet: Sheet) -> int:
    return len(sheet["columns"][0]) if sheet["columns"] else 0


def row_texts(sheet: Sheet, row: int) -> list[str]:
    return [text_of(column[row]) for column in sheet["columns"]]


def filled_rows(sheet: Sheet) -> int:
    return sum(row.count("") < len(row) for row in zip(*sheet["columns"], strict=True))


def places(flags: Iterable[object]) -> list[int]:
    """Where they are true."""
    return list(compress(count(), flags))


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


@cache
def column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1

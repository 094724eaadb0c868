"""One clean table from a sheet: a header and the records below it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.book import read_book
from skillway.skills.common.sheets.cells import (
    TOTAL,
    Book,
    Cell,
    Progress,
    Sheet,
    column_letter,
    each,
    filled_rows,
    height,
    row_texts,
    text_of,
)
from skillway.skills.common.sheets.memory import collector_paused

_UNIT = re.compile(
    r"[(\[（].{1,15}[)\]）]|[-–—%‰$€£¥]|(?:[kcmµ]?[gmls]|t|lbs?|oz|ft|k?wh?|°[cf]|h|hrs?|hours|mins?|minutes|seconds|days|"
    r"pcs|units|usd|eur|gbp|cny|rmb|jpy|chf|[千万亿]?[美欧]?元|小时|分钟|千克|公[斤里]|[天秒克吨米升个件台人次])[²³23]?(?:/\w{1,4})?",
    re.IGNORECASE,
)
_VALUE = re.compile(r"[-+$€£¥]?\d[\d\s.,:/%-]*")


@dataclass
class Table:
    book: Book
    source: Sheet  # as it is in the file
    columns: dict[str, list[Cell]]  # by header; text is trimmed and a blank is ""
    positions: dict[str, int]  # of those columns in the sheet, from 0
    row_numbers: list[int]  # as a spreadsheet program numbers them
    left_out: dict[str, int]  # rows by cause: "title", "units", "repeated header", "total"

    @property
    def sheet(self) -> str:
        return self.source["name"]

    @property
    def sheets(self) -> list[str]:
        return [sheet["name"] for sheet in self.book["sheets"]]


def read_table(
    path: str | Path,
    sheet: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
    *,
    totals: bool = False,
) -> Table:
    """The table on the named sheet, or on the one with most rows. With `totals`, total rows stay in it."""
    book = read_book(path, encoding, progress)
    with collector_paused():
        table = _clean(book, _pick_sheet(book, sheet), totals)
    if not table.row_numbers:
        raise SkillError(
            "empty",
            f"The table in {Path(path).name} is empty: it has no rows below its header.",
            "It should hold a header row and a row for each record below it.",
        )
    return table


def _pick_sheet(book: Book, name: str | None) -> Sheet:
    sheets = book["sheets"]
    if name is None or book["separator"]:
        return max(sheets, key=filled_rows) if len(sheets) > 1 else sheets[0]
    for sheet in sheets:
        if sheet["name"].strip().casefold() == name.strip().casefold():
            return sheet
    names = ", ".join(sheet["name"] for sheet in sheets)
    raise SkillError("no_such_sheet", f"{Path(book['path']).name} has no sheet {name!r}.", f"Its sheets are: {names}.")


def _find_header(sheet: Sheet) -> tuple[int, int, list[str]]:
    """The header's first row, the first row of records, and the names."""
    rows = [row_texts(sheet, row) for row in range(min(height(sheet), 200))]
    counts = [sum(map(bool, row)) for row in rows]
    words = [not any(map(_VALUE.fullmatch, row)) for row in rows]
    usual = Counter(count for count in counts if count > 1).most_common(1) or [(1, 0)]
    top = next((row for row, count in enumerate(counts) if count > usual[0][0] * 0.6), 0)
    if not rows or (
        not words[top] and _VALUE.fullmatch(rows[top][0] or "0") and _VALUE.fullmatch(rows[top][-1] or "0")
    ):
        return top, top, [""] * len(sheet["columns"])
    names = rows[top]
    if top + 1 == len(rows) or not words[top + 1] or not counts[top + 1]:
        return top, top + 1, names
    below = rows[top + 1]
    grouped = any(merge[0] == top and merge[3] > merge[1] for merge in sheet["merges"])
    fills_gaps = any(under and not name for name, under in zip(names, below, strict=True))
    if not grouped and not (fills_gaps and not all(words[top + 2 : top + 5])):
        return top, top + 1, names
    group = ""
    for index, under in enumerate(below):
        group = names[index] or (group if under else "")
        names[index] = f"{group} {under}".strip()
    return top, top + 2, names


def _tidy(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return text_of(cell)
    return int(cell) if cell % 1 == 0 and abs(cell) < 2**53 else cell


def _clean(book: Book, sheet: Sheet, keep_totals: bool) -> Table:
    top, first, names = _find_header(sheet)
    columns = [each(_tidy, column) for column in sheet["columns"]]
    for upper, left, lower, _ in sheet["merges"]:
        # A merged label belongs to each of its rows. A merged figure must not be counted again.
        if first <= upper < height(sheet) and left < len(columns) and isinstance(label := columns[left][upper], str):
            span = range(upper, min(lower + 1, height(sheet)))
            columns[left][span.start : span.stop] = [label] * len(span)
    rows = list(zip(*columns, strict=True))
    totals = {
        cell
        for column in ([] if keep_totals else columns)
        for cell in set(column)
        if isinstance(cell, str) and TOTAL.fullmatch(cell.rstrip(":："))
    }
    left_out = Counter("title" for row in rows[:top] if any(row))
    keep = [False] * len(rows)
    has_units = first > top and _is_units_row(rows[first : first + 6])
    left_out.update(["units"] * has_units)
    for index in range(first + has_units, len(rows)):
        row = rows[index]
        if first > top and row == rows[top]:
            left_out["repeated header"] += 1
        elif totals and not totals.isdisjoint(row) and _is_total(row, totals):
            left_out["total"] += 1
        else:
            keep[index] = row.count("") < len(row)
    named: dict[str, list[Cell]] = {}
    positions = {}
    for index, column in enumerate(columns):
        cells = list(compress(column, keep))
        if names[index] or cells.count("") < len(cells):
            name = " ".join(names[index].split()) or column_letter(index)
            name = f"{name} ({column_letter(index)})" if name in named else name
            named[name], positions[name] = cells, index
    numbers = list(compress(range(1, len(rows) + 1), keep))
    return Table(book, sheet, named, positions, numbers, dict(left_out))


def _is_units_row(rows: list[tuple[Cell, ...]]) -> bool:
    """Whether the first row holds only units, each above figures."""
    filled = [(str(cell), below) for cell, *below in zip(*rows, strict=True) if cell != ""]
    return bool(filled) and all(
        _UNIT.fullmatch(cell) and any(_VALUE.fullmatch(str(other)) for other in below) for cell, below in filled
    )


def _is_total(row: tuple[Cell, ...], totals: set[str]) -> bool:
    """A customer called Total has other words beside it, and no gaps."""
    words = sum(isinstance(cell, str) and cell != "" and not _VALUE.fullmatch(cell) for cell in row)
    return (row[0] in totals and words == 1) or (words <= 2 and "" in row)

"""What formulas refer to: enough to fill one down, and to tell which stored results an edit makes stale."""

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skillway.skills.common.sheets.cells import column_index
from skillway.skills.common.tables.xlsx import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS

# A cell of any sheet: the sheet's name in lower case, the row from 1 and the column from 0.
Spot = tuple[str, int, int]

_MAX_PASSES = 20
_CELL = r"\$?[A-Z]{1,3}\$?\d+"
_TOKEN = re.compile(
    r'"[^"]*"|(?P<table>[\w.]*\[(?:[^\[\]]|\[[^\]]*\])*\])'
    r"|(?:(?P<sheet>'(?:[^']|'')+'|[\w.]+)!)?"
    rf"(?P<area>{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?\d+:\$?\d+)(?![\w(.!])"
    r"|(?P<word>[\w.]+\(?)"
)
_CORNER = re.compile(r"(?:(\$?)([A-Z]+))?(?:(\$?)(\d+))?")
_ROW = re.compile(r"(?<![$\d])\d+")
_PLAIN_WORD = re.compile(r"(?!INDIRECT\(|OFFSET\().*\(|TRUE|FALSE|[\d.]+(?:E\d*)?")


class Formula(NamedTuple):
    spot: Spot
    text: str
    # A shared formula is written once, for another cell, and this one lies so far from it.
    down: int = 0
    right: int = 0


def shifted(formula: str, down: int) -> str:
    def move(token: re.Match[str]) -> str:
        if not token["area"]:
            return token[0]
        return token[0].removesuffix(token["area"]) + _ROW.sub(lambda row: str(int(row[0]) + down), token["area"])

    return _TOKEN.sub(move, formula)


def stale(formulas: Sequence[Formula], changed: Iterable[Spot]) -> set[Spot]:
    """The formulas that depend, or may depend, on the changed cells."""
    dirty: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for sheet, row, column in sorted(changed):
        dirty[sheet][column].append(row)

    def touched(formula: Formula) -> bool:
        areas = _areas(formula)
        return areas is None or any(
            left <= column <= right and bisect.bisect_left(rows, top) < bisect.bisect_right(rows, bottom)
            for sheet, top, left, bottom, right in areas
            for column, rows in dirty[sheet].items()
        )

    waiting = list(formulas)
    found: set[Spot] = set()
    for _ in range(_MAX_PASSES):
        before = len(found)
        for formula in waiting:
            if touched(formula):
                sheet, row, column = formula.spot
                bisect.insort(dirty[sheet][column], row)
                found.add(formula.spot)
        if len(found) == before:
            return found
        waiting = [formula for formula in waiting if formula.spot not in found]
    return {formula.spot for formula in formulas}


def _areas(formula: Formula) -> list[tuple[str, int, int, int, int]] | None:
    """None where a name or a computed address hides them."""
    own_sheet, own_row, _ = formula.spot
    areas = []
    for table, sheet, area, word in _TOKEN.findall(formula.text):
        if "[#This Row]" in table:
            areas.append((own_sheet, own_row, 0, own_row, MAX_SHEET_COLUMNS))
        elif table or (word and not _PLAIN_WORD.fullmatch(word)) or (sheet[:1] == "'" and ":" in sheet):
            return None
        elif area:
            corners = [_corner(corner) for corner in area.split(":")]
            rows = [row + formula.down * moves for row, moves, _, _ in corners if row] or [1, MAX_SHEET_ROWS]
            columns = [column + formula.right * moves for _, _, column, moves in corners if column >= 0]
            name = sheet.strip("'").replace("''", "'").lower() or own_sheet
            areas.append((name, min(rows), min(columns, default=0), max(rows), max(columns, default=MAX_SHEET_COLUMNS)))
    return areas


@functools.lru_cache(maxsize=4096)
def _corner(corner: str) -> tuple[int, bool, int, bool]:
    """The row (0 if none) and the column (-1 if none), each with whether it moves when copied."""
    fixed_column, letters, fixed_row, digits = _CORNER.findall(corner)[0]
    return int(digits or 0), not fixed_row, column_index(letters), not fixed_column

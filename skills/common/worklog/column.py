"""One column of a table, with a sample of its cells to judge it by."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from skillway.skills.common.sheets.cells import Cell, column_letter
from skillway.skills.common.worklog import vocabulary as words
from skillway.skills.common.worklog.dates import is_date
from skillway.skills.common.worklog.durations import UNITS, parse_hours
from skillway.skills.common.worklog.wording import plain, work_text

SAMPLE = 400


@dataclass
class Column:
    index: int
    name: str
    cells: list[Cell]
    sample: list[str]  # filled cells from all over the column
    rank: int = 0
    unit: str | None = None
    chosen: bool = False

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(cell)) for cell in self.sample) / max(len(self.sample), 1)

    def hours(self, cell: Cell) -> float | None:
        return parse_hours(cell, UNITS[self.unit or "hours"])

    def typical_hours(self) -> float:
        return median([hours for cell in self.sample if (hours := self.hours(cell))] or [0])

    @property
    def label(self) -> str:
        return " ".join(self.name.split()) or column_letter(self.index)


def make_column(index: int, name: str, cells: list[Cell]) -> Column:
    filled = cells if all(cells) else [cell for cell in cells if cell != ""]
    texts = map(work_text, filled[:: len(filled) // SAMPLE + 1])
    sample = [text for text in texts if text and text != name and not (len(text) < 20 and words.section_of(text))]
    return Column(index, name, cells, sample, unit=words.unit_of(name))


def is_prose(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not is_date(cell) and parse_hours(cell) is None


def is_clock(cell: str) -> bool:
    return re.fullmatch(r"(?i)\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m", plain(cell)) is not None

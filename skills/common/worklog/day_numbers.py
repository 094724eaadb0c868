"""Give a grid that is headed by days of the month, as in 1, 2, 3, its dates."""

import datetime as dt
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from skillway.skills.common.sheets.cells import Sheet, height, row_texts
from skillway.skills.common.worklog.block import NotALog, Source
from skillway.skills.common.worklog.dates import dates_in, month_in, parse_date
from skillway.skills.common.worklog.grid import MARK
from skillway.skills.common.worklog.header import TOP_ROWS
from skillway.skills.common.worklog.timeline import DAY
from skillway.skills.common.worklog.titles import read_titles
from skillway.skills.common.worklog.vocabulary import meaning, role_of
from skillway.skills.common.worklog.wording import plain, work_text

_NUMBER = re.compile(r"(\D{0,10})(0?[1-9]|[12]\d|3[01])(?:\.0+|日|号|st|nd|rd|th)?(\D{0,10})")
_FEWEST_DAYS = 5


@dataclass
class _Run:
    row: int
    numbers: dict[int, int]  # by column
    weekdays: dict[int, int]  # by column, where a row above or below or the cell itself names them
    weekday_row: int

    @property
    def whole_month(self) -> bool:
        return len(self.numbers) >= 28

    def dates_near(self, anchor: dt.date) -> dict[int, dt.date] | None:
        first = anchor.replace(day=1)
        months = [(first - DAY).replace(day=1), first, _next_month(first)]
        dates = min(
            filter(None, map(self._dates_from, months)),
            key=lambda days: max(min(days.values()) - anchor, anchor - max(days.values())),
        )
        if self.weekdays:
            return dates if all(self.weekdays[at] == day.weekday() for at, day in dates.items()) else None
        # A few small numbers may as well be hours, months or the weeks of the year.
        numbers, month = list(self.numbers.values()), min(dates.values()).replace(day=1)
        are_weeks = len(numbers) <= 6 and abs(numbers[0] - month.isocalendar().week) <= 1
        return dates if max(numbers) > 12 and not are_weeks else None

    def _dates_from(self, month: dt.date) -> dict[int, dt.date]:
        dates, before = {}, 0
        for column, number in self.numbers.items():
            month, before = _next_month(month) if number < before else month, number
            if (day := month + (number - 1) * DAY).month == month.month:  # a form has a 31st in every month
                dates[column] = day
        return dates


def date_day_numbers(source: Source) -> None:
    """Puts dates in place of the numbers. Raises NotALog where only the month is missing."""
    sheet = source.sheet
    rows = [row_texts(sheet, row) for row in range(min(height(sheet), TOP_ROWS))]
    runs = [run for row in range(len(rows)) if (run := _run_at(rows, row))]
    for above, run in zip([0, *(run.row + 1 for run in runs)], runs, strict=False):
        anchor = _named_day(rows[above : run.row], [sheet["name"], Path(source.notes.file).stem])
        if not anchor and source.monday and (run.whole_month or run.weekdays):
            anchor = source.monday + 3 * DAY
        dates = run.dates_near(anchor) if anchor else None
        if dates:
            # One row of dates does for both, in the row that names the other columns.
            named = any(rows[run.row][: min(run.numbers)])
            row, spare = (run.row, run.weekday_row) if named else (run.weekday_row, run.row)
            source.sheet = _rewritten(source.sheet, spare, dict.fromkeys(run.numbers, ""))
            source.sheet = _rewritten(source.sheet, row, {at: str(dates.get(at, "")) for at in run.numbers})
            source.by_day_numbers = True
        elif (run.whole_month or (run.weekdays and len(run.numbers) > 7)) and _holds_more_than_marks(rows, run):
            raise NotALog(
                "month_missing",
                f"{source.where} is headed by days of the month, and names no month that they fit.",
                "Put the month above the table, as in December 2026, or name the week, as in --week 2026-W51.",
            )
        elif run.weekday_row != run.row and max(run.numbers.values()) > 12:
            # The weekdays will do, and the numbers must not be taken for hours.
            source.sheet = _rewritten(source.sheet, run.row, dict.fromkeys(run.numbers, ""))


def _run_at(rows: list[list[str]], row: int) -> _Run | None:
    cells = rows[row]
    found = {at: match for at, cell in enumerate(cells) if (match := _NUMBER.fullmatch(_without_exponent(plain(cell))))}
    found = {at: match for at, match in found.items() if not match[1] + match[3] or _weekday(match[1] + match[3]) >= 0}
    numbers = {at: int(match[2]) for at, match in found.items()}
    if sum(a > b for a, b in pairwise(numbers.values())) > len(numbers) / 2:  # the latest day comes first
        numbers = dict(reversed(numbers.items()))
    # Weekends may be left out, and a new month may begin.
    steps = [b - a if b > a else b - a + max(a, 28) for a, b in pairwise(numbers.values())]
    if len(numbers) < _FEWEST_DAYS or max(steps) > 4 or steps.count(1) < len(steps) * 0.7:
        return None
    left = [cell for cell in cells[: min(numbers)] if cell]
    if not all(map(meaning, left)) or any(role_of(cell) in ("start", "end", "end_date") for cell in left):
        return None  # a row of figures, or a Gantt chart
    filled = [other for other in range(len(rows)) if any(map(work_text, rows[other]))]
    place = filled.index(row)
    labels = {other: {at: rows[other][at] for at in numbers} for other in filled[max(place - 1, 0) : place + 2]}
    labels[row] = {at: match[1] + match[3] for at, match in found.items()}
    for other, own in labels.items():
        if min((weekdays := {at: _weekday(label) for at, label in own.items()}).values()) >= 0:
            return _Run(row, numbers, weekdays, other)
    return _Run(row, numbers, {}, row) if left else None


def _without_exponent(text: str) -> str:
    return str(float(text)) if re.fullmatch(r"\d(\.\d+)?e\+?0*[01]", text, re.IGNORECASE) else text


def _holds_more_than_marks(rows: list[list[str]], run: _Run) -> bool:
    cells = (cells[at] for cells in rows[run.row + 1 :] for at in run.numbers)
    return any(cell and not MARK.fullmatch(cell) and _weekday(cell) < 0 for cell in cells)


def _weekday(text: str) -> int:
    """-1 for any other text."""
    stamp = parse_date(text)
    return stamp.first if stamp and stamp.form == "weekday" else -1


def _named_day(titles: list[list[str]], names: list[str]) -> dt.date | None:
    """The middle of a month that the titles name, else a day that they name, else the same of the sheet or file."""
    undated = " ".join(cell for cells in titles for cell in cells if not dates_in(cell))
    for text, stamps in [(undated, []), ("", read_titles(titles).period), *((name, dates_in(name)) for name in names)]:
        if day := next((stamp for stamp in stamps if stamp.form == "date" and stamp.year), None):
            return dt.date(day.year or 0, day.first, day.second)
        if not stamps and (month := month_in(text)) and month[1]:
            return dt.date(month[0], month[1], 15)
    return None


def _next_month(first: dt.date) -> dt.date:
    return (first + 31 * DAY).replace(day=1)


def _rewritten(sheet: Sheet, row: int, cells: dict[int, str]) -> Sheet:
    columns = [list(column) for column in sheet["columns"]]
    for index, cell in cells.items():
        columns[index][row] = cell
    return {**sheet, "columns": columns}

"""Turn what the cells say into days: one day/month order for a file, and the year where it is missing."""

import datetime as dt
import re
from dataclasses import dataclass
from pathlib import Path

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Book, height, row_texts
from skillway.skills.common.worklog.block import Block, Notes
from skillway.skills.common.worklog.dates import Stamp, dates_in, month_in

DAY = dt.timedelta(days=1)


def monday_of(day: dt.date) -> dt.date:
    return day - day.weekday() * DAY


@dataclass
class Timeline:
    file: str
    date1904: bool
    monday: dt.date | None  # of the week that the user gave
    order: str | None = None
    anchor: dt.date | None = None  # a missing year is the one nearest to this day

    def day(self, stamp: Stamp) -> dt.date | None:
        if stamp.form == "serial":
            return (dt.date(1904, 1, 1) if self.date1904 else dt.date(1899, 12, 30)) + stamp.first * DAY
        if stamp.form == "weekday" or (stamp.form == "either" and not self.order and stamp.first != stamp.second):
            return None
        years = [stamp.year] if stamp.year else [self.anchor.year + step for step in (0, -1, 1)] if self.anchor else []
        days = [day for year in years if (day := self._in_year(stamp, year))]
        return min(days, key=lambda day: abs(day - (self.anchor or day)), default=None)

    def _in_year(self, stamp: Stamp, year: int) -> dt.date | None:
        try:
            if stamp.form == "week":
                return dt.date.fromisocalendar(year, stamp.first, 1)
            swap = stamp.form == "either" and self.order == "dmy"
            return dt.date(year, stamp.second, stamp.first) if swap else dt.date(year, stamp.first, stamp.second)
        except ValueError:
            return None

    def period(self, block: Block) -> tuple[dt.date, dt.date] | None:
        """The days that the block's titles cover, if they are at most a week."""
        days = [day for stamp in block.titles.period if (day := self.day(stamp))]
        if len(days) == 2:
            return (days[0], days[1]) if 0 <= (days[1] - days[0]).days <= 7 else None
        if not days:
            return None
        words = " ".join(block.titles.lines).lower()
        if re.search(r"\bending\b|\bw/e\b|截至", words):
            return days[0] - 6 * DAY, days[0]
        start = days[0] if re.search(r"week (?:of|start|comm|begin)|\bw/c\b", words) else monday_of(days[0])
        return start, start + 6 * DAY

    def days(self, block: Block, notes: Notes) -> list[str | None]:
        """The ISO date of each row."""
        period = self.period(block)
        start = period[0] if period else self.monday
        table: dict[Stamp | None, str | None] = {None: None}
        for stamp in block.distinct_stamps:
            day = self.day(stamp)
            if stamp.form == "weekday" and start:
                day = start + (stamp.first - start.weekday()) % 7 * DAY
                if period and day > period[1]:  # a title from Tuesday to Friday still has its Monday before it
                    day = monday_of(period[1]) + stamp.first * DAY
            table[stamp] = day.isoformat() if day else None
        days = list(map(table.__getitem__, block.stamp))
        yearless = {stamp for stamp in table if stamp and stamp.form in ("date", "either") and not stamp.year}
        if yearless and block.section == "done":
            years = sorted({text[:4] for stamp in yearless if (text := table[stamp])})
            notes.rows(
                "year_assumed", [row - 1 for row, s in zip(block.row, block.stamp, strict=True) if s in yearless], years
            )
        return days


def settle(book: Book, file: str, blocks: list[Block], monday: dt.date | None, order: str | None) -> Timeline:
    timeline = Timeline(file, book["date1904"], monday)
    stamps = list(dict.fromkeys(stamp for block in blocks for stamp in block.distinct_stamps))
    lines = [" ".join(row_texts(sheet, row)) for sheet in book["sheets"] for row in range(min(height(sheet), 8))]
    titled = [stamp for block in blocks for stamp in block.titles.period]
    timeline.order = _order(file, stamps, titled, order)

    # Titles come first in the file, and its name last.
    hints = [line for block in blocks for line in block.titles.lines]
    elsewhere = [*(sheet["name"] for sheet in book["sheets"]), *lines, Path(file).stem]
    candidates = [
        *titled,
        *(s for line in hints for s in dates_in(line)),
        *stamps,
        *(s for line in elsewhere for s in dates_in(line)),
    ]
    full = (timeline.day(stamp) for stamp in candidates if stamp.year or stamp.form == "serial")
    timeline.anchor = monday + 3 * DAY if monday else next(filter(None, full), None)
    yearless = [stamp for stamp in stamps if not stamp.year and stamp.form in ("date", "either")]
    if not timeline.anchor:
        named = next(
            filter(None, map(month_in, [*hints, *(sheet["name"] for sheet in book["sheets"]), Path(file).stem])), None
        )
        first = next(iter(yearless + titled), None)
        if named and first:
            timeline.anchor = (
                dt.date(named[0], named[1], 15) if named[1] else timeline.day(first._replace(year=named[0]))
            )
    if yearless and not timeline.anchor:
        raise SkillError(
            "year_missing",
            f"{file}: dates such as {_shown(yearless[0])} have no year, and nothing in the file gives one.",
            "Name the week with --week, as in --week 2026-W51.",
        )
    return timeline


def _shown(stamp: Stamp) -> str:
    return f"{stamp.first:02}/{stamp.second:02}" + (f"/{stamp.year}" if stamp.year else "")


def _order(file: str, stamps: list[Stamp], titled: list[Stamp], given: str | None) -> str | None:
    open_ones = [stamp for stamp in stamps if stamp.form == "either"]
    for evidence in (open_ones, [stamp for stamp in titled if stamp.form == "either"]):
        day_first = next((stamp for stamp in evidence if stamp.first > 12), None)
        month_first = next((stamp for stamp in evidence if stamp.second > 12), None)
        if day_first and month_first and evidence is open_ones:
            raise SkillError(
                "ambiguous_dates",
                f"{file} mixes two date orders: {_shown(day_first)} is day/month "
                f"and {_shown(month_first)} is month/day.",
                "Write all its dates one way, best as 2026-12-14.",
            )
        if (day_first or month_first) and not (given and evidence is not open_ones):
            return "dmy" if day_first else "mdy"
    doubtful = next((stamp for stamp in open_ones if stamp.first != stamp.second), None)
    if doubtful and not given:
        raise SkillError(
            "ambiguous_dates",
            f"{file}: the date order is ambiguous. {_shown(doubtful)} could be day/month or month/day, "
            "and no date in the file settles it.",
            "Pass --date-order dmy or --date-order mdy.",
        )
    return given

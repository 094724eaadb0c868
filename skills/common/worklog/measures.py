"""A table's hours and days, column by column."""

import datetime as dt
import re

from skillway.skills.common.sheets.cells import Cell, each, text_of
from skillway.skills.common.worklog.block import NotALog, Source
from skillway.skills.common.worklog.column import Column
from skillway.skills.common.worklog.dates import Stamp, day_part, is_date, parse_date
from skillway.skills.common.worklog.durations import elapsed, parse_hours, time_of_day
from skillway.skills.common.worklog.roles import Roles
from skillway.skills.common.worklog.vocabulary import SUBMITTED
from skillway.skills.common.worklog.wording import work_text

_DITTO = {"同上", '"', "〃", "''", "ditto", "same", "↑"}
_LOST_ZERO = re.compile(r"(1[0-2]|[1-9])\.([123])")


def own_value(cell: Cell) -> Cell:
    """The cell, or "" where it defers to the one above."""
    return "" if isinstance(cell, str) and (not (text := text_of(cell)) or text.lower() in _DITTO) else cell


def date_column(roles: Roles) -> Column | None:
    """The work date, else the start, else the end, else the day of submission."""
    stamped = [column for role in ("start", "end_date", "end") for column in roles.of[role] if _holds_dates(column)]
    dates = roles.of["date"]
    if dates and (dates[0].rank < SUBMITTED or not stamped):
        return dates[0]
    return stamped[0] if stamped else None


def _holds_dates(column: Column) -> bool:
    return column.share(lambda cell: is_date(cell) or re.fullmatch(r"4\d{4}(\.\d+)?", cell)) > 0.5


def day_cells(source: Source, column: Column) -> list[Cell]:
    cells = each(lambda cell: day_part(own_value(cell)), column.cells)
    hint = re.sub(r"[\W_]", "", column.name.lower())
    if "yymmdd" in hint and "yyyy" not in hint:
        return each(lambda cell: re.sub(r"^(\d\d)\D?(\d\d)\D?(\d\d)$", r"20\1-\2-\3", text_of(cell)), cells)
    if "yymm" not in hint:
        source.order = "dmy" if "ddmm" in hint else "mdy" if "mmdd" in hint else source.order
    return _with_lost_zeros(cells, typed=bool(source.separator))


def _with_lost_zeros(cells: list[Cell], typed: bool) -> list[Cell]:
    """As a number, 12.30 is stored as 12.3. The rows around it tell the 30th from the 3rd."""
    distinct = set(cells)
    doubtful = {
        cell for cell in distinct if (typed or not isinstance(cell, str)) and _LOST_ZERO.fullmatch(text_of(cell))
    }
    if not doubtful or any(isinstance(cell, str) and re.fullmatch(r"\d+\.\d0", cell) for cell in distinct):
        return cells
    runs = [at for at, cell in enumerate(cells) if cell != "" and (at == 0 or cell != cells[at - 1])]
    days = [_day_number(text_of(cells[at])) for at in runs]
    sure = {day for at, day in zip(runs, days, strict=True) if day and cells[at] not in doubtful}
    result = list(cells)
    for place, at in enumerate(runs):
        if cells[at] not in doubtful:
            continue
        short = text_of(cells[at])
        near = [
            day for day in days[max(place - 1, 0) : place] + days[place + 1 : place + 2] if day and day != days[place]
        ]

        def distance(text: str, near: list[int] = near) -> tuple[int, int]:
            day = _day_number(text)
            gaps = [min(abs(day - other), 366 - abs(day - other)) for other in [*near, *sure]] if day else [999]
            return min(gaps[len(near) :], default=999) > 7, sum(min(gap, 4) for gap in gaps[: len(near)])

        if distance(short + "0") < distance(short):
            days[place] = _day_number(short + "0")
            for later in range(at, runs[place + 1] if place + 1 < len(runs) else len(cells)):
                result[later] = short + "0" if cells[later] != "" else ""
    return result


def _day_number(text: str) -> int | None:
    stamp = parse_date(text)
    try:
        return dt.date(2000, stamp.first, stamp.second).timetuple().tm_yday if stamp else None
    except ValueError:
        return None


def hours_cells(roles: Roles, size: int) -> list[float | None]:
    if not roles.hours:
        return _from_times(roles, size)
    parts = [each(column.hours, column.cells) for column in roles.hours]
    if len(parts) == 1:
        return parts[0]
    return [None if row.count(None) == len(row) else sum(filter(None, row)) for row in zip(*parts, strict=True)]


def _from_times(roles: Roles, size: int) -> list[float | None]:
    """End minus start, less the break. A second pair of columns, such as after lunch, adds to the first."""
    total: list[float | None] = [None] * size
    starts, ends = (_clocks(roles.of[role]) for role in ("start", "end"))
    if not starts:  # "Start date" and "End date" may hold the times too
        starts, ends = (
            _clocks([column for column in roles.of["date"] if column.rank == 2]),
            _clocks(roles.of["end_date"]),
        )
    for start, end in zip(starts, ends, strict=False):
        spans = map(_span, *(each(_moment, column.cells) for column in (start, end)))
        total = [so_far if span is None else (so_far or 0) + span for so_far, span in zip(total, spans, strict=True)]
    if pause := roles.best("break"):
        pause.unit = pause.unit or ("minutes" if pause.typical_hours() >= 5 else "hours")
        breaks = each(pause.hours, pause.cells)
        total = [hours and max(hours - (rest or 0), 0) for hours, rest in zip(total, breaks, strict=True)]
    return total


def _clocks(columns: list[Column]) -> list[Column]:
    return [column for column in columns if column.share(lambda cell: _moment(cell)[1] is not None) > 0.5]


def _moment(cell: Cell) -> tuple[int | None, float | None]:
    """The day's number, where the cell settles it, and the time of day."""
    stamp = parse_date(day_part(cell)) if cell != "" else None
    if stamp and stamp.form == "date" and stamp.year:
        clock = time_of_day(cell) if ":" in str(cell) else None
        return dt.date(stamp.year, stamp.first, stamp.second).toordinal(), clock
    return (stamp.first if stamp and stamp.form == "serial" else None), time_of_day(cell)


def _span(start: tuple[int | None, float | None], end: tuple[int | None, float | None]) -> float | None:
    if start[1] is None or end[1] is None:
        return None
    if start[0] and end[0]:
        return (end[0] - start[0]) * 24 + end[1] - start[1]
    return elapsed(start[1], end[1])


def unread_hours(roles: Roles, hours: list[float | None]) -> dict[int, str]:
    """Cells that should have given hours and did not, by position."""
    columns = roles.hours or _clocks(roles.of["start"][:1] if roles.of["end"] else [])
    blank = [at for at, value in enumerate(hours) if value is None] if columns and not all(hours) else []
    return {at: text for column in columns for at in blank if (text := work_text(column.cells[at]))}


def schedule_error(source: Source) -> NotALog:
    return NotALog(
        "not_a_work_log",
        f"{source.where} is a schedule, Gantt chart or attendance sheet, not a work log: "
        "it marks days, and does not say what was done on them or for how long.",
        "Give a table with a row for each piece of work, with columns such as Date, Name, Task and Hours.",
    )


def refuse_schedule(source: Source, roles: Roles, columns: list[Column]) -> None:
    """Tasks that run from one day to another, with a timeline or with their length in days, are a plan."""
    timeline = [
        column
        for column in columns
        if re.fullmatch(r"(?i)(?:w|wk|week ?|第|d|day ?|q|m)?\d+[周月日天]?|[a-z]{3}(?:[ -]\d+)?", column.name)
        and column.share(lambda cell: len(cell) > 2) == 0
    ]
    if len(timeline) >= 4 and not any(column.chosen for column in columns):
        raise schedule_error(source)
    start = next((column for column in roles.of["start"] + roles.of["date"] if column.rank in (0, 2)), None)
    end = roles.best("end_date") or roles.best("end")
    if not start or not end or not roles.hours or roles.hours[0].chosen:
        return
    length = roles.hours[0]
    rows = list(zip(start.cells[:200], end.cells[:200], length.cells[:200], strict=True))
    spans = [
        (days, parse_hours(text_of(cell).rstrip("daysDAYS天 ?")))
        for a, b, cell in rows
        if (days := _days_between(a, b))
    ]
    fitting = [days for days, stated in spans if stated and days > 1 and days * 5 / 7 - 2 <= stated <= days]
    if length.unit != "hours" and length.rank > 0 and len(fitting) > len(spans) / 2:
        raise schedule_error(source)


def _days_between(start: Cell, end: Cell) -> int | None:
    """Ends included, by the shortest reading."""
    stamps: list[Stamp | None] = [None if ":" in str(cell) else parse_date(cell) for cell in (start, end)]
    if not stamps[0] or not stamps[1]:
        return None
    lengths = []
    for swap in (False, True) if stamps[0].form == "either" else (False,):
        a, b = (_day_number(f"{s.second}/{s.first}" if swap else f"{s.first}/{s.second}") for s in stamps if s)
        lengths += [(b - a) % 366 + 1] if a and b else []
    return min(lengths, default=None)

"""Choose the week of a report."""

import datetime as dt
import re
from collections import Counter
from typing import NamedTuple

from skillway.skills.common.contract import SkillError
from skillway.skills.common.worklog.model import WeekRule
from skillway.skills.common.worklog.timeline import DAY, monday_of

STRAY_ROWS = 2


class Window(NamedTuple):
    rule: WeekRule
    week: str | None
    first: str  # ISO dates, ends included
    last: str


def parse_week(text: str) -> dt.date:
    """The Monday of an ISO week."""
    found = re.fullmatch(r"(\d{4})-?W(\d\d?)", text.strip(), re.IGNORECASE)
    try:
        return dt.date.fromisocalendar(int(found[1]), int(found[2]), 1) if found else dt.date.fromisoformat("")
    except ValueError:
        raise SkillError("bad_week", f"{text!r} is not an ISO week.", "Give one as in --week 2026-W51.") from None


def week_name(day: dt.date) -> str:
    year, week, _ = day.isocalendar()
    return f"{year}-W{week:02}"


def _whole_week(rule: WeekRule, monday: dt.date) -> Window:
    return Window(rule, week_name(monday), monday.isoformat(), (monday + 6 * DAY).isoformat())


def pick_week(rows_by_day: Counter[str], given: dt.date | None) -> Window:
    if given:
        return _whole_week("given", given)
    if not rows_by_day:
        return Window("undated", None, "", "")
    weeks: Counter[dt.date] = Counter()
    for day, rows in rows_by_day.items():
        weeks[monday_of(dt.date.fromisoformat(day))] += rows
    first, last = min(rows_by_day), max(rows_by_day)
    if (dt.date.fromisoformat(last) - dt.date.fromisoformat(first)).days < 7:
        main = _whole_week("all", max(weeks, key=lambda monday: (weeks[monday], monday)))
        return main if len(weeks) == 1 else main._replace(first=first, last=last)
    *_, before, latest = sorted(weeks)
    # A log with a row or two in every week has no strays, unless the last is far from the rest.
    if weeks[latest] <= STRAY_ROWS and (max(weeks.values()) > STRAY_ROWS or latest - before > 28 * DAY):
        usual = max((monday for monday in weeks if weeks[monday] > STRAY_ROWS), default=before)
        raise SkillError(
            "stray_week",
            f"The latest week, {week_name(latest)}, holds only {weeks[latest]} of {rows_by_day.total():,} rows "
            f"(dated {last}), so a date may be mistyped.",
            f"Correct the date, or name the week: --week {week_name(usual)} or --week {week_name(latest)}.",
        )
    return _whole_week("latest", latest)

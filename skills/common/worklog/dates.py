"""What a cell says about a date, before the file's day/month order and the year are known."""

import datetime as dt
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from skillway.skills.common.sheets.cells import Cell
from skillway.skills.common.worklog.wording import plain


class Stamp(NamedTuple):
    """`either` holds day and month in the order typed; `week` an ISO week in `first`; `weekday` 0 for Monday."""

    form: Literal["date", "either", "serial", "week", "weekday"]
    first: int
    second: int = 0
    year: int | None = None


_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?<![a-z])(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|"
    r"oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAY = re.compile(
    r"(?:星期|周|週|礼拜)([一二三四五六日天])|"
    r"(?<![a-z])(mon|tue|wed|thu|fri|sat|sun)(?:day|s|sday|nesday|r|rs|rsday|urday)?(?![a-z])\.?"
)
_TIME = re.compile(
    r"(?:t|at |上午|下午)?(?<![\d:])\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt|[a-z]{1,2}[sd]t)\b)?(?: ?[+-]\d\d:?\d\d\b)?|\d{1,2} ?[ap]m\b|\d{1,2}[时点](?:\d+分)?"
)
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"((?:19|20)\d\d)"
_DATE = re.compile(
    rf"(?<![\d.])(?:{_YEAR} ?[-/.年] ?(\d{{1,2}}) ?[-/.月] ?(\d{{1,2}})[日号]?"
    rf"|{_YEAR}(\d\d)(\d\d)"
    r"|(?:(\d\d) ?年)? ?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]?"
    rf"|(?:{_YEAR}[-/ ])?{_MONTH}[-/ ]?{_DAY}(?:(?:, ?|[-/ ]){_YEAR}|(?:, ?|[-/])(\d\d)(?![\d,]))?"
    rf"|{_DAY}(?: of |\.? |[-/.])?{_MONTH}(?:,?[-/ ]?(\d{{4}}|\d\d(?! ?[a-z])))?"
    r"|(\d{1,2})(?P<mark>[-/.]) ?(\d{1,2})(?:(?P=mark) ?(\d{4}|\d\d(?![/.]\d)))?"
    r")(?!\d)"
)
_WEEK = re.compile(
    rf"(?:{_YEAR} ?[-年]? ?)?(?:第 ?(\d\d?) ?周|(?<![a-z])(?:week|wk|kw|w) ?(\d\d?)(?![\d/.]))(?:,? {_YEAR})?"
)
_FILLER = re.compile(r"[\s,.()\[\]:、~–—/-]|至|到|\bto\b|[上下]午|全天|\b[ap]m\b")
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d[ T]\d")


def day_part(cell: Cell) -> Cell:
    """Timestamps are all distinct, and their days are few."""
    return cell[:10] if isinstance(cell, str) and len(cell) > 10 and _ISO_START.match(cell) else cell


@lru_cache(maxsize=8192)
def parse_date(cell: Cell) -> Stamp | None:
    """The date that the cell holds and nothing else; of a range, the start."""
    text = plain(cell).lower()
    if len(text) > 60:
        return None
    if re.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?", text):
        return Stamp("serial", int(text[:5]))
    weekday = _WEEKDAY.search(text)
    text = _TIME.sub(" ", _WEEKDAY.sub(" ", text))
    stamps, rest = _scan(text)
    if stamps and re.fullmatch(r"(?:\d\d?[日号]?)?", _FILLER.sub("", _WEEK.sub("", rest))):
        return stamps[0]
    if week := _WEEK.fullmatch(text.strip()):
        return _week_stamp(week)
    if weekday and not _FILLER.sub("", text):
        return Stamp(
            "weekday", min("一二三四五六日天".index(weekday[1]), 6) if weekday[1] else _WEEKDAYS.index(weekday[2])
        )
    return None


def is_date(cell: Cell) -> bool:
    """A day that cannot be taken for a number."""
    stamp = parse_date(day_part(cell))
    if stamp is None or stamp.form in ("serial", "week"):
        return False
    return stamp.form != "either" or not re.fullmatch(r"\d+\.\d+", plain(cell))


def day_heading(text: str) -> str | None:
    """The day, where a line holds only that and ornament."""
    bare = text.strip("#*=-【】[]:： ")
    return bare if is_date(bare) else None


def dates_in(text: str) -> list[Stamp]:
    """The dates in a title, else the week that it names."""
    text = _TIME.sub(" ", plain(text).lower().replace("_", " "))
    stamps = _scan(text)[0]
    if len(stamps) == 1 and stamps[0].form == "either" and re.search(r"(?:v|版本)\s?\d", text):
        stamps = []
    if not stamps and (week := _WEEK.search(text)) and "月" not in text:
        return [_week_stamp(week)]
    # "Dec 14 - Dec 18, 2026" gives the year once.
    if len(stamps) == 2 and stamps[0].year is None and stamps[1].year and stamps[0].form == "date":
        stamps[0] = stamps[0]._replace(year=stamps[1].year - (stamps[0].first > stamps[1].first))
    return stamps


def month_in(text: str) -> tuple[int, int | None] | None:
    """The year in a title, and its month if it has one."""
    text = plain(text).lower()
    year = re.search(r"(?<!\d)(20\d\d)(?!\d)(?: ?[-年./] ?(1[0-2]|0?[1-9])(?!\d))?", text)
    if not year:
        return None
    name = re.search(_MONTH, text)
    return int(year[1]), int(year[2]) if year[2] else _MONTHS.index(name[1][:3]) + 1 if name else None


def _week_stamp(week: re.Match[str]) -> Stamp:
    return Stamp("week", int(week[2] or week[3]), year=_year(week[1] or week[4]))


def _year(text: str | None) -> int | None:
    return None if text is None else int(text) + (2000 if len(text) == 2 else 0)


def _scan(text: str) -> tuple[list[Stamp], str]:
    stamps = [stamp for found in _DATE.finditer(text) if (stamp := _stamp(found))]
    return stamps, _DATE.sub(" ", text)


def _stamp(found: re.Match[str]) -> Stamp | None:
    g = found.groups()
    if g[17]:
        first, second, year = int(g[17]), int(g[19]), _year(g[20])
        valid = _exists(year, first, second) or _exists(year, second, first)
        return Stamp("either", first, second, year) if valid else None
    if g[10]:
        year, month, day = _year(g[9] or g[12] or g[13]), _MONTHS.index(g[10][:3]) + 1, int(g[11])
    elif g[15]:
        year, month, day = _year(g[16]), _MONTHS.index(g[15][:3]) + 1, int(g[14])
    else:
        at = next(index for index in (1, 4, 7) if g[index])
        year, month, day = _year(g[at - 1]), int(g[at]), int(g[at + 1])
    return Stamp("date", month, day, year) if _exists(year, month, day) else None


def _exists(year: int | None, month: int, day: int) -> bool:
    try:
        return 1950 < dt.date(year or 2000, month, day).year < 9000
    except ValueError:
        return False

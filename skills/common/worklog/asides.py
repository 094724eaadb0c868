"""Rows of a table that are not work: totals, sign-offs, headings and the header again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from skillway.skills.common.sheets.cells import TOTAL, Cell, places, row_texts, to_search
from skillway.skills.common.worklog.block import DONE, Source, Titles
from skillway.skills.common.worklog.column import Column, is_prose
from skillway.skills.common.worklog.dates import dates_in, day_heading, is_date, parse_date
from skillway.skills.common.worklog.durations import parse_hours
from skillway.skills.common.worklog.header import Header
from skillway.skills.common.worklog.model import NoteCode
from skillway.skills.common.worklog.roles import Roles
from skillway.skills.common.worklog.titles import read_labels
from skillway.skills.common.worklog.vocabulary import role_of, section_of, split_label
from skillway.skills.common.worklog.wording import is_sign_off, plain, work_text

# A quick first look, so that only a few rows are examined cell by cell.
# Each choice starts with a plain character, which lets the search skip ahead.
_OPENINGS = ("Sum", "sum", "SUM", "Gesamt", "Average", "average", "平均")
_SUSPECT = re.compile("|".join(["计|总|:|：|tal|TAL", *(f"{word}(?<=^{word})" for word in _OPENINGS)]))
_AHEAD = re.compile(r"(?i)[本下]周|[今明][日天]|(?:this|next) week|tomorrow")
_TOTAL_WORD = re.compile(r"(?i)[合小总共] ?计|汇总|总工时|总时长|平均|\b(?:sub-?|grand )?totals?\b|\baverage\b")
_AROUND_A_TOTAL = re.compile(
    r"(?i)\b(?:for|of|the|hours?|hrs|h|week|this|worked|logged|spent|all|entries|items)\b|[\W\d_]|小时|工时|[第周的项条]"
)


@lru_cache(maxsize=8192)
def is_total_label(text: str) -> bool:
    label, value = split_label(plain(text))
    label = re.sub(r" ?\(.*\)$", "", label.rstrip(":"))
    return TOTAL.fullmatch(label) is not None and (not value or not is_prose(value) or len(value) < 12)


def mentions_total(text: str) -> bool:
    return len(text) <= 60 and _TOTAL_WORD.search(text) is not None


@dataclass
class Asides:
    """Positions count from the table's first row."""

    dropped: dict[int, NoteCode] = field(default_factory=dict)
    sections: dict[int, str] = field(default_factory=dict)  # from here on, rows belong to this section
    lines: dict[int, str] = field(default_factory=dict)  # what stands beside a section's label
    people: dict[int, str] = field(default_factory=dict)  # headings that name a person
    days: dict[int, Cell] = field(default_factory=dict)  # and a day


@dataclass
class Rows:
    """A table's main columns, before blanks are filled from above."""

    text: list[str]
    person: list[str | None]
    day: list[Cell]
    hours: list[float | None]


def find_asides(source: Source, header: Header, columns: list[Column], roles: Roles, rows: Rows) -> Asides:
    asides = Asides()
    names = {plain(name).casefold() for row in range(header.top, header.body) for name in row_texts(source.sheet, row)}
    banners = {
        top - header.body for top, left, _, right in source.sheet["merges"] if right - left >= max(2, len(columns) - 2)
    }
    text_column = roles.best("text")
    text_index = text_column.index if text_column else -1
    known = {plain(cell) for role in ("person", "project") for column in roles.of[role] for cell in column.sample}
    run_start = 0
    for at in _suspects(columns, roles, rows):
        cells = row_texts(source.sheet, header.body + at)
        filled = [(index, cell) for index, cell in enumerate(cells) if cell]
        if not filled:
            continue
        index, first = filled[0]
        dated, timed = parse_date(rows.day[at]) is not None, rows.hours[at] is not None
        label, value = split_label(first)
        alone = len(filled) == 1
        new_words = sum(plain(cell).casefold() not in names for _, cell in filled)
        # A pasted header may carry a label of its own, such as its week.
        if len(filled) > 1 and new_words <= (len(filled) > 3):
            asides.dropped[at] = "header_rows"
        elif _is_total(filled, text_index, rows, at, dated, known, run_start, asides):
            asides.dropped[at], run_start = "total_rows", at + 1
        elif not (dated and index == text_index) and (section := _section(label, value, index == text_index, alone)):
            rest = [cell for cell in [value, *(cell for _, cell in filled[1:])] if is_prose(cell)]
            asides.sections[at] = section
            if section == DONE and index != text_index and rows.text[at]:
                continue
            asides.dropped[at] = "signoff_rows" if section == "remark" else "title_rows"
            if rest and section != "remark":
                asides.lines[at] = rows.text[at] if index != text_index and rows.text[at] else max(rest, key=len)
        elif not timed and not dated and is_sign_off(first) and (index != text_index or label.endswith(":")):
            asides.dropped[at] = "signoff_rows"
        elif (
            not timed
            and not dated
            and (label.endswith(":") or role_of(label) == "person")
            and _heading(cells, at, asides)
        ):
            asides.dropped[at] = "title_rows"
        elif alone and (day := day_heading(first)):
            asides.dropped[at], asides.days[at] = "title_rows", day
        elif alone and at in banners and index == text_index:
            asides.dropped[at] = "title_rows"
    _close_sections(asides, rows)
    return asides


def _close_sections(asides: Asides, rows: Rows) -> None:
    """The log goes on at the next dated row, unless a plan has dates of its own from its first row."""
    ends = {}
    for start, stop in pairwise([*asides.sections, len(rows.day)]):
        below = [at for at in range(start + 1, stop) if at not in asides.dropped and (rows.text[at] or rows.hours[at])]
        dated = [at for at in below if parse_date(rows.day[at])]
        if dated and asides.sections[start] == "plan" and start not in asides.lines and dated[0] == below[0]:
            past = set(rows.day[:start])
            dated = [at for at in dated if rows.day[at] in past]
        if dated and asides.sections[start] != DONE:
            ends[dated[0]] = DONE
    asides.sections = dict(sorted((asides.sections | ends).items()))


def _suspects(columns: list[Column], roles: Roles, rows: Rows) -> list[int]:
    found: set[int] = set()
    # Beyond these roles, a label is looked for only where the row has no text or no hours.
    labelled = [roles.best(role) for role in ("text", "date", "person", "project")]
    for column in {column.index: column for column in [columns[0], *labelled] if column}.values():
        odd = {cell for cell in filter(_SUSPECT.search, map(str, to_search(column.cells))) if not cell[:4].isdigit()}
        odd |= {column.name} - {""}
        if not odd.isdisjoint(column.cells):
            flagged = places(map(odd.__contains__, column.cells))
            found.update(at for at in flagged if column is not labelled[0] or not _is_plain_work(rows, at))
    unread = {cell for cell in set(rows.day) if cell == "" or (isinstance(cell, str) and not is_date(cell))}
    if roles.of["text"] and not all(rows.text):
        found.update(at for at, text in enumerate(rows.text) if not text)
    if unread:
        rest = zip(rows.day, rows.hours, rows.text, strict=True)
        found.update(at for at, (day, hours, text) in enumerate(rest) if day in unread and (hours is None or not text))
    return sorted(found)


def _is_plain_work(rows: Rows, at: int) -> bool:
    """Colons and 计 are common in work text. Beside a date and hours, only the words for a total mean anything."""
    text = rows.text[at]
    complete = text and rows.hours[at] is not None and parse_date(rows.day[at])
    return bool(complete) and not mentions_total(text) and not is_total_label(text)


def _section(label: str, value: str, in_text: bool, alone: bool) -> str | None:
    section = section_of(label) if len(label) < 40 else None
    if section == "remark":
        return section if not in_text and alone and not value and label.endswith(":") else None
    # In the work column, "Problem: printer jam", "Plan" and "Support" are work.
    if in_text and (not alone or not (_AHEAD.search(label) or (label.endswith(":") and not value) or "与" in label)):
        return None
    return section


def _heading(cells: list[str], at: int, asides: Asides) -> bool:
    titles = Titles()
    read_labels(cells, titles)
    if titles.person:
        asides.people[at] = titles.person
    days = [value for cell in cells if is_date(value := split_label(cell)[1] or cell)]
    if titles.day and days:
        asides.days[at] = days[0]
    return bool(titles.person or titles.day)


def _is_total(
    filled: Sequence[tuple[int, str]],
    text_index: int,
    rows: Rows,
    at: int,
    dated: bool,
    known: set[str],
    run_start: int,
    asides: Asides,
) -> bool:
    text = rows.text[at]
    for index, cell in filled:
        if not mentions_total(cell) and not is_total_label(cell):
            continue
        if index != text_index:
            if not (dated and (text or (text_index < 0 and not is_total_label(cell)))) and (
                is_total_label(cell) or not text
            ):
                return True
        elif is_total_label(cell):
            return True
        else:
            rest = _TOTAL_WORD.sub(" ", plain(cell))
            if dated and not rest.strip():  # 汇总 alone is a day's work as often as its sum
                return _adds_up(rows, at, run_start, asides)
            for name in sorted((name for name in known if name in rest), key=len, reverse=True):
                rest = rest.replace(name, " ") if not mentions_total(name) else rest
            if not _AROUND_A_TOTAL.sub("", rest) or (dates_in(rest) and is_date(rest.replace("for", "").strip())):
                return True
            bare = not dated and len(filled) <= 2 and len(rest.split()) <= 2 and len(rest.encode()) <= 13
            if bare and at + 1 == len(rows.text) and _adds_up(rows, at, run_start, asides):
                return True
    # A figure with nothing beside it but, at most, a name or a day.
    if text or rows.hours[at] is None or (text_index < 0 and (dated or rows.person[at])):
        return False
    others = [cell for _, cell in filled if work_text(cell) and parse_hours(cell) is None]
    if len(others) > 1:
        return False
    return _adds_up(rows, at, run_start, asides) or (not others and not dated and (rows.hours[at] or 0) > 24)


def _adds_up(rows: Rows, at: int, run_start: int, asides: Asides) -> bool:
    """Whether the row's hours are the sum of the rows above, back to the last total or to the top."""
    hours = rows.hours[at]
    if not hours:
        return False
    for start in dict.fromkeys((run_start, 0)):
        total, count = 0.0, 0
        for above in range(at - 1, start - 1, -1):
            if above not in asides.dropped and (part := rows.hours[above]):
                total, count = total + part, count + 1
            if total > hours + 0.02 or (above == start and count < 2):
                break
        else:
            if abs(total - hours) <= 0.02:
                return True
    return False

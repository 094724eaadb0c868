"""Read a table that has a row for each piece of work."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from skillway.skills.common.sheets.cells import Cell, each, kept, places, text_of
from skillway.skills.common.worklog import measures
from skillway.skills.common.worklog.asides import Asides, Rows, find_asides
from skillway.skills.common.worklog.block import DONE, Block, Source, Titles
from skillway.skills.common.worklog.column import Column, is_prose, make_column
from skillway.skills.common.worklog.cut_cells import rejoin_cut_cells
from skillway.skills.common.worklog.dates import parse_date
from skillway.skills.common.worklog.durations import is_in_days
from skillway.skills.common.worklog.fields import labels, people, statuses, work_texts
from skillway.skills.common.worklog.header import Header
from skillway.skills.common.worklog.model import NoteCode
from skillway.skills.common.worklog.roles import Roles, assign_roles, require_log
from skillway.skills.common.worklog.vocabulary import PERIOD, SIDE_ROLES, section_of
from skillway.skills.common.worklog.wording import work_text


def read_rows(
    source: Source, header: Header, end: int, titles: Titles, section: str, known: dict[int, str] | None = None
) -> list[Block]:
    """The rows from the header down to `end`. `known` gives the roles of columns that have no header."""
    cells = [column[header.body : end] for column in source.sheet["columns"]]
    rejoin_cut_cells(source, header, cells, known)
    columns = [make_column(index, *pair) for index, pair in enumerate(zip(header.names, cells, strict=True))]
    if not any(column.sample for column in columns):
        return []
    roles = assign_roles(source, columns, known)
    measures.refuse_schedule(source, roles, columns)
    if section == DONE:
        require_log(source, roles, columns)
    _undo_merges(source, header, columns, roles)

    size = len(cells[0])
    dates = measures.date_column(roles)
    hours = measures.hours_cells(roles, size)
    days: list[Cell] = measures.day_cells(source, dates) if dates else [""] * size
    rows = Rows(work_texts(roles, hours), people(roles, size), days, hours)
    asides = find_asides(source, header, columns, roles, rows)
    inherited = _fill_down(rows, asides, titles, roles)

    whole = Block(DONE, "table", titles, header=header.names, text=rows.text, person=rows.person, hours=hours)
    whole.stamp = each(parse_date, rows.day)
    whole.stamps_are_periods = dates is not None and dates.rank == PERIOD and not dates.chosen
    whole.project = labels(roles.of["project"], size, titles.project)
    whole.kind = labels(roles.of["kind"][:1], size)
    whole.status = statuses(roles.best("status"), size)
    repeats = _repeats(whole, rows, cells, roles, dates, asides)
    whole.row = list(range(header.body + 1, end + 1))
    sections = _sections(section, asides, whole, repeats)

    live = [
        name == DONE and (text != "" or bool(spent))
        for name, text, spent in zip(sections, rows.text, hours, strict=True)
    ]
    blocks = [_select(whole, live, DONE)]
    present = set(sections)
    for role in SIDE_ROLES:
        if role in present:
            lines = [_line(at, asides, rows, cells) if name == role else "" for at, name in enumerate(sections)]
            blocks.append(_select(whole, list(map(bool, lines)), role, lines))
        for column in roles.of[role]:
            lines = [text if name else "" for text, name in zip(each(work_text, column.cells), sections, strict=True)]
            blocks.append(_select(whole, list(map(bool, lines)), role, lines))
    for at, line in asides.lines.items():
        if asides.sections[at] != DONE or not any(live):
            blocks.append(Block(asides.sections[at], "form", titles))
            blocks[-1].add(header.body + at, line, person=rows.person[at] if len(set(rows.person)) == 1 else None)

    def note(code: NoteCode, positions: Sequence[int], examples: Sequence[str] = ()) -> None:
        source.notes.rows(code, [header.body + at for at in positions], examples)

    by_code: dict[NoteCode, list[int]] = defaultdict(list)
    for at, code in asides.dropped.items():
        by_code[code] += [] if at in asides.lines else [at]
    for code, positions in by_code.items():
        note(code, positions)
    note("duplicate_rows", [at for at in repeats if rows.text[at] or hours[at]])
    note("filled_down", [at for at in inherited if live[at]])
    if not all(live):
        used = (
            {row - header.body - 1 for block in blocks[1:] for row in block.row} | asides.dropped.keys() | set(repeats)
        )
        idle = (at for at, counted in enumerate(live) if not counted and at not in used)
        note("no_work_rows", [at for at in idle if any(text_of(column[at]) for column in cells)])
    unread = {at: text for at, text in measures.unread_hours(roles, hours).items() if sections[at] == DONE}
    note("hours_unread", list(unread), list(unread.values()))
    if not all(whole.stamp):
        unread = {at: work_text(rows.day[at]) for at, stamp in enumerate(whole.stamp) if not stamp and live[at]}
        note("date_unread", [at for at, text in unread.items() if text], list(filter(None, unread.values())))
    if not roles.hours:
        note("hours_from_times", [at for at, spent in enumerate(hours) if spent and live[at]])
    for column in roles.hours:
        in_days = list(map(bool, hours)) if column.unit == "days" else each(is_in_days, column.cells)
        note("days_as_hours", [at for at in places(in_days) if live[at]])
    ignored = _ignored(columns, roles, dates)
    source.notes.add("columns_ignored", len(ignored), ignored)
    return [block for block in blocks if block.row]


def _undo_merges(source: Source, header: Header, columns: list[Column], roles: Roles) -> None:
    """A merged label belongs to each of its rows; merged hours, plans and risks count once."""
    labels = {column.index for role in ("project", "kind", "status") for column in roles.of[role]}
    texts = {column.index for column in roles.of["text"]}
    once = {column.index for column in roles.hours}
    own = roles.hours + roles.of["person"] + roles.of["date"]
    for top, left, bottom, _ in source.sheet["merges"]:
        if top < header.body or left not in labels | texts | once:
            continue
        cells = columns[left].cells
        for at in range(top - header.body + 1, min(bottom - header.body + 1, len(cells))):
            if left in once:
                cells[at] = ""
            elif left in labels or any(column.cells[at] != "" for column in own):
                cells[at] = cells[top - header.body]


def _fill_down(rows: Rows, asides: Asides, titles: Titles, roles: Roles) -> list[int]:
    """Give blank names and days the value above them. Returns the rows that took one."""
    if all(rows.person) and "" not in rows.day:
        return []
    inherited = []
    person: str | None = None
    day: Cell = ""
    named = bool(roles.of["person"])
    for at, (own_person, own_day) in enumerate(zip(rows.person, rows.day, strict=True)):
        if at in asides.dropped:
            person, day = asides.people.get(at, person), asides.days.get(at, day)
            own_person, own_day = None, ""
        if (own_person is None and person and named) or (own_day == "" and day != ""):
            inherited.append(at)
        person = person if own_person is None else own_person
        day = day if own_day == "" else own_day
        rows.person[at], rows.day[at] = person or titles.person, day
    return inherited


def _repeats(
    whole: Block, rows: Rows, cells: list[list[Cell]], roles: Roles, dates: Column | None, asides: Asides
) -> list[int]:
    """Dated rows that repeat an earlier one in every cell, once names and days are filled in."""
    if not any(whole.stamp) or whole.stamps_are_periods:
        return []
    person = roles.best("person")
    compared: list[Sequence[object]] = [
        column for index, column in enumerate(cells) if not person or index != person.index
    ]
    if dates:
        # The cell itself still counts where it holds a time of day.
        own = each(
            lambda cell: cell if ":" in str(cell) or (isinstance(cell, float) and cell > 10_000 and cell % 1) else "",
            dates.cells,
        )
        compared = [own if column is dates.cells else column for column in compared]
    names = each(lambda name: name and name.casefold(), rows.person)
    whole.fingerprint = array("q", map(hash, zip(names, whole.stamp, *compared, strict=True)))
    if len(set(whole.fingerprint)) == len(whole.fingerprint):
        return []
    seen: dict[int, int] = {}
    return [
        at
        for at, key in enumerate(whole.fingerprint)
        if at not in asides.dropped
        and (first := seen.setdefault(key, at)) != at
        and whole.stamp[at]
        and all(column[at] == column[first] for column in compared)
    ]


def _sections(opening: str, asides: Asides, whole: Block, repeats: list[int]) -> list[str]:
    """The section of each row; "" for one that is dropped."""
    size = len(whole.row)
    sections = [opening] * size
    starts = [*asides.sections, size]
    for start, stop in pairwise(starts):
        # A section ends where the next day's or person's table begins.
        ends = (at for at in range(start + 1, stop) if at in asides.people or at in asides.days)
        stop = next(ends, stop)
        sections[start:stop] = [asides.sections[start]] * (stop - start)
    # A category column may sort the rows into "done this week" and "plan for next week".
    named = {kind: section_of(kind) for kind in set(whole.kind) if kind}
    if DONE in named.values():
        sections = [named.get(kind or "") or name for kind, name in zip(whole.kind, sections, strict=True)]
    for at in (*asides.dropped, *repeats):
        sections[at] = ""
    return sections


def _line(at: int, asides: Asides, rows: Rows, cells: list[list[Cell]]) -> str:
    """A row under a heading such as "Next week", whose text may stand in any column."""
    return rows.text[at] or max(
        (text for column in cells if is_prose(text := work_text(column[at]))), key=len, default=""
    )


def _select(whole: Block, keep: list[bool], section: str, texts: list[str] | None = None) -> Block:
    whole = replace(whole, section=section, text=texts or whole.text)
    names = ("row", "text", "person", "stamp", "hours", "project", "kind", "status", "fingerprint")
    columns: dict[str, Any] = {name: kept(getattr(whole, name), keep) for name in names}
    return replace(whole, **columns)


def _ignored(columns: list[Column], roles: Roles, dates: Column | None) -> list[str]:
    whole = (
        "text",
        "part",
        "first_name",
        "last_name",
        *SIDE_ROLES,
        *(() if roles.hours else ("start", "end", "break")),
    )
    used = [dates, *roles.hours, *(roles.best(role) for role in ("person", "project", "kind", "status"))]
    used += [column for role in whole for column in roles.of[role]]
    indexes = {column.index for column in used if column}
    return [column.label for column in columns if column.sample and column.index not in indexes]

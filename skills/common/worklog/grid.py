"""Read a grid with days across, and people or tasks down the side."""

import re
from dataclasses import dataclass

from skillway.skills.common.sheets.cells import column_letter, row_texts
from skillway.skills.common.worklog.asides import is_total_label, mentions_total
from skillway.skills.common.worklog.block import DONE, Block, Source, Titles
from skillway.skills.common.worklog.column import is_prose
from skillway.skills.common.worklog.durations import UNITS, parse_hours
from skillway.skills.common.worklog.header import Header
from skillway.skills.common.worklog.measures import own_value, schedule_error
from skillway.skills.common.worklog.vocabulary import SIDE_ROLES, meaning, role_of, section_of, split_label, unit_of
from skillway.skills.common.worklog.wording import could_be_name, is_sign_off, plain, work_text

MARK = re.compile(r"[^\w]{1,3}|[xXoOyYPA1√休早中晚班]|[早中晚夜白]班|出勤|正常")
_TIMESHEET = re.compile(r"(?i)工时|小时|hours|hrs|time ?(?:sheet|card)")


@dataclass
class _Side:
    """The columns beside the days."""

    person: int | None = None
    project: int | None = None
    text: int | None = None
    label: int | None = None  # says what each row holds: work, hours, plans


def read_grid(source: Source, header: Header, end: int, titles: Titles, section: str) -> list[Block]:
    rows = {row: row_texts(source.sheet, row) for row in range(header.body, end)}
    for top, left, _, right in source.sheet["merges"]:
        # Work merged across several days was done on each of them.
        if top in rows and left in header.days and is_prose(rows[top][left]):
            for index in header.days.keys() & range(left, right + 1):
                rows[top][index] = rows[top][left] if role_of(header.names[index]) != "hours" else ""
    filled = [text for cells in rows.values() for index in header.days if (text := work_text(cells[index]))]
    roles = {role_of(name) for name in header.names}
    timed = _TIMESHEET.search(" ".join([*titles.lines, *header.names, source.notes.sheet]))
    marks = sum(bool(MARK.fullmatch(text)) and not (timed and text == "1") for text in filled)
    numbers = sum(parse_hours(text) is not None for text in filled)
    planned = not roles.isdisjoint({"end", "end_date"})
    if (filled and marks > 0.8 * len(filled)) or (planned and (not filled or numbers + marks > len(filled) / 2)):
        raise schedule_error(source)
    if not filled and "text" in roles and any(any(cells) for cells in rows.values()):
        raise schedule_error(source)

    side = _find_side(source, header, rows, of_hours=numbers > 0.8 * len(filled))
    unit = UNITS[next((unit for line in titles.lines if (unit := unit_of(line)) and "分" in line), "hours")]
    blocks = {name: Block(name, "grid", titles, header=header.names) for name in (DONE, *SIDE_ROLES)}
    person = project = None
    last: dict[object, int] = {}  # each day's latest entry, which a row or column of hours may follow
    for row, cells in rows.items():
        beside = [cell for index, cell in enumerate(cells) if cell and index not in header.days]
        if not any(cells):
            continue
        if any(is_total_label(cell) or (mentions_total(cell) and side.text is None) for cell in beside[:3]):
            source.notes.rows("total_rows", [row])
            continue
        if beside and is_sign_off(beside[0]) and beside[0] == next(filter(None, cells)):
            source.notes.rows("signoff_rows", [row])
            continue
        label, value = split_label(beside[0]) if beside else ("", "")
        holds = role_of(cells[side.label]) if side.label is not None else None
        opened = section_of(label) if side.text is None or label.endswith(":") else None
        if opened and side.label is None:
            section = opened
            if value and opened in blocks:
                blocks[opened].add(row, value)
        else:
            if side.person is not None and own_value(cells[side.person]) != "":
                person, section = (
                    plain(cells[side.person]),
                    DONE if section in SIDE_ROLES and len(blocks[DONE].row) else section,
                )
            if side.project is not None and cells[side.project]:
                project = cells[side.project]
        target = blocks.get(holds if holds in SIDE_ROLES else section)
        before = sum(len(block.row) for block in blocks.values())
        if numbers > 0.8 * len(filled) and not beside and len(set(blocks[DONE].row)) > 1:
            source.notes.rows("total_rows", [row])
            continue
        if holds != "hours":
            last = {}
        for index, stamp in header.days.items():
            text, column_holds = work_text(cells[index]), role_of(header.names[index])
            if not text or not target or {holds, column_holds} & {"remark", "status", "project", "other"}:
                continue
            hours = parse_hours(text, unit)
            if hours is not None and stamp in last and "hours" in (holds, column_holds):
                target.hours[last[stamp]] = hours
            elif hours != 0:
                task = work_text(cells[side.text]) if side.text is not None else ""
                last[stamp] = len(target.row)
                who = None if opened and side.label is None else person
                target.add(row, text if hours is None else task, who, stamp, hours, project)
        for index, name in enumerate(header.names):
            if index not in header.days and (role := role_of(name)) in SIDE_ROLES and work_text(cells[index]):
                blocks[role].add(row, cells[index], person, next(iter(header.days.values())))
        if holds != "hours" and before == sum(len(block.row) for block in blocks.values()):
            source.notes.rows("no_work_rows", [row])
    return [block for block in blocks.values() if block.row]


def _find_side(source: Source, header: Header, rows: dict[int, list[str]], of_hours: bool) -> _Side:
    side = _Side()
    unnamed = []
    for index, name in enumerate(header.names):
        values = [cells[index] for cells in rows.values() if cells[index]]
        if index in header.days or not values:
            continue
        chosen = next((role for role, wanted in source.chosen.items() if wanted == name), None)
        source.matched.update([chosen] if chosen else [])
        found = meaning(name)
        role = chosen or ("person" if re.search(r"(?i)姓名|^name\b", name) else found.role if found else None)
        if sum(role_of(value) in ("text", "hours", "plan") for value in values) >= max(2, len(values) / 2):
            side.label = index
        elif role in ("person", "project", "text") and (chosen or getattr(side, role) is None):
            setattr(side, role, index)
        elif role in (None, "date") and index < min(header.days):
            unnamed.append((index, values))
    for index, values in unnamed:
        names = sum(could_be_name(plain(value)) and not role_of(value) for value in values)
        if side.person is None and names >= 0.6 * len(values):
            side.person = index
            source.notes.add("column_guessed", 1, ["person", header.names[index] or column_letter(index)])
        elif side.text is None and of_hours and any(map(is_prose, values)):
            side.text = index
    return side

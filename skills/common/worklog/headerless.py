"""Read a log that has no header: its dates are in a column, or stand as heading lines."""

import re

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import column_letter, height, row_texts, text_of
from skillway.skills.common.worklog.block import DONE, Block, Source
from skillway.skills.common.worklog.column import Column, is_clock, is_prose, make_column
from skillway.skills.common.worklog.dates import day_heading, is_date
from skillway.skills.common.worklog.durations import UNITS, has_unit, parse_hours, span_hours
from skillway.skills.common.worklog.header import TOP_ROWS, Header
from skillway.skills.common.worklog.table import read_rows
from skillway.skills.common.worklog.titles import read_titles
from skillway.skills.common.worklog.wording import CHINESE, could_be_name, is_chinese_name, plain

_TRAILING_LENGTH = re.compile(r"(.+?)[\s,，:：(（-]+((?:[\d.]+ ?[^\W\d]{1,7} ?){1,2})[)）]?")
_LEADING_LENGTH = re.compile(r"([\d.]+ ?[^\W\d]{1,7}|[\d:]+ ?[-~] ?[\d:]+)[\s:：-]+(.+)")


def _heading(cells: list[str]) -> str | None:
    """The day, where the row holds nothing else. "Monday, December 14" may have been cut at its comma."""
    day = day_heading(" ".join(filter(None, cells)))
    return day if day and (sum(map(bool, cells)) == 1 or not any(map(_is_length, cells))) else None


def _is_length(cell: str) -> bool:
    return parse_hours(cell) is not None and not re.fullmatch(r"20\d\d", cell)


def read_headerless(source: Source) -> list[Block]:
    """Empty where the sheet is no such log."""
    sheet = source.sheet
    top = [row_texts(sheet, row) for row in range(min(height(sheet), 400))]
    start = next((row for row, cells in enumerate(top[:TOP_ROWS]) if _heading(cells) or _dated_row(cells)), None)
    if start is None:
        return []
    headings = [row for row in range(start, len(top)) if _heading(top[row])]
    body = [row for row in range(start, len(top)) if any(top[row]) and not _heading(top[row])]
    columns = [make_column(index, "", [top[row][index] for row in body]) for index in range(len(sheet["columns"]))]
    known = _roles(source, [column for column in columns if len(column.sample) >= len(body) * 0.3 or column.index == 0])
    timed = not {"hours", "start"}.isdisjoint(known.values())
    if "date" not in known.values():
        if not body or (len(headings) < 2 and not timed):
            return []
        if not timed and (len(columns) == 1 or (sheet["widths"] and "person" not in known.values())):
            return _read_lines(source, start, top)
        for row in range(start, height(sheet)):
            if sum(bool(column[row]) for column in sheet["columns"]) > 1 and (day := _heading(row_texts(sheet, row))):
                for index, column in enumerate(sheet["columns"]):
                    column[row] = "" if index else day
    if not timed and (
        "text" not in known.values()
        or any(column.share(_is_length) > 0.5 for column in columns if column.index not in known)
    ):
        return []
    for index, role in known.items():
        source.notes.add("column_guessed", role not in source.chosen, [role, column_letter(index)])
    return _read(source, start, top, known)


def _read(source: Source, start: int, top: list[list[str]], known: dict[int, str]) -> list[Block]:
    source.notes.rows("title_rows", [row for row in range(start) if any(top[row])])
    header = Header(start, start, [""] * len(source.sheet["columns"]))
    return read_rows(source, header, height(source.sheet), read_titles(top[:start]), DONE, known)


def _dated_row(cells: list[str]) -> bool:
    return any(map(is_date, cells)) and not any(cell.endswith((":", "：")) for cell in cells)


def _read_lines(source: Source, start: int, top: list[list[str]]) -> list[Block]:
    """Free lines under date headings, which may begin or end with their length: "Fix the login page (2h)"."""
    sheet = source.sheet
    glue = source.separator or " "
    lines = [text_of(glue.join(map(str, row)).strip(glue)) for row in zip(*sheet["columns"], strict=True)]
    texts, lengths = [], []
    for line in lines:
        text, length = re.sub(r"^[-*•·] ", "", line), ""
        if (found := _TRAILING_LENGTH.fullmatch(text[:300])) and parse_hours(found[2]) is not None:
            text, length = found.groups()
        elif (found := _LEADING_LENGTH.fullmatch(text)) and parse_hours(found[1]) is not None:
            length, text = found.groups()
        texts.append(text)
        lengths.append(length)
    source.sheet = {**sheet, "columns": [list(texts), list(lengths)], "widths": [], "merges": []}
    return _read(source, start, top, {0: "text", 1: "hours"})


def _roles(source: Source, columns: list[Column]) -> dict[int, str]:
    known: dict[int, str] = {}
    lengths: list[Column] = []
    clocks, prose = [], []
    for column in columns:
        if column.share(is_date) > 0.6:
            known.update({column.index: "date"} if "date" not in known.values() else {})
        elif column.share(is_clock) > 0.6:
            clocks.append(column)
        elif column.share(_is_length) > 0.6:
            counts_rows = len(column.sample) > 2 and column.sample[:3] == ["1", "2", "3"] and column is columns[0]
            if column.share(lambda cell: has_unit(cell) or span_hours(cell)) > 0.5:
                lengths.insert(0, column)
            elif not counts_rows and column.share(lambda cell: 0 <= (parse_hours(cell) or 0) <= 24) > 0.9:
                lengths.append(column)
        elif column.share(is_prose) > 0.6:
            prose.append(column)
    if len(clocks) >= 2:
        known |= {clocks[0].index: "start", clocks[1].index: "end"}
    lengths += [column for column in clocks[2:] or clocks[: len(clocks) == 1] if column.typical_hours() <= 8]
    if len(lengths) > 1 and source.chosen.keys().isdisjoint(UNITS) and lengths[0].share(has_unit) <= 0.5:
        letters = [column_letter(column.index) for column in lengths]
        raise SkillError(
            "ambiguous_column",
            f"{source.where} has no header, and columns {' and '.join(letters)} could each hold the hours.",
            f"Name the one that does, as in --column hours={letters[0]}.",
        )
    known |= {column.index: "hours" for column in lengths[:1]}
    people = [column for column in prose if column.share(_looks_like_name) > 0.8]
    # With no other text, a name must be a full one and come back, or it may as well be the work.
    recurs = people and len(set(people[0].sample)) < len(people[0].sample)
    if people and (
        len(prose) > 1 or (recurs and people[0].share(lambda cell: " " in cell or CHINESE.search(cell)) > 0.8)
    ):
        known[people[0].index] = "person"
        prose.remove(people[0])
    if prose:
        text = max(prose, key=lambda column: sum(map(len, column.sample)))
        known[text.index] = "text"
        known |= {column.index: "project" for column in prose[:1] if column.index < text.index}
    return known


def _looks_like_name(cell: str) -> bool:
    name = plain(cell)
    return is_chinese_name(name) or (name.istitle() and could_be_name(name))

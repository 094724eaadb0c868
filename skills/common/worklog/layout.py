"""Find the shape of the log on one sheet, and hand it to the reader for that shape."""

import re
from itertools import pairwise
from pathlib import Path

from skillway.skills.common.sheets.cells import height, row_texts
from skillway.skills.common.worklog.block import DONE, Block, NotALog, Source, Titles
from skillway.skills.common.worklog.dates import dates_in, is_date, parse_date
from skillway.skills.common.worklog.day_numbers import date_day_numbers
from skillway.skills.common.worklog.form import read_form
from skillway.skills.common.worklog.grid import read_grid
from skillway.skills.common.worklog.header import SCANNED_ROWS, Header, find_headers, find_unknown_header
from skillway.skills.common.worklog.headerless import read_headerless
from skillway.skills.common.worklog.people_across import read_people_across
from skillway.skills.common.worklog.table import read_rows
from skillway.skills.common.worklog.vocabulary import SIDE_ROLES, role_of, section_of


def read_sheet(source: Source) -> list[Block]:
    date_day_numbers(source)
    sheet = source.sheet
    size = height(sheet)
    if headers := find_headers(source):
        return _dated_by_titles(source, _read_tables(source, headers))
    top = {row: row_texts(sheet, row) for row in range(min(size, SCANNED_ROWS))}
    header = find_unknown_header(source)
    if size <= SCANNED_ROWS and sum(is_date(" ".join(cells)) for cells in top.values()) < 2:
        blocks = read_form(source, top, None)[0]
        if any(block.section == DONE for block in blocks) and not (header and _has_dates_below(source, header)):
            return _dated_by_titles(source, blocks)
        source.notes.all.clear()
    if header and not any(is_date(" ".join(top[row])) for row in range(max(header.top - 1, 0), header.top)):
        return _dated_by_titles(source, _read_tables(source, [header]))
    if blocks := read_headerless(source):
        return blocks
    if any(section_of(cell) == DONE for cells in top.values() for cell in cells[:3] if len(cell) < 20):
        return []
    raise NotALog(
        "not_a_table",
        f"{source.where} is not a work log: it has no table with a header, no form and no dated lines.",
        "It should hold a header row, such as Date, Name, Task, Hours, and a row for each piece of work.",
    )


def _has_dates_below(source: Source, header: Header) -> bool:
    return any(sum(map(is_date, column[header.body : header.body + 20])) > 2 for column in source.sheet["columns"])


def _read_tables(source: Source, headers: list[Header]) -> list[Block]:
    sheet = source.sheet
    # The titles of a later table are the thin rows just above its header.
    starts = [0]
    for earlier, header in pairwise(headers):
        start = header.top
        while start > earlier.body and _is_title(row_texts(sheet, start - 1)):
            start -= 1
        starts.append(start)
    opening = section_of(sheet["name"]) if section_of(sheet["name"]) in SIDE_ROLES else None
    blocks: list[Block] = []
    prefaces: list[Block] = []
    failure = None
    titles: Titles | None = None
    for header, start, end in zip(headers, starts, [*starts[1:], height(sheet)], strict=True):
        lines, titles, section = read_form(
            source, {row: row_texts(sheet, row) for row in range(start, header.top)}, titles
        )
        prefaces += lines
        first = next((index for index, name in enumerate(header.names) if name), 0)
        if section_of(header.names[first]) and not any(sheet["columns"][first][header.body : end]):
            section = section_of(header.names[first]) or section  # a label merged down the side of its table
        section = opening or section
        try:
            if header.days:
                found = read_grid(source, header, end, titles, section)
            else:
                found = read_people_across(source, header, end, titles) or read_rows(
                    source, header, end, titles, section
                )
        except NotALog as error:
            failure, found = failure or error, []
            source.notes.rows("no_work_rows", range(header.body, end))
        earlier_logs = [block for block in blocks if block.section == DONE and any(block.text)]
        if earlier_logs and found and not any(any(block.text) for block in found):
            source.notes.rows("total_rows", [row - 1 for block in found for row in block.row])  # a summary table
        else:
            blocks += found
    if any(block.section == DONE for block in blocks):
        # Above a table of entries, "This week" is a summary of them.
        source.notes.rows(
            "title_rows", sorted({row - 1 for block in prefaces if block.section == DONE for row in block.row})
        )
        return blocks + [block for block in prefaces if block.section != DONE]
    if failure and not any(block.section == DONE for block in prefaces):
        raise failure
    return prefaces + blocks


def _is_title(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    if len(filled) == 1:
        return bool(
            section_of(filled[0]) or dates_in(filled[0]) or re.search(r"(?i)[:：]|汇总|统计|summary|周", filled[0])
        )
    return not filled or role_of(re.split("[:：]", filled[0])[0]) in ("person", "date")


def _dated_by_titles(source: Source, blocks: list[Block]) -> list[Block]:
    """A sheet for each day carries its date in a label or in its name."""
    name = source.notes.sheet
    for block in blocks:
        titles = block.titles
        titles.period = titles.period or dates_in(name)
        if not any(block.stamp):
            weekly = re.search(r"(?i)周报|本周|\bweek", " ".join([*titles.lines, *block.header]))
            one_day = not weekly and len(dates_in(name)) < 2 and len(titles.period) < 2
            day = titles.day or (parse_date(name) if one_day else None)
            if day and day.form != "week" and one_day:
                block.stamp = [day] * len(block.row)
        titles.period = titles.period or (dates_in(Path(source.notes.file).stem) if any(block.stamp) else [])
    return blocks

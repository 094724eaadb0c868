"""Find the log in a workbook: which sheets hold one, and in what shape."""

import datetime as dt
import math
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Book, filled_rows, height, row_texts
from skillway.skills.common.worklog.block import DONE, Block, NotALog, Notes, Source, Titles
from skillway.skills.common.worklog.dates import dates_in, is_date, parse_date
from skillway.skills.common.worklog.day_numbers import date_day_numbers
from skillway.skills.common.worklog.form import read_form
from skillway.skills.common.worklog.grid import read_grid
from skillway.skills.common.worklog.header import SCANNED_ROWS, Header, find_headers, find_unknown_header
from skillway.skills.common.worklog.headerless import read_headerless
from skillway.skills.common.worklog.people_across import read_people_across
from skillway.skills.common.worklog.table import read_rows
from skillway.skills.common.worklog.vocabulary import SIDE_ROLES, role_of, section_of
from skillway.skills.common.worklog.wording import could_be_name, is_chinese_name, plain

_SUPPORTING_SHEET = re.compile(
    r"汇总|统计|合计|总览|概览|说明|封面|目录|示例|样例|范例|模板|选项|下拉|字典|配置|名单|透视|"
    r"\b(?:summary|totals?|overview|pivot|dashboard|cover|instructions?|read ?me|help|guide|about|examples?|template|"
    r"lists?|look-?ups?|options|settings|config|legend)\b",
    re.IGNORECASE,
)
_WORDS_AROUND_A_NAME = re.compile(
    r"(?i)的?(?:个人)?(?:工作)?(?:周报|日报|日志|工时|记录|总结)表?|第\d+周|\d+[年月日]|'s\b|"
    r"(?<![a-z])(?:time ?sheet|work ?log|weekly|report|log|hours|export|copy|(?:week|wk|w) ?\d+)(?![a-z\d])|"
    r"(?<![a-z\d])\d+|[-_()（）\[\]]"
)


@dataclass
class SheetLog:
    source: Source
    blocks: list[Block]

    @property
    def done(self) -> list[Block]:
        return [block for block in self.blocks if block.section == DONE]

    @property
    def strength(self) -> int:
        """3 for dated work text, 2 for dated hours, 1 for work text with no dates, 0 for less."""
        dated = any(any(block.stamp) for block in self.done)
        return 2 * dated + any(any(block.text) for block in self.done)

    @property
    def hours(self) -> float:
        return sum(sum(filter(None, block.hours)) for block in self.done)

    @property
    def names_people(self) -> bool:
        return any(any(block.person) for block in self.done)

    def give_to(self, person: str) -> None:
        for block in self.blocks:
            block.person = [name or person for name in block.person]


def name_in(title: str) -> str:
    """What is left of a file or sheet name without dates and words such as "timesheet"."""
    return plain(_WORDS_AROUND_A_NAME.sub(" ", title.replace("_", " "))).strip(" .")


def read_sheets(
    book: Book, file: str, chosen: dict[str, str], matched: set[str], monday: dt.date | None, notes: list[Notes]
) -> list[SheetLog]:
    logs, skipped = [], []
    failures: list[SkillError] = []
    for sheet in book["sheets"]:
        source = Source(sheet, Notes(file, sheet["name"]), book["separator"], chosen, matched, monday)
        try:
            logs.append(SheetLog(source, _read_sheet(source) if sheet["columns"] else []))
        except SkillError as error:
            if not isinstance(error, NotALog) and not _SUPPORTING_SHEET.search(sheet["name"]):
                raise
            failures.append(error)
            skipped.append(source)
    kept = [log for log in logs if log.blocks and not _only_supports(log, logs)]
    if not any(log.blocks for log in kept):
        blank = any(log.source.sheet["columns"] for log in logs)
        if failures and not blank:
            raise next((error for error in failures if error.code != "not_a_table"), failures[0])
        raise SkillError(
            "no_entries",
            f"{file} has no entries: no row below its header holds work text or hours.",
            "Add a row for each piece of work, with its date, name, description and hours.",
        )
    for source in skipped + [log.source for log in logs if not any(log is other for other in kept)]:
        notes.append(Notes(file, source.notes.sheet))
        notes[-1].add("sheet_skipped", filled_rows(source.sheet))
    _name_by_sheet(kept, [log for log in logs if log.source.sheet["columns"] and not log.blocks])
    notes += [log.source.notes for log in kept]
    return kept


def _only_supports(log: SheetLog, logs: list[SheetLog]) -> bool:
    """Whether the sheet sums up, explains or lists what the other sheets log."""
    others = [other for other in logs if other is not log and other.done]
    main = [other for other in others if not _SUPPORTING_SHEET.search(other.source.notes.sheet)]
    if _SUPPORTING_SHEET.search(log.source.notes.sheet) and any(
        other.strength >= min(log.strength, 2) for other in main
    ):
        return True
    better = [other for other in others if other.strength > log.strength]
    if not better or not log.done:
        return False
    if log.source.by_day_numbers:  # beside a log of the work, a month of hours is attendance
        return True
    if log.strength == 0 or (log.hours and math.isclose(log.hours, sum(other.hours for other in better), abs_tol=0.05)):
        return True
    form = any(block.shape == "form" for block in log.done) and log.names_people
    return log.strength == 1 and not form and not log.hours


def _name_by_sheet(logs: list[SheetLog], blank: list[SheetLog]) -> None:
    nameless = [log for log in logs if log.done and not log.names_people]
    names = {id(log): name_in(log.source.notes.sheet) for log in logs + blank}
    likely = [name for name in names.values() if could_be_name(name)]
    for log in nameless:
        name = names[id(log)]
        several = len(set(likely)) >= 2 and len(likely) >= len(logs) / 2
        # Among sheets named after people, a rare surname is a name too.
        fits = could_be_name(name) or (re.fullmatch(r"[\u3400-\u9fff]{2,3}", name) and len(likely) >= len(logs) - 1)
        if (several and fits) or is_chinese_name(name):
            log.give_to(name)
            log.source.notes.add("person_from_sheet", 1, [name])


def _read_sheet(source: Source) -> list[Block]:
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

"""Which sheets of a workbook hold a log, and whose it is."""

import datetime as dt
import math
import re
from dataclasses import dataclass

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Book, filled_rows
from skillway.skills.common.worklog.block import DONE, Block, NotALog, Notes, Source
from skillway.skills.common.worklog.layout import read_sheet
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
            logs.append(SheetLog(source, read_sheet(source) if sheet["columns"] else []))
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

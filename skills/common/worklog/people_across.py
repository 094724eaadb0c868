"""Read a grid with days down the side and a column for each person, holding their work or their hours."""

from skillway.skills.common.worklog.asides import is_total_label
from skillway.skills.common.worklog.block import DONE, Block, Source, Titles
from skillway.skills.common.worklog.column import Column, is_prose, make_column
from skillway.skills.common.worklog.dates import is_date, parse_date
from skillway.skills.common.worklog.header import Header
from skillway.skills.common.worklog.vocabulary import meaning, role_of
from skillway.skills.common.worklog.wording import could_be_name, is_chinese_name, plain, work_text

_BESIDE_PEOPLE = ("text", "project", "remark", "total", "other")


def read_people_across(source: Source, header: Header, end: int, titles: Titles) -> list[Block]:
    """Empty if the table is no such grid."""
    if source.chosen or sum(map(_is_name, header.names)) < 2:
        return []
    columns = [
        make_column(index, name, cells[header.body : end])
        for index, (name, cells) in enumerate(zip(header.names, source.sheet["columns"], strict=True))
    ]
    days = [column for column in columns if column.share(is_date) > 0.6]
    rest = [column for column in columns if column.sample and column not in days]
    people = [column for column in rest if role_of(column.name) not in _BESIDE_PEOPLE]
    if not days or len(people) < 2 or not all(_is_name(column.name) for column in people):
        return []
    beside = {role_of(column.name): column for column in reversed(rest) if column not in people}
    task, project = beside.get("text"), beside.get("project")
    of_hours = _hold_hours(people)
    if not of_hours and (task or not all(map(_holds_work, people))):
        return []
    if of_hours:
        source.notes.add("column_guessed", 1, ["hours", ", ".join(column.name for column in people)])
    block = Block(DONE, "grid", titles, header=header.names)
    stamp = None
    for at, day in enumerate(days[0].cells):
        row, stamp = header.body + at, stamp if day == "" else parse_date(day)
        what, where = (work_text(column.cells[at]) if column else "" for column in (task, project))
        filled = [column for column in people if (column.hours if of_hours else work_text)(column.cells[at])]
        if is_total_label(what) or is_total_label(work_text(day)):
            source.notes.rows("total_rows", [row])
        elif not stamp or not (filled or what):
            source.notes.rows("no_work_rows", [row] if filled or day != "" else [])
        elif not filled:
            block.add(row, what, None, stamp, None, where or None)
        else:
            for column in filled:
                cell = column.cells[at]
                text, hours = (what, column.hours(cell)) if of_hours else (work_text(cell), None)
                block.add(row, text, plain(column.name), stamp, hours, where or None)
    return [block]


def _is_name(header: str) -> bool:
    return could_be_name(plain(header)) and not header[0].islower() and not meaning(header)


def _holds_work(column: Column) -> bool:
    # An English header could be any word, so its cells must read like work and not like a label.
    sure = is_chinese_name(plain(column.name))
    return column.share(is_prose if sure else lambda cell: " " in cell or not cell.isascii()) >= 0.6


def _hold_hours(people: list[Column]) -> bool:
    """Counts under English headers, such as Commits and Tests, fill every row. People skip each other's tasks."""
    if not all(_mostly_hours(column) for column in people):
        return False
    worked = [[bool(column.hours(cell)) for cell in column.cells] for column in people]
    rows = [row for row in zip(*worked, strict=True) if any(row)]
    sparse = sum(not all(row) for row in rows) >= len(rows) / 2
    return sparse or all(is_chinese_name(plain(column.name)) for column in people)


def _mostly_hours(column: Column) -> bool:
    return column.share(lambda cell: column.hours(cell) is not None) > 0.9 and column.typical_hours() <= 12

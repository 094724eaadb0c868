"""Mend the rows of a csv file that have more cells than its header."""

from skillway.skills.common.sheets.cells import Cell
from skillway.skills.common.worklog.block import Source
from skillway.skills.common.worklog.durations import parse_hours
from skillway.skills.common.worklog.header import Header
from skillway.skills.common.worklog.vocabulary import role_of


def rejoin_cut_cells(source: Source, header: Header, cells: list[list[Cell]], known: dict[int, str] | None) -> None:
    """A separator typed without quotes cuts a cell in two, and leaves the row longer than the header."""
    widths = source.sheet["widths"]
    roles = known or {index: role_of(name) or "" for index, name in enumerate(header.names) if name}
    width = max(roles, default=0) + 1
    if not widths or width >= len(cells) or (not known and widths[header.body - 1] == len(cells)):
        return
    timed = [index for index, role in roles.items() if role in ("hours", "time")]
    text = min((index for index, role in roles.items() if role == "text"), default=width - 1)
    for at, fields in enumerate(widths[header.body : header.body + len(cells[0])]):
        row = [str(column[at]) for column in cells[:fields]] if fields > width else []
        while len(row) > width and not row[-1].strip():
            row.pop()
        if len(row) <= width:
            continue
        for cut in (width - 1, text):
            stop = cut + len(row) - width + 1
            joined = [*row[:cut], source.separator.join(row[cut:stop]), *row[stop:]]
            if all(not joined[index].strip() or parse_hours(joined[index]) is not None for index in timed):
                for column, cell in zip(cells, joined + [""] * (len(cells) - width), strict=True):
                    column[at] = cell
                break

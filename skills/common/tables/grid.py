"""Where a clean table lies in its sheet."""

from dataclasses import dataclass
from pathlib import Path

from skillway.skills.common.sheets.book import read_book
from skillway.skills.common.sheets.cells import Book, Sheet, text_of
from skillway.skills.common.sheets.table import Table


@dataclass
class Grid:
    book: Book
    sheet: Sheet
    positions: dict[str, int]  # each of the table's columns, from 0


def locate(table: Table, path: Path, encoding: str | None) -> Grid:
    book = read_book(path, encoding)
    sheet = next(sheet for sheet in book["sheets"] if sheet["name"] == table.sheet)
    candidates = iter(enumerate(sheet["columns"]))
    positions = {}
    # The table keeps the sheet's order, and leaves out only columns that have neither a name nor a value.
    for name, cells in table.columns.items():
        filled = cells.count("") < len(cells)
        for index, column in candidates:
            if filled:
                found = any(text_of(column[number - 1]) for number in table.row_numbers)
            else:
                above = [" ".join(text_of(cell).split()) for cell in column[: table.row_numbers[0] - 1]]
                found = any(label and label in name for label in above)
            if found:
                positions[name] = index
                break
    return Grid(book, sheet, positions)

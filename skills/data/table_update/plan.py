"""Which cells a request changes, and the diff that a person approves."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Cell, column_index, column_letter, each, height, text_of
from skillway.skills.common.sheets.table import Table, read_table
from skillway.skills.common.tables.rows import Value, counted, find_column, folded, rows_from, text
from skillway.skills.common.tables.xlsx import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, PLAIN_NUMBER

SHOWN_LINES = 1000
# The row from 1 and the column from 0: A1 is (1, 0).
Place = tuple[int, int]


@dataclass
class Plan:
    path: Path
    table: Table
    changes: dict[Place, Value] = field(default_factory=dict)
    added: list[dict[int, Value]] = field(default_factory=list)

    @property
    def last_row(self) -> int:
        """New rows go below this one."""
        return self.table.row_numbers[-1]

    @property
    def summary(self) -> str:
        return f"{counted(len(self.changes), 'cell')} changed and {counted(len(self.added), 'row')} added"

    def old(self, row: int, column: int) -> Cell:
        columns = self.table.source["columns"]
        return columns[column][row - 1] if column < len(columns) and row <= height(self.table.source) else ""

    def diff(self) -> list[str]:
        names = {index: name for name, index in self.table.positions.items()}
        lines = []
        for row, column in sorted(self.changes)[:SHOWN_LINES]:
            label = ", ".join(filter(None, [text_of(self.old(row, min(names)))[:40], names.get(column)]))
            old, new = text(self.old(row, column)), text(self.changes[row, column])
            lines.append(f"{address(row, column)} ({' '.join(label.split())}): {old!r} → {new!r}")
        for row, cells in enumerate(self.added[:SHOWN_LINES], self.last_row + 1):
            lines.append(f"+ row {row}: " + ", ".join(f"{names[c]}: {text(value)!r}" for c, value in cells.items()))
        more = len(self.changes) + len(self.added) - len(lines)
        return lines + [f"… and {more:,} more"] * bool(more)


def make_plan(input_data: dict[str, Any]) -> Plan:
    path, encoding = Path(input_data["path"]), input_data["encoding"]
    where, values = input_data["where"], input_data["set"]
    if (where is None) != (not values) or not (values or input_data["cells"] or input_data["add"]):
        suggestion = "Give `where` with `set` (an empty `where` means every row), or `add`, or `cells`."
        raise SkillError("invalid_arguments", "It is not clear what to change.", suggestion)
    table = read_table(path, input_data["sheet"], encoding)
    plan = Plan(path, table)

    def position(name: str) -> int:
        return plan.table.positions[find_column(name, plan.table.positions)]

    wanted = {parse_address(name): value for name, value in (input_data["cells"] or {}).items()}
    if values:
        by_column = {position(name): value for name, value in values.items()}
        wanted |= {(row, column): value for row in _matching(table, where) for column, value in by_column.items()}
    plan.changes = {place: value for place, value in wanted.items() if text(value) != text(plan.old(*place))}
    if input_data["add"]:
        columns = {position(name): cells for name, cells in rows_from(input_data["add"]).columns.items()}
        plan.added = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return plan


def address(row: int, column: int) -> str:
    return f"{column_letter(column)}{row}"


def parse_address(name: str) -> Place:
    found = re.fullmatch(r"\$?([A-Za-z]{1,3})\$?([1-9][0-9]{0,6})", name.strip())
    if not found or int(found[2]) > MAX_SHEET_ROWS or column_index(found[1]) >= MAX_SHEET_COLUMNS:
        raise SkillError("invalid_arguments", f"{name!r} is not a cell.", "Name one cell, such as B3.")
    return int(found[2]), column_index(found[1])


def _matching(table: Table, where: dict[str, Any]) -> list[int]:
    keep = [True] * len(table.row_numbers)
    for name, wanted in where.items():
        allowed = {_key(value) for value in (wanted if isinstance(wanted, list) else [wanted])}
        keys = each(_key, table.columns[find_column(name, table.columns)])
        keep = [kept and key in allowed for kept, key in zip(keep, keys, strict=True)]
    if not any(keep):
        asked = " and ".join(f"{name} = {text(value)!r}" for name, value in where.items())
        raise SkillError("no_match", f"No row has {asked}.", "Give the whole value as the table spells it.")
    return [number for number, kept in zip(table.row_numbers, keep, strict=True) if kept]


def _key(value: Value) -> str | Decimal:
    """12.50 equals 12.5, but 007 is not 7."""
    typed = folded(value)
    return Decimal(typed) if PLAIN_NUMBER.fullmatch(typed) else typed

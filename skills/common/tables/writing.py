"""Rows as csv, xlsx, JSON or Markdown. In each, text stays text and ids stay as typed."""

import re
from collections.abc import Callable
from pathlib import Path

import orjson

from skillway.skills.common.report.markup import escape
from skillway.skills.common.sheets.cells import each
from skillway.skills.common.tables import csv_text
from skillway.skills.common.tables.rows import Rows, texts
from skillway.skills.common.tables.xlsx import write_xlsx

_is_bare = re.compile(r"[^\W_][\w.,:/@ -]*[^\W_]|[^\W_]").fullmatch


def write_csv(path: Path, rows: Rows) -> None:
    csv_text.write_csv(path, [[name, *texts(column)] for name, column in rows.columns.items()])


def write_json(path: Path, rows: Rows) -> None:
    path.write_bytes(orjson.dumps(rows.records(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def write_markdown(path: Path, rows: Rows) -> None:
    columns = [each(_markdown, [name, "---", *texts(column)]) for name, column in rows.columns.items()]
    for column in columns:
        column[1] = "---"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"| {' | '.join(row)} |\n" for row in zip(*columns, strict=True))


def _markdown(value: str) -> str:
    return value if "_" not in value and _is_bare(value) else escape(value)


WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    ".csv": write_csv,
    ".xlsx": write_xlsx,
    ".json": write_json,
    ".md": write_markdown,
}

"""Rows from a spreadsheet, a JSON file or a Markdown table."""

import html
import json
import re
from pathlib import Path

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Progress
from skillway.skills.common.sheets.limits import MAX_FILE_BYTES, check_size
from skillway.skills.common.sheets.table import read_table
from skillway.skills.common.tables.rows import Rows, counted, rows_from

_RULE = re.compile(r"\s*\|?(?:\s*:?-+:?\s*\|)*\s*:?-+:?\s*\|?\s*")
_MARKDOWN_CELL = re.compile(r"((?:[^|\\]|\\.?)*)\|")
_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|(<br ?/?>)|&#?\w+;")


def read_rows(
    path: Path, sheet: str | None, encoding: str | None, progress: Progress | None = None, *, totals: bool = False
) -> tuple[Rows, list[str]]:
    """The rows, and sentences on what else the file holds. With `totals`, total rows stay in their places."""
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json_rows(path, _read_text(path, encoding)), []
    if suffix in (".md", ".markdown"):
        return _markdown_rows(path, _read_text(path, encoding))
    table = read_table(path, sheet, encoding, progress, totals=totals)
    notes = [f"Left out {counted(number, f'{cause} row')}." for cause, number in table.left_out.items()]
    if others := [name for name in table.sheets if name != table.sheet]:
        notes.append(f"This is the sheet {table.sheet}; name `sheet` for another: {', '.join(others)}.")
    return Rows(dict(table.columns)), notes


def _read_text(path: Path, encoding: str | None) -> str:
    try:
        check_size(path, "bytes", path.stat().st_size, MAX_FILE_BYTES)
        return path.read_text(encoding or "utf-8-sig")
    except OSError as error:
        raise SkillError("not_found", f"{path} cannot be opened: {error.strerror}.", "Check its path.") from error
    except (UnicodeError, LookupError) as error:
        cause = f"{path.name} cannot be read as {encoding or 'UTF-8'}."
        raise SkillError("encoding", cause, "Name its `encoding`, such as gbk or utf-16.") from error


def _json_rows(path: Path, content: str) -> Rows:
    def whole_number(digits: str) -> int | str:
        # Past 64 bits, the readers of JSON round it.
        return int(digits) if len(digits) < 19 else digits

    if path.suffix.lower() != ".json":
        content = "[" + ",\n".join(line for line in content.split("\n") if line.strip()) + "]"
    try:
        return rows_from(json.loads(content, parse_int=whole_number))
    except (ValueError, RecursionError) as error:
        raise SkillError("unreadable", f"{path.name} is not valid JSON: {error}.", "Correct that place.") from error


def _markdown_rows(path: Path, content: str) -> tuple[Rows, list[str]]:
    lines = content.split("\n")
    rules = [n for n, line in enumerate(lines) if n and "|" in line and "|" in lines[n - 1] and _RULE.fullmatch(line)]
    if not rules:
        suggestion = "A table has a header line, then a line such as |---|---|, then its rows."
        raise SkillError("not_a_table", f"{path.name} holds no Markdown table.", suggestion)
    start = rules[0]
    end = next((number for number in range(start, len(lines)) if "|" not in lines[number]), len(lines))
    rows = [_markdown_cells(line) for line in [lines[start - 1], *lines[start + 1 : end]]]
    for number, row in enumerate(rows, start + 1):
        if len(row) > len(rows[0]):
            cause = f"{path.name}, line {number}: the row has more cells than the header."
            raise SkillError("unreadable", cause, "Write a | inside a cell as \\|.")
    return rows_from(rows), ["This is the file's first table; it has more."] * (rules[-1] > end)


def _markdown_cells(line: str) -> list[str]:
    def unescaped(found: re.Match[str]) -> str:
        return found[1] or ("\n" if found[2] else html.unescape(found[0]))

    line = line.strip().removeprefix("|")
    cells = _MARKDOWN_CELL.findall(line + "|") if "\\" in line else line.split("|")
    cells = [cell.strip() for cell in (cells if cells[-1] else cells[:-1])]
    return [_MARKDOWN_ESCAPE.sub(unescaped, cell) for cell in cells] if re.search(r"[\\&<]", line) else cells

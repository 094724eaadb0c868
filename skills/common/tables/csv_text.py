"""Write csv, in which a cell has no type to say that it is text. A leading apostrophe says so."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from skillway.skills.common.sheets.cells import each, mostly_distinct

# What a spreadsheet program would run. A signed figure and a lone dash are safe.
_FORMULA = r"(?![-+]\d[\d.,]*(?:%|[eE][-+]?\d+)?\Z|-+\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r])"
# What it would rewrite: a plus, leading zeros, ids past its 11 shown digits, an exponent or a short date.
_REWRITTEN = r"\+\d|(?:0\d+|\d{12,}|\d+[eE]\d+|\d{1,2}[-/]\d{1,2})$"


def field_writer(separator: str = ",", for_excel: bool = False) -> Callable[[object], str]:
    """Gives a cell as it stands in the file. A program needs its ids as typed, so only `for_excel` guards those."""
    needs_guard = re.compile(f"{_FORMULA}|{_REWRITTEN}" if for_excel else _FORMULA).match

    def field(value: object) -> str:
        if not isinstance(value, str):
            return "" if value is None else str(value)
        if not value[:1].isalpha() and needs_guard(value):
            value = "'" + value
        if separator in value or '"' in value or "\n" in value or "\r" in value:
            return '"' + value.replace('"', '""') + '"'
        return value

    return field


def write_csv(path: Path, *tables: Sequence[Sequence[object]], for_excel: bool = False) -> None:
    """The tables, each as its columns, one below the other. `csv.writer` would quote each repeat of a value anew."""
    field = field_writer(for_excel=for_excel)
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write("\ufeff")  # tells Excel that it is UTF-8
        for columns in tables:
            fields = [map(field, column) if mostly_distinct(column) else each(field, column) for column in columns]
            lines: Iterator[str] = map(",".join, zip(*fields, strict=True))
            if len(columns) == 1:  # an empty line would be no row
                lines = (line or '""' for line in lines)
            while batch := list(islice(lines, 1_000)):
                file.write("\r\n".join(batch) + "\r\n")

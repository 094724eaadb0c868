"""Write csv, in which a cell has no type to say that it is text. A leading apostrophe says so."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from skillway.skills.common.sheets.cells import each

# What a spreadsheet program would run. A signed figure and a lone dash are safe.
_FORMULA = r"(?![-+]\d[\d.,]*(?:%|[eE][-+]?\d+)?\Z|-+\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r])"
# What it would rewrite: a plus, leading zeros, ids past its 11 shown digits, an exponent or a short date.
_REWRITTEN = r"\+\d|(?:0\d+|\d{12,}|\d+[eE]\d+|\d{1,2}[-/]\d{1,2})$"
_is_formula = re.compile(_FORMULA).match
_is_changed = re.compile(f"{_FORMULA}|{_REWRITTEN}").match


def field(separator: str, for_excel: bool, value: object) -> str:
    """One cell as it stands in the file. A program needs its ids as typed, so only `for_excel` guards those."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if not value[:1].isalpha() and (_is_changed if for_excel else _is_formula)(value):
        value = "'" + value
    if separator in value or '"' in value or "\n" in value or "\r" in value:
        return '"' + value.replace('"', '""') + '"'
    return value


def write_csv(path: Path, *tables: Sequence[Sequence[object]], for_excel: bool = False) -> None:
    """The tables, each as its columns, one below the other. `csv.writer` would quote each repeat of a value anew."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write("\ufeff")  # tells Excel that it is UTF-8
        for columns in tables:
            fields = [each(partial(field, ",", for_excel), column) for column in columns]
            if len(fields) == 1:  # an empty line would be no row
                fields = [[cell or '""' for cell in fields[0]]]
            lines = map(",".join, zip(*fields, strict=True))
            while batch := list(islice(lines, 1_000)):
                file.write("\r\n".join(batch) + "\r\n")

"""What each column of a table holds."""

import math
import re
from collections import Counter
from typing import Any

from skillway.skills.common.sheets.cells import Cell

# A leading zero or more than 15 digits marks an id, which is not for adding up.
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3})+|(?=\.))(?:\.\d+)?(?:[eE][-+]?\d\d?)?")
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,(?:\d{1,2}|\d{4,})")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T][\d:]+)?")
_WIDE = "０１２３４５６７８９．，－＋"
_FULL_WIDTH = str.maketrans(_WIDE, "0123456789.,-+")
_SWAP_MARKS = str.maketrans(",.", ".,")


def describe(cells: list[Cell]) -> dict[str, Any]:
    counts = Counter(cells)
    blanks = counts.pop("", 0)
    filled = len(cells) - blanks
    facts: dict[str, Any] = {"type": "empty", "filled": filled, "blank": blanks, "distinct": len(counts)}
    if not filled:
        return facts
    comma = any(isinstance(cell, str) and _DECIMAL_COMMA.fullmatch(cell) for cell in counts)
    numbers = [(number, n) for cell, n in counts.items() if (number := _number(cell, comma)) is not None]
    numeric = sum(n for _, n in numbers)
    if numeric >= 0.8 * filled:
        total = math.fsum(number * n for number, n in numbers)
        figures = {"sum": total, "mean": total / numeric, "min": min(numbers)[0], "max": max(numbers)[0]}
        rounded = {name: float(f"{figure:.15g}") for name, figure in figures.items()}
        return facts | {"type": "number", "not_numbers": filled - numeric} | rounded
    if all(isinstance(cell, str) and _DATE.fullmatch(cell) for cell in counts):
        return facts | {"type": "date", "min": min(counts), "max": max(counts)}
    return facts | {"type": "text", "commonest": [[str(cell)[:80], n] for cell, n in counts.most_common(5)]}


def _number(cell: Cell, decimal_comma: bool) -> float | None:
    if not isinstance(cell, str):
        return cell
    text = cell.translate(_FULL_WIDTH) if cell[0] in _WIDE else cell
    text = text.translate(_SWAP_MARKS) if decimal_comma and "," in text else text
    return float(text.replace(",", "")) if _NUMBER.fullmatch(text) else None

"""Rows in one shape, whichever way a caller gave them."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import orjson

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import records_of
from skillway.skills.common.sheets.limits import MAX_CELLS

# A blank is "". Only JSON brings booleans, nulls, lists and objects.
Value = Any


@dataclass
class Rows:
    columns: dict[str, list[Value]]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def records(self) -> list[dict[str, Value]]:
        return records_of(self.columns)

    def only(self, names: Sequence[str]) -> "Rows":
        found = [find_column(name, self.columns) for name in names]
        return Rows({name: self.columns[name] for name in found})


def rows_from(given: Any) -> Rows:
    """From a list of objects, of lists (header first) or of plain values, or from a result that holds such a list."""
    items = _list_in(given)
    kinds = set(map(type, items))
    if kinds == {list}:
        header = [text(name) for name in items[0]]
        if len(set(header)) < len(header) or max(map(len, items)) > len(header):
            raise _not_rows("The first list must name each column once.")
        return rows_from([dict(zip(header, row, strict=False)) for row in items[1:]])
    if kinds != {dict}:
        if kinds & {dict, list}:
            raise _not_rows("The rows are not all of one kind.")
        return Rows({"value": items})
    names = dict.fromkeys(chain.from_iterable(items))
    if not names or len(names) * len(items) > MAX_CELLS:
        raise _not_rows(f"The rows have {len(names):,} different fields; a table has 1 to {MAX_CELLS:,} cells.")
    return Rows({name: [item.get(name, "") for item in items] for name in names})


def find_column(name: str, names: Iterable[str]) -> str:
    """The column that a person means, whatever its letter case and spacing."""
    names = list(names)
    matches = [name] if name in names else [other for other in names if _squeezed(other) == _squeezed(name)]
    if len(matches) != 1:
        raise SkillError("no_such_column", f"There is no column {name!r}.", f"The columns are: {', '.join(names)}.")
    return matches[0]


def text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, dict | list):
        return orjson.dumps(value).decode()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def texts(column: list[Value]) -> list[str]:
    return column if set(map(type, column)) <= {str} else list(map(text, column))


def folded(value: Value) -> str:
    """For comparing: without letter case, full-width forms and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text(value)).casefold().split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _list_in(given: Any) -> list[Any]:
    if isinstance(given, dict):
        lists = {name: value for name, value in given.items() if isinstance(value, list)}
        tables = [name for name, value in lists.items() if value and isinstance(value[0], dict)] or list(lists)
        if "all_rows" in lists or len(tables) == 1:
            given = lists["all_rows" if "all_rows" in lists else tables[0]]
        elif tables:
            raise _not_rows(f"It holds several lists ({', '.join(tables)}), so name one.")
        else:
            given = [given]
    if not isinstance(given, list):
        raise _not_rows(f"{text(given)[:60]!r} is not a list of rows.")
    if not given:
        raise SkillError("empty", "There are no rows, so nothing was done.", "Check the step that gave them.")
    return given


def _not_rows(cause: str) -> SkillError:
    return SkillError("not_rows", cause, "Give a list of objects, or a result's reference such as ref:….all_rows.")


def _squeezed(name: str) -> str:
    return folded(name).replace("_", "").replace(" ", "")

"""Turn the rows that a reader gives into columns, without ever holding them all as rows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from skillway.skills.common.sheets.cells import Cell, Progress
from skillway.skills.common.sheets.limits import MAX_CELLS, check_size

# Few enough to stay in the processor's cache.
_BATCH_ROWS = 1_000
_PROGRESS_ROWS = 50_000
_SHARED_VALUES = 20_000


def gather(
    path: Path,
    rows: Iterable[Sequence[Any]],
    total: int,
    progress: Progress,
    as_cells: Callable[[Sequence[Any]], Sequence[Cell]] = lambda cells: cells,
) -> tuple[list[list[Cell]], list[int]]:
    """The columns, and each row's length. A value that repeats in its column is one object, and so costs little."""
    columns: list[list[Cell]] = []
    seen: list[dict[Cell, Cell]] = []
    widths: list[int] = []
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH_ROWS)):
        done = len(widths)
        widths += map(len, batch)
        width = max(len(columns), *widths[done:])
        check_size(path, "cells", width * len(widths), MAX_CELLS)
        while len(columns) < width:
            columns.append([""] * done)
            seen.append({})
        for column, known, values in zip_longest(columns, seen, zip_longest(*batch, fillvalue="")):
            cells = as_cells(values or [""] * len(batch))
            column.extend(map(known.setdefault, cells, cells) if len(known) < _SHARED_VALUES else cells)
        if total > _PROGRESS_ROWS and (len(widths) % _PROGRESS_ROWS == 0 or len(widths) == total):
            progress(len(widths), total)
    return columns, widths

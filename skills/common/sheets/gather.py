"""Turn the rows that a reader gives into packed columns, without ever holding them all as rows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from skillway.skills.common.sheets.cells import Cell, Progress
from skillway.skills.common.sheets.limits import MAX_CELLS, check_size
from skillway.skills.common.sheets.packing import BATCH_ROWS, Packed, Packer

_PROGRESS_ROWS = 50_000


def gather(
    path: Path,
    rows: Iterable[Sequence[Any]],
    total: int,
    progress: Progress,
    as_cells: Callable[[Sequence[Any]], Sequence[Cell]] = lambda cells: cells,
) -> tuple[list[Packed], list[int]]:
    """The columns, and each row's length. `total` is the number of rows to expect."""
    columns: list[Packer] = []
    widths: list[int] = []
    rows = iter(rows)
    while batch := list(islice(rows, BATCH_ROWS)):
        done = len(widths)
        widths += map(len, batch)
        width = max(len(columns), *widths[done:])
        check_size(path, "cells", width * len(widths), MAX_CELLS)
        columns += (Packer(blanks=done) for _ in range(width - len(columns)))
        for column, values in zip_longest(columns, zip_longest(*batch, fillvalue="")):
            column.add(as_cells(values or [""] * len(batch)))
        if total > _PROGRESS_ROWS and (len(widths) % _PROGRESS_ROWS == 0 or len(widths) == total):
            progress(len(widths), total)
    return [column.packed() for column in columns], widths

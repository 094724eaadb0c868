"""xlsx, xls and ods files."""

import datetime as dt
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
)

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.archive import WORKBOOK, blocks, sheet_parts
from skillway.skills.common.sheets.cells import BookOf, Cell, Progress, SheetOf, column_index, each
from skillway.skills.common.sheets.gather import gather
from skillway.skills.common.sheets.limits import MAX_CELLS, MAX_UNPACKED_BYTES, check_size
from skillway.skills.common.sheets.memory import give_back_memory
from skillway.skills.common.sheets.merges import ODS_CONTENT, ods_merges, xlsx_merges
from skillway.skills.common.sheets.packing import Packed, Packer

_LARGE_BYTES = 2**20
_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)><[^/]')


def read_workbook(path: Path, progress: Progress) -> BookOf[Packed]:
    try:
        starts, parts = _check_archive(path) if zipfile.is_zipfile(path) else ({}, {})
        sheets = _read_sheets(path, parts, ODS_CONTENT in starts, progress)
    except PasswordError as error:
        raise SkillError("unreadable", f"{path.name} is locked with a password.", "Save a copy without one.") from error
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, RuntimeError) as error:
        raise SkillError(
            "unreadable",
            f"{path.name} is damaged, or is not a workbook ({error}).",
            "Open it in a spreadsheet program and save it as xlsx or csv.",
        ) from error
    if path.stat().st_size > _LARGE_BYTES:
        give_back_memory()
    date1904 = re.search(rb'date1904="(1|true)"', starts.get(WORKBOOK, b"")) is not None
    return BookOf(path=str(path), separator="", date1904=date1904, sheets=sheets)


def _read_sheets(path: Path, parts: dict[str, str], is_ods: bool, progress: Progress) -> list[SheetOf[Packed]]:
    sheets, cells = [], 0
    # calamine lets go of the interpreter, so the merges are found on a second core meanwhile.
    with ThreadPoolExecutor(1) as beside, _open(path, is_xlsx=bool(parts)) as workbook:
        scan = beside.submit(lambda: ods_merges(path) if is_ods else xlsx_merges(path, parts) if parts else {})
        names = [about.name for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        for name in names:
            scanned = is_ods or name in parts
            source = workbook.get_sheet_by_name(name, load_merged_cells=not scanned)
            cells += (source.end[0] + 1) * (source.end[1] + 1) if source.end else 0
            check_size(path, "cells", cells, MAX_CELLS)
            merges = scan.result().get(name, []) if scanned else [[*a, *b] for a, b in source.merged_cell_ranges]
            sheets.append(SheetOf(name=name, columns=_columns(path, source, progress), merges=merges, widths=[]))
    return sheets


def _check_archive(path: Path) -> tuple[dict[str, bytes], dict[str, str]]:
    """Refuse what would not fit in memory before calamine allocates it. Gives each part's start, and `sheet_parts`."""
    with zipfile.ZipFile(path) as archive:
        check_size(path, "bytes unpacked", sum(part.file_size for part in archive.infolist()), MAX_UNPACKED_BYTES)
        starts = {}
        for name in archive.namelist():
            with archive.open(name) as part:
                starts[name] = part.read(8192)
            declared = _DIMENSION.search(starts[name])
            if declared and _area([declared.groups()]) > MAX_CELLS:
                # Formatting alone can stretch the declared range, so look at the cells that hold something.
                corners: list[Sequence[bytes]] = []
                for found in filter(None, map(_FILLED_CELL.findall, blocks(archive, name))):
                    corners += [found[-1], max(found, key=lambda cell: (len(cell[0]), cell[0]))]
                    check_size(path, "cells", _area(corners), MAX_CELLS)
        return starts, sheet_parts(archive)


def _area(corners: Sequence[Sequence[bytes]]) -> int:
    return (1 + max(column_index(cell[0].decode()) for cell in corners)) * max(int(cell[1]) for cell in corners)


def _open(path: Path, is_xlsx: bool) -> CalamineWorkbook:
    # From a path calamine goes by the extension. From a stream it goes by the content, and holds copies of it all.
    try:
        with path.open("rb") as file:
            return CalamineWorkbook.from_object(path if is_xlsx and path.suffix == ".xlsx" else file)
    except CalamineError as error:
        if isinstance(error, PasswordError) or not zipfile.is_zipfile(path):
            raise
    # Some programs write zip timestamps that calamine rejects and Python does not.
    repacked = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(repacked, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    repacked.seek(0)
    return CalamineWorkbook.from_filelike(repacked)


def _columns(path: Path, source: CalamineSheet, progress: Progress) -> list[Packed]:
    if source.start is None or source.end is None:
        return []
    total = source.end[0] + 1
    columns, _ = gather(path, source.iter_rows(preserve_errors=True), total, progress, _plain_column)
    # iter_rows keeps the empty rows above the cells, and drops the empty columns to their left.
    margin = [Packer(blanks=total).packed() for _ in range(source.start[1])]
    return margin + columns


def _plain_column(cells: Sequence[Any]) -> Sequence[Cell]:
    kinds = set(map(type, cells))
    if kinds <= {str, float, int}:
        return cells
    # True equals 1, so a column that holds it cannot be done by distinct value.
    return list(map(_plain, cells)) if kinds & {bool, CellError} else each(_plain, cells)


def _plain(value: Any) -> Cell:
    match value:
        case bool():
            return str(value).upper()
        case str() | float() | int():
            return value
        case dt.datetime():
            return (
                (value + dt.timedelta(milliseconds=500)).isoformat(" ", "seconds") if value.year < 9999 else str(value)
            )
        case dt.time():
            return _clock(value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6)
        case dt.timedelta():
            return _clock(value.total_seconds())
        case CellError():
            return value.value
    return str(value)


def _clock(seconds: float) -> str:
    whole = round(abs(seconds))
    return f"{'-' * (seconds < 0)}{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}"

"""Open a file by what it holds, since exports often carry the wrong extension."""

from pathlib import Path

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Book, BookOf, Progress
from skillway.skills.common.sheets.delimited import read_delimited
from skillway.skills.common.sheets.limits import MAX_FILE_BYTES, check_size
from skillway.skills.common.sheets.memory import collector_paused
from skillway.skills.common.sheets.packing import Packed, unpack, unpack_book
from skillway.skills.common.sheets.workbook import read_workbook

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_MARKS = (b"%pdf", b"\x89png", b"\xff\xd8\xff", b"\x1f\x8b", b"<!doctype", b"<html", b"<?xml", b"<table")


def read_book(path: str | Path, encoding: str | None = None, progress: Progress | None = None) -> Book:
    """Every cell of an xlsx, xls, ods, csv or tsv file. Raises SkillError where that cannot be had."""
    return unpack_book(read_packed_book(path, encoding, progress))


def read_packed_book(path: str | Path, encoding: str | None, progress: Progress | None) -> BookOf[Packed]:
    path = Path(path)
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise SkillError("not_found", f"{path} {cause}.", "Give the path of an xlsx, xls, ods, csv or tsv file.")
    check_size(path, "bytes", path.stat().st_size, MAX_FILE_BYTES)
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise SkillError(
            "unreadable", f"{path} cannot be opened: {error.strerror}.", "Check that you may read the file."
        ) from error
    if start.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith(_OTHER_MARKS):
        raise SkillError(
            "not_a_table",
            f"{path.name} is not a table file: it holds a web page, XML, a PDF, a picture or an archive.",
            "Open it in a spreadsheet program and save it as xlsx or csv.",
        )
    report = progress or (lambda done, total: None)
    with collector_paused():
        book = (
            read_workbook(path, report) if start.startswith(_WORKBOOK_MARKS) else read_delimited(path, encoding, report)
        )
    if not any(str(cell).strip() for sheet in book["sheets"] for column in sheet["columns"] for cell in unpack(column)):
        raise SkillError(
            "empty",
            f"{path.name} is empty: it has no rows.",
            "It should hold a header row, such as Date, Name, Task, Hours, and a row for each record below it.",
        )
    return book

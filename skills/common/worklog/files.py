"""Several files as one log: files and rows given twice count once, and a file's name may be its person."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from skillway.skills.common.sheets.cells import Book
from skillway.skills.common.worklog.block import DONE, Block, Notes
from skillway.skills.common.worklog.sheet_logs import SheetLog, name_in, read_sheets
from skillway.skills.common.worklog.timeline import DAY, settle
from skillway.skills.common.worklog.wording import could_be_name


@dataclass
class Part:
    """A block with its rows placed in time."""

    block: Block
    notes: Notes
    dates: list[str | None]
    places: list[str | None]  # the date or, for a row with none, a day of the period that it belongs to
    period: tuple[dt.date, dt.date] | None
    repeated: set[int]  # positions of rows that an earlier file holds too


def read_files(
    books: list[Book], monday: dt.date | None, chosen: dict[str, str], matched: set[str], order: str | None
) -> tuple[list[Part], list[Notes]]:
    notes: list[Notes] = []
    files: list[tuple[str, Book, list[SheetLog], list[Part]]] = []
    for book, file in zip(books, _short_names(books), strict=True):
        own_notes = [Notes(file)]
        copies = ((name, logs) for name, other, logs, _ in files if other["sheets"] == book["sheets"])
        twin = next((name for name, logs in copies if _names_people(logs) or not _two_people(file, name)), None)
        if twin is None:
            logs = read_sheets(book, file, chosen, matched, monday, own_notes)
            parts = _place(book, file, logs, monday, order)
            twin = next((name for name, _, _, other in files if _same_entries(parts, other, file, name)), None)
        if twin is None:
            files.append((file, book, logs, parts))
            notes += own_notes
        else:
            notes.append(Notes(file))
            notes[-1].add("same_file", 1, [twin])
    if len(files) > 1:
        for file, _, logs, _ in files:
            if not _names_people(logs) and (name := _person_in(file)):
                for log in logs:
                    log.give_to(name)
                notes.append(Notes(file))
                notes[-1].add("person_from_file", 1, [name])
        _mark_overlaps([parts for *_, parts in files])
    return [part for *_, parts in files for part in parts], notes


def _names_people(logs: list[SheetLog]) -> bool:
    return any(log.names_people for log in logs)


def _two_people(*files: str) -> bool:
    """As in ann.csv and ben.csv, who did the same work; not ann.csv and "ann final.csv"."""
    one, other = (name_in(Path(file).stem).casefold() for file in files)
    return all(len(name) > 1 and could_be_name(name) for name in (one, other)) and not {*one.split()} & {*other.split()}


def _short_names(books: list[Book]) -> list[str]:
    paths = [Path(book["path"]) for book in books]
    clashes = Counter(path.name for path in set(paths))
    return [path.name if clashes[path.name] == 1 else f"{path.parent.name}/{path.name}" for path in paths]


def _person_in(file: str) -> str:
    path = Path(file)
    name = name_in(path.stem)
    return name_in(path.parent.name) if len(path.parts) > 1 else name


def _place(book: Book, file: str, logs: list[SheetLog], monday: dt.date | None, order: str | None) -> list[Part]:
    order = order or next((log.source.order for log in logs if log.source.order), None)
    timeline = settle(book, file, [block for log in logs for block in log.blocks], monday, order)
    parts = []
    for log in logs:
        for block in log.blocks:
            dates = places = timeline.days(block, log.source.notes)
            period = None
            if block.stamps_are_periods or any(stamp.form == "week" for stamp in block.distinct_stamps):
                dates = [None] * len(places)
            elif not any(dates) and (period := timeline.period(block)):
                middle = period[0] + (period[1] - period[0]).days // 2 * DAY
                places = [middle.isoformat()] * len(dates)
            parts.append(Part(block, log.source.notes, dates, places, period, set()))
    return parts


def _same_entries(parts: list[Part], others: list[Part], file: str, other_file: str) -> bool:
    """The same export in another format."""
    if len(parts) != len(others) or not all(
        (a.block.text, a.block.person, a.places, a.block.hours)
        == (b.block.text, b.block.person, b.places, b.block.hours)
        for a, b in zip(parts, others, strict=True)
    ):
        return False
    return any(any(part.block.person) for part in parts) or name_in(Path(file).stem) == name_in(Path(other_file).stem)


def _mark_overlaps(files: list[list[Part]]) -> None:
    """Exports of overlapping periods hold the same rows."""
    earlier: dict[tuple[int, str | None, str], str] = {}
    for parts in files:
        own: dict[tuple[int, str | None, str], str] = {}
        for part in parts:
            block = part.block
            keys = [(key, person, block.section) for key, person in zip(block.fingerprint, block.person, strict=False)]
            repeated = [at for at, key in enumerate(keys) if key in earlier and part.dates[at]]
            part.repeated = set(repeated)
            if repeated and block.section == DONE:
                part.notes.rows("overlap_rows", [block.row[at] - 1 for at in repeated], [earlier[keys[repeated[0]]]])
            own |= dict.fromkeys(keys, part.notes.file)
        earlier |= {key: file for key, file in own.items() if key not in earlier}

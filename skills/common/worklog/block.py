"""What the readers of tables, grids and forms share: their options, their result and their notes."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Sheet
from skillway.skills.common.worklog.dates import Stamp
from skillway.skills.common.worklog.model import Note, NoteCode

DONE = "done"
EXAMPLES = 5


class NotALog(SkillError):
    """A sheet that holds no work log. It is an error only where no other sheet holds one."""


@dataclass
class Titles:
    """What the lines above a table, or the labels of a form, say about its rows."""

    person: str | None = None
    person_rank: int = 9  # of the label that gave the name
    project: str | None = None
    day: Stamp | None = None  # a labelled date
    period: list[Stamp] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


@dataclass
class Block:
    """Rows of one section of one sheet, as columns."""

    section: str  # DONE, or the kind of a side item
    shape: Literal["table", "grid", "form"]
    titles: Titles
    row: list[int] = field(default_factory=list)  # from 1
    text: list[str] = field(default_factory=list)
    person: list[str | None] = field(default_factory=list)
    stamp: list[Stamp | None] = field(default_factory=list)
    hours: list[float | None] = field(default_factory=list)
    project: list[str | None] = field(default_factory=list)
    kind: list[str | None] = field(default_factory=list)
    status: list[str | None] = field(default_factory=list)
    fingerprint: Sequence[int] = ()  # of the whole row; empty outside dated tables
    stamps_are_periods: bool = False  # they place a row in a week without dating it
    header: list[str] = field(default_factory=list)

    @cached_property
    def distinct_stamps(self) -> list[Stamp]:
        """In reading order. For use once the sheet is read."""
        return list(filter(None, dict.fromkeys(self.stamp)))

    def add(
        self,
        index: int,
        text: str,
        person: str | None = None,
        stamp: Stamp | None = None,
        hours: float | None = None,
        project: str | None = None,
        kind: str | None = None,
    ) -> None:
        self.row.append(index + 1)
        self.text.append(text)
        self.person.append(person or self.titles.person)
        self.stamp.append(stamp)
        self.hours.append(hours)
        self.project.append(project or self.titles.project)
        self.kind.append(kind)
        self.status.append(None)


class Notes:
    """The notes on one sheet or file, one for each code."""

    def __init__(self, file: str = "", sheet: str = "") -> None:
        self.file, self.sheet = file, sheet
        self.all: list[Note] = []

    def add(self, code: NoteCode, count: int, values: Iterable[str] = (), indexes: Iterable[int] = ()) -> None:
        rows = [index + 1 for index in islice(indexes, EXAMPLES)]
        if count:
            self.all.append(Note(code=code, count=count, file=self.file, sheet=self.sheet, rows=rows, values=[*values]))

    def rows(self, code: NoteCode, indexes: Sequence[int], examples: Iterable[str] = ()) -> None:
        values = [example[:40] for example in islice(examples, 50)]
        note = next((note for note in self.all if note["code"] == code), None)
        if note is None:
            self.add(code, len(indexes), list(dict.fromkeys(values))[:EXAMPLES], indexes)
        else:
            note["count"] += len(indexes)
            note["rows"] = sorted({*note["rows"], *(index + 1 for index in indexes[:EXAMPLES])})[:EXAMPLES]
            note["values"] = list(dict.fromkeys(note["values"] + values))[:EXAMPLES]


@dataclass
class Source:
    """One sheet while it is read."""

    sheet: Sheet
    notes: Notes
    separator: str
    chosen: dict[str, str]  # the user's --column options
    matched: set[str]  # the roles of `chosen` whose header was found, on any sheet
    monday: dt.date | None  # of the week that the user gave
    by_day_numbers: bool = False  # its header's dates were days of the month
    order: str | None = None  # the day/month order, where a header spells it out

    @property
    def where(self) -> str:
        return f"{self.notes.file}, sheet {self.notes.sheet}" if self.notes.sheet else self.notes.file

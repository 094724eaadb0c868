"""What reading work logs gives: the result of the `worklog_entries` step, as plain JSON."""

from typing import Literal, TypedDict

Language = Literal["zh", "en"]
ItemKind = Literal["plan", "unfinished", "risk", "help"]

WeekRule = Literal[
    "given",  # the user named the week
    "all",  # every date falls within seven days, so every row counts
    "latest",  # the dates span more, so the latest ISO week was taken
    "undated",  # the log has no dates
]


class Entries(TypedDict):
    """The counted entries in reading order, as lists of one length. Between steps, long ones are packed."""

    text: list[str]  # as typed; "" where the row has hours and no text
    person: list[str | None]
    date: list[str | None]  # YYYY-MM-DD
    hours: list[float | None]  # a row's hours stand on its first entry; its other entries have None
    project: list[str | None]
    kind: list[str | None]  # the log's own category column
    status: list[str | None]  # as typed; a progress figure reads "80%"
    file: list[str]  # the file's name, with folders only where two files share one
    sheet: list[str]  # "" in a csv or tsv file
    row: list[int]  # as a spreadsheet program numbers it; entries from one row share it


class Item(TypedDict):
    """Something said beside the work done."""

    kind: ItemKind
    text: str
    person: str | None
    date: str | None
    project: str | None
    file: str
    sheet: str
    row: int


NoteCode = Literal[
    # Left out. `count` is a number of rows unless the comment says otherwise.
    "sheet_skipped",  # a sheet that holds no log; count: its filled rows
    "same_file",  # a file that repeats another and counts once; values: [the other file]
    "overlap_rows",  # rows that an earlier file holds too, counted once; values: [the other file]
    "duplicate_rows",  # whole-row repeats within a sheet, counted once
    "title_rows",  # titles and labels above the header, and headings between the rows
    "header_rows",  # the header, repeated
    "total_rows",  # totals and subtotals
    "signoff_rows",  # approval, signature and footnote lines
    "no_work_rows",  # rows with neither work text nor hours
    "out_of_week",  # count: entries; values: [their first date, their last date]
    "undated_left_out",  # count: entries with no date, in a log that spans several weeks
    "columns_ignored",  # count: columns; values: their headers
    # Merged or assumed.
    "filled_down",  # rows that took their person or date from above
    "lists_split",  # cells that gave several entries
    "names_merged",  # count: spellings; values: [the name kept, the other spellings…]
    "person_from_sheet",  # values: [the name]
    "person_from_file",  # values: [the name]
    "hours_from_times",  # rows whose hours are the end time minus the start time
    "days_as_hours",  # rows given in days, counted at 8 hours a day
    "year_assumed",  # rows whose date has no year; values: the years taken
    "column_guessed",  # a column chosen by its cells; values: [role, header or letter]; --column settles it
    "undated_counted",  # count: entries with no date that were counted in the week
    # Not understood. The entry still counts, without that value.
    "hours_unread",  # values: examples of the cells
    "date_unread",  # values: examples of the cells
    "hours_unusual",  # negative, or above 24 on one dated row, and counted as typed; values: examples
]


class Note(TypedDict):
    """One thing that was dropped, merged, assumed or not understood, and where."""

    code: NoteCode
    count: int
    file: str  # "" where the note is about all files
    sheet: str  # "" in a csv or tsv file, and where the note is about a whole file
    rows: list[int]  # the first few rows concerned; may be empty
    values: list[str]  # see the code; may be empty


class WorkLog(TypedDict):
    week: str | None  # "2026-W51"; with rule "all", the week that holds most entries; None with no dates or period
    week_rule: WeekRule
    period: list[str] | None  # [first, last] day that the report covers: the week, or a form's stated period
    entries: int
    people: list[str]  # sorted by code point
    hours: float | None
    dates: list[str] | None  # [first, last] of the counted entries
    language: Language
    records: Entries  # by reference
    items: list[Item]  # by reference
    absent: list[str]  # by reference: seen in earlier weeks and not in this one, sorted
    notes: list[Note]  # by reference

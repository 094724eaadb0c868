"""From the cells of some files to the entries of one week."""

import math
from collections import Counter
from itertools import chain, compress, repeat
from typing import Any, cast

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import Book, each, kept, to_search
from skillway.skills.common.sheets.memory import collector_paused
from skillway.skills.common.worklog.block import DONE, Notes
from skillway.skills.common.worklog.files import Part, read_files
from skillway.skills.common.worklog.model import Entries, Item, ItemKind, Language, NoteCode, WorkLog
from skillway.skills.common.worklog.roles import CHOOSABLE, NO_COLUMN
from skillway.skills.common.worklog.week import Window, parse_week, pick_week
from skillway.skills.common.worklog.wording import CHINESE, may_split, says_nothing, split_items


def read_work_log(
    books: list[Book], week: str | None = None, columns: dict[str, str] | None = None, date_order: str | None = None
) -> WorkLog:
    """Raises SkillError for a file that is no log, and for a doubt that could change a figure."""
    chosen = columns or {}
    if unknown := [role for role in chosen if role not in CHOOSABLE]:
        raise SkillError(
            "bad_column", f"--column has no role {unknown[0]!r}.", f"The roles are {', '.join(CHOOSABLE)}."
        )
    monday = parse_week(week) if week else None
    matched = {role for role, name in chosen.items() if name.lower() in NO_COLUMN}
    with collector_paused():
        parts, notes = read_files(books, monday, chosen, matched, date_order)
        if missing := [name for role, name in chosen.items() if role not in matched]:
            headers = ", ".join(dict.fromkeys(name for part in parts for name in part.block.header if name))
            raise SkillError(
                "bad_column", f"No column is headed {missing[0]!r}.", f"Give --column a letter or one of: {headers}."
            )
        done = [part for part in parts if part.block.section == DONE]
        rows_by_day = Counter(filter(None, chain.from_iterable(part.places for part in done)))
        notes.append(Notes())
        _merge_spellings(parts, notes[-1])
        return _count(parts, pick_week(rows_by_day, monday), rows_by_day, notes)


def _merge_spellings(parts: list[Part], notes: Notes) -> None:
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(chain.from_iterable(part.block.person for part in parts)):
        if name:
            spellings.setdefault(name.casefold(), []).append(name)
    first = {name: names[0] for names in spellings.values() for name in names[1:]}
    for names in spellings.values():
        notes.add("names_merged", len(names) if len(names) > 1 else 0, names)
    for part in parts if first else []:
        part.block.person = [first.get(name or "", name) for name in part.block.person]


def _count(parts: list[Part], window: Window, rows_by_day: Counter[str], notes: list[Notes]) -> WorkLog:
    found: list[dict[str, list[Any]]] = []
    items: list[Item] = []
    earlier: set[str | None] = set()
    outside = {day for day in rows_by_day if not window.first <= day <= window.last}
    # A row with no date counts unless its file has other weeks that it could belong to.
    several_weeks = {
        part.notes.file for part in parts if part.block.section == DONE and not outside.isdisjoint(part.places)
    }
    period = None
    for part in parts:
        block, undated_count = part.block, part.notes.file not in several_weeks
        if block.section != DONE and not any(part.places):
            undated_count = undated_count or _sheet_is_current(part, parts, window)
        inside = {day: bool(day and window.first <= day <= window.last) for day in set(part.places)} | {
            None: undated_count
        }
        if block.section != DONE and window.rule != "given" and block.shape == "table":
            inside |= {day: True for day in inside if day and day > window.last}  # a plan is dated ahead
        keep = each(inside.__getitem__, part.places)
        for at in part.repeated:
            keep[at] = False
        if block.section != DONE:
            items += _items(part, keep)
            continue
        found.append(_entries(part, keep))
        _note_dates(part, keep, window, dated=bool(rows_by_day))
        period = period or (part.period if any(keep) else None)
        if outside:
            earlier.update(
                name for name, day in zip(block.person, part.places, strict=True) if day and day < window.first
            )
    records = _end_to_end(found)
    if not records["text"]:
        raise _nothing_in(window, rows_by_day)

    people = set(filter(None, records["person"]))
    dates = sorted(filter(None, set(records["date"])))
    timed = any(hours is not None for hours in records["hours"])
    covered = [day.isoformat() for day in period] if period and not dates else [window.first, window.last]
    return WorkLog(
        week=window.week,
        week_rule=window.rule,
        period=covered if window.week else None,
        entries=len(records["text"]),
        people=sorted(people),
        hours=round(math.fsum(filter(None, records["hours"])), 2) if timed else None,
        dates=[dates[0], dates[-1]] if dates else None,
        language=_language(records["text"], parts),
        records=records,
        items=items,
        absent=sorted(name for name in earlier - people if name),
        notes=[note for group in notes for note in group.all],
    )


def _sheet_is_current(part: Part, parts: list[Part], window: Window) -> bool:
    """An undated plan goes with the last entries on its sheet, or with the latest week."""
    days = [day for other in parts if other.notes is part.notes for day in set(other.places) if day]
    return window.first <= max(days) <= window.last if days else window.rule == "latest"


def _nothing_in(window: Window, rows_by_day: Counter[str]) -> SkillError:
    if not rows_by_day:
        return SkillError("no_entries", "The log has no entries, only plans or remarks.", "Add the work that was done.")
    latest = pick_week(Counter([max(rows_by_day)]), None).week
    return SkillError(
        "no_entries",
        f"The log has no entries in {window.week} ({window.first} to {window.last}). "
        f"Its dates run from {min(rows_by_day)} to {max(rows_by_day)}.",
        f"Choose another week, such as --week {latest}.",
    )


def _end_to_end(tables: list[dict[str, list[Any]]]) -> Entries:
    pieces = {name: [table[name] for table in tables] for name in Entries.__annotations__}
    return cast(Entries, {name: own[0] if len(own) == 1 else [*chain(*own)] for name, own in pieces.items()})


def _entries(part: Part, keep: list[bool]) -> dict[str, list[Any]]:
    block = part.block
    sources: dict[str, list[Any]] = {
        name: getattr(block, name) for name in ("text", "person", "hours", "project", "kind", "status", "row")
    }
    columns = {name: kept(values, keep) for name, values in [*sources.items(), ("date", part.dates)]}
    odd = {hours for hours in set(columns["hours"]) if hours and not 0 < hours <= 24}
    if odd:
        rows = zip(columns["row"], columns["hours"], columns["date"], strict=True)
        unusual = {row - 1: f"{hours:g}" for row, hours, day in rows if hours in odd and (day or hours < 0)}
        part.notes.rows("hours_unusual", list(unusual), unusual.values())
    listed = filter(may_split, to_search(columns["text"])) if block.shape != "form" else ()
    lists = {text: split_items(text) for text in listed}
    if lists:
        split = [lists.get(text) or [text] for text in columns["text"]]
        counts = list(map(len, split))
        part.notes.rows(
            "lists_split", [row - 1 for row, count in zip(columns["row"], counts, strict=True) if count > 1]
        )
        hours = [
            value for spent, n in zip(columns["hours"], counts, strict=True) for value in (spent, *[None] * (n - 1))
        ]
        columns = {name: list(chain.from_iterable(map(repeat, values, counts))) for name, values in columns.items()}
        columns |= {"text": list(chain.from_iterable(split)), "hours": hours}
    size = len(columns["text"])
    return columns | {"file": [part.notes.file] * size, "sheet": [part.notes.sheet] * size}


def _note_dates(part: Part, keep: list[bool], window: Window, dated: bool) -> None:
    if all(keep) and all(part.places):
        return
    block = part.block
    sizes = each(lambda text: len(split_items(text)) if may_split(text) else 1, block.text)
    undated = [at for at, day in enumerate(part.places) if not day]
    if undated and (dated or window.rule == "given"):
        code: NoteCode = "undated_counted" if keep[undated[0]] else "undated_left_out"
        part.notes.add(code, sum(sizes[at] for at in undated), indexes=(block.row[at] - 1 for at in undated))
    away = [at for at, day in enumerate(part.places) if day and not keep[at] and at not in part.repeated]
    days = sorted({part.places[at] or "" for at in away})
    part.notes.add(
        "out_of_week", sum(sizes[at] for at in away), days[:1] + days[-1:], (block.row[at] - 1 for at in away)
    )


def _items(part: Part, keep: list[bool]) -> list[Item]:
    block = part.block
    rows = compress(zip(block.text, block.person, part.dates, block.project, block.row, strict=True), keep)
    place = {"kind": cast(ItemKind, block.section), "file": part.notes.file, "sheet": part.notes.sheet}
    return [
        cast(Item, {**place, "text": item, "person": person, "date": date, "project": project, "row": row})
        for text, person, date, project, row in rows
        for item in split_items(text)
        if not says_nothing(item)
    ]


def _language(texts: list[str], parts: list[Part]) -> Language:
    """That of the work text or, where it is mixed or missing, of the header."""
    sample = [text for text in texts[:: len(texts) // 200 + 1] if text]
    share = sum(bool(CHINESE.search(text)) for text in sample) / max(len(sample), 1)
    labels = "".join(chain.from_iterable(part.block.header or part.block.titles.lines for part in parts[:5]))
    return "zh" if share >= 0.5 or (CHINESE.search(labels) and (share > 0 or not sample)) else "en"

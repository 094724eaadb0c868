"""Add up a week's entries by group, task, person and day, keeping as much as a person will read."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from operator import itemgetter
from typing import NamedTuple, TypeVar

from skillway.skills.common.report.facts import Group, Grouping, Listing, Person, Place, Share, Sourced, Task
from skillway.skills.common.report.markup import clip
from skillway.skills.common.report.words import Words
from skillway.skills.common.sheets.cells import places
from skillway.skills.common.worklog.model import Entries, Item
from skillway.skills.report.report_facts.kinds import guess_kinds

MAX_TASKS = 150  # Up to here every task is listed; past it, the largest of each group.
TASKS_WHEN_SHORTENED = 60
MAX_GROUPS = 20
MAX_PEOPLE = 40
MAX_ITEMS = 30
MAX_OWNERS = 4
MAX_ROWS = 10
ROWS_WHEN_SHORTENED = 3
TEXT_LENGTH = 500
NAME_LENGTH = 80

Key = TypeVar("Key")
Value = TypeVar("Value")
Origin = tuple[str, str, int]
Name = str | None


class Total(NamedTuple):
    hours: float
    entries: int
    timed: bool  # some of the entries have hours


def _buckets(keys: Iterable[Key], values: Iterable[Value]) -> dict[Key, list[Value]]:
    buckets = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        buckets[key].append(value)
    return buckets


def _heaviest(weights: dict[Key, float], limit: int) -> list[Key]:
    return [value for value, _ in heapq.nlargest(limit, weights.items(), key=itemgetter(1))]


class Tally:
    """Goes through whole columns in order: on a long log, picking out one group's rows is several times slower."""

    def __init__(self, records: Entries, words: Words) -> None:
        self.shortened = False
        self._records = records
        self._words = words
        self._hours = [hours or 0.0 for hours in records["hours"]]
        self._timed = [hours is not None for hours in records["hours"]]
        self._shared: set[int] = set()
        if not all(self._timed):
            self._share_row_hours()
        self.grouping, self._group_of = self._choose_grouping()
        self._by_group = self._totals(self._group_of)
        self.group_count = len(self._by_group.keys() - {None})

    def groups(self) -> tuple[list[Group], Share | None]:
        by_project = self.grouping == "project"
        unnamed = self._words.label("no_project" if by_project else "no_kind")
        shown, others = self._largest(self._by_group, MAX_GROUPS, "other_projects" if by_project else "other_kinds")
        texts = self._records["text"]
        weights = self._weights(texts, self._group_of, shown)
        brief = sum(map(len, weights.values())) > MAX_TASKS
        limit = max(3, TASKS_WHEN_SHORTENED // max(len(shown), 1)) if brief else MAX_TASKS
        top = {name: _heaviest(weights[name], limit) for name in shown}
        wanted = {text for tasks in top.values() for text in tasks}
        listed = places(map(wanted.__contains__, texts))
        members = _buckets(((self._group_of[at], texts[at]) for at in listed), listed)
        self.shortened |= any(len(tasks) > limit for tasks in weights.values())
        groups: list[Group] = [
            {
                **self._share(name or unnamed, total),
                "named": name is not None,
                "tasks": [self._task(text, members[name, text]) for text in top[name]],
                "more_tasks": len(weights[name]) - len(top[name]),
            }
            for name, total in shown.items()
        ]
        return groups, others

    def people(self) -> tuple[list[Person], Share | None]:
        names = self._records["person"]
        if not any(names):
            return [], None
        shown, others = self._largest(self._totals(names), MAX_PEOPLE, "other_people")
        groups, tasks = self._weights(self._group_of, names, shown), self._weights(self._records["text"], names, shown)
        people: list[Person] = [
            {
                **self._share(name or self._words.label("no_person"), total),
                "groups": [clip(group, NAME_LENGTH) for group in _heaviest(groups[name], 3) if group],
                "tasks": [clip(text, NAME_LENGTH) for text in _heaviest(tasks[name], 2) if text],
            }
            for name, total in shown.items()
        ]
        return people, others

    def days(self) -> list[Share]:
        days = sorted(self._totals(self._records["date"]).items(), key=lambda day: (not day[0], day[0]))
        return [self._share(day or "", total) for day, total in days]

    def listing(self, items: list[Item]) -> Listing:
        same = list(_buckets((item["text"] for item in items), range(len(items))).items())
        self.shortened |= len(same) > MAX_ITEMS
        shown = [
            self._sourced(
                text,
                [items[at]["person"] for at in indexes],
                [(items[at]["file"], items[at]["sheet"], items[at]["row"]) for at in indexes],
            )
            for text, indexes in same[:MAX_ITEMS]
        ]
        return {"shown": shown, "more": len(same) - len(shown)}

    def _choose_grouping(self) -> tuple[Grouping, list[str | None]]:
        if any(self._records["project"]):
            return "project", self._records["project"]
        if any(self._records["kind"]):
            return "kind", self._records["kind"]
        kinds = guess_kinds(self._records["text"], self._words)
        # Headings that place only a few of the entries would mislead more than help.
        if kinds.count(None) >= 0.6 * len(kinds):
            return "none", self._records["kind"]
        return "guessed", kinds

    def _share_row_hours(self) -> None:
        """A row's hours stand on its first entry, but belong to all of them."""
        records = self._records
        hours, rows = records["hours"], records["row"]
        columns = records["file"], records["sheet"], records["date"], records["person"]
        first_of: dict[int, int] = {}
        for at in places(not timed for timed in self._timed):
            if at and rows[at] == rows[at - 1] and all(c[at] == c[at - 1] for c in columns):
                first_of[at] = first_of.get(at - 1, at - 1)
        for first, rest in _buckets(first_of.values(), first_of).items():
            if total := hours[first]:
                for at in (first, *rest):
                    self._hours[at], self._timed[at] = total / (1 + len(rest)), True
                    self._shared.add(at)

    def _totals(self, names: list[Name]) -> dict[Name, Total]:
        hours = _buckets(names, self._hours)
        timed = hours if all(self._timed) else set(compress(names, self._timed))
        return {name: Total(sum(own), len(own), name in timed) for name, own in hours.items()}

    def _share(self, name: str, *totals: Total) -> Share:
        hours = round(sum(total.hours for total in totals), 2) if any(total.timed for total in totals) else None
        return {"name": self._clip(name, NAME_LENGTH), "hours": hours, "entries": sum(t.entries for t in totals)}

    def _largest(self, totals: dict[Name, Total], limit: int, label: str) -> tuple[dict[Name, Total], Share | None]:
        ranked = sorted(totals, key=lambda name: (name is not None, *totals[name][:2]), reverse=True)
        rest = [name for name in ranked[limit // 2 :] if name is not None] if len(ranked) > limit else []
        shown = {name: totals[name] for name in ranked}
        if not rest:
            return shown, None
        self.shortened = True
        return shown, self._share(self._words.label(label, len(rest)), *map(shown.pop, rest))

    def _weights(self, values: Sequence[Key], names: list[Name], shown: Iterable[Name]) -> dict[Name, dict[Key, float]]:
        """For each name shown, its values, weighed by their hours and then by their entries."""
        weights: dict[Name, dict[Key, float]] = {name: {} for name in shown}
        rows = zip(names, values, self._hours, strict=True)
        for name, value, hours in compress(rows, map(weights.__contains__, names)):
            own = weights[name]
            own[value] = own.get(value, 0.0) + hours + 1e-6
        return weights

    def _task(self, text: str, indexes: list[int]) -> Task:
        records = self._records
        in_time = sorted(indexes, key=lambda at: records["date"][at] or "")
        latest = {records["person"][at]: status for at in in_time if (status := records["status"][at])}
        statuses = list(dict.fromkeys(latest.values()))
        self.shortened |= len(statuses) > MAX_OWNERS
        total = Total(sum(self._hours[at] for at in indexes), len(indexes), any(self._timed[at] for at in indexes))
        origins = [(records["file"][at], records["sheet"][at], records["row"][at]) for at in indexes]
        return {
            **self._sourced(text, [records["person"][at] for at in indexes], origins),
            "statuses": [self._clip(status, NAME_LENGTH) for status in statuses[:MAX_OWNERS]],
            "hours": self._share("", total)["hours"],
            "shared_hours": not self._shared.isdisjoint(indexes),
            "entries": len(indexes),
        }

    def _sourced(self, text: str, people: list[str | None], origins: list[Origin]) -> Sourced:
        owners = [name for name in dict.fromkeys(people) if name]
        origins = list(dict.fromkeys(origins))
        named = owners if len(owners) <= MAX_OWNERS else owners[:2]
        cited = origins if len(origins) <= MAX_ROWS else origins[:ROWS_WHEN_SHORTENED]
        self.shortened |= len(named) < len(owners) or len(cited) < len(origins)
        by_sheet = _buckets((origin[:2] for origin in cited), (origin[2] for origin in cited))
        places: list[Place] = [{"file": file, "sheet": sheet, "rows": rows} for (file, sheet), rows in by_sheet.items()]
        return {
            "text": self._clip(text, TEXT_LENGTH),
            "owners": [self._clip(name, NAME_LENGTH) for name in named],
            "more_owners": len(owners) - len(named),
            "places": places,
            "more_rows": len(origins) - len(cited),
        }

    def _clip(self, text: str, length: int) -> str:
        self.shortened |= len(text) > length
        return clip(text, length)

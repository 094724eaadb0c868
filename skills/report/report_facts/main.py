"""Compute every figure of the report. This is the one step that goes through all the entries."""

import random
from itertools import groupby
from typing import Any, get_args

from skillway.skills.common.contract import success
from skillway.skills.common.report.facts import Facts
from skillway.skills.common.report.markup import clip
from skillway.skills.common.report.words import Words
from skillway.skills.common.sheets.packing import map_table, unpack
from skillway.skills.common.worklog.model import Entries, ItemKind
from skillway.skills.report.report_facts.digest import prompt
from skillway.skills.report.report_facts.tally import MAX_PEOPLE, NAME_LENGTH, TEXT_LENGTH, Tally

MAX_SOURCES = 20
KEYWORD_TEXTS = 1_000


def run(input_data: dict[str, Any]) -> dict[str, Any]:
    records: Entries = map_table(unpack, input_data["records"])
    facts = _facts(input_data, records)
    texts = records["text"]
    if len(texts) > KEYWORD_TEXTS:
        texts = random.Random(0).sample(texts, KEYWORD_TEXTS)
    return success(
        {
            "facts": facts,
            "texts": [text[:TEXT_LENGTH] for text in texts],
            "prompt": prompt(facts),
            "language": facts["language"],
            "shortened": facts["shortened"],
        }
    )


def _facts(log: dict[str, Any], records: Entries) -> Facts:
    language = log.get("lang") or log["language"]
    tally = Tally(records, Words(language))
    groups, other_groups = tally.groups()
    people, other_people = tally.people()
    items = {
        kind: tally.listing([item for item in log["items"] if item["kind"] == kind]) for kind in get_args(ItemKind)
    }
    sources = dict.fromkeys(source for source, _ in groupby(zip(records["file"], records["sheet"], strict=True)))
    sources.update(dict.fromkeys((item["file"], item["sheet"]) for item in log["items"]))
    return {
        "language": language,
        "week": log.get("week"),
        "week_rule": log["week_rule"],
        "period": log.get("period"),
        "entries": len(records["text"]),
        "hours": log.get("hours"),
        "people_count": len(set(records["person"]) - {None}),
        "group_count": tally.group_count,
        "grouping": tally.grouping,
        "groups": groups,
        "other_groups": other_groups,
        "people": people,
        "other_people": other_people,
        "days": tally.days(),
        "items": items,
        "absent": [clip(name, NAME_LENGTH) for name in log["absent"][:MAX_PEOPLE]],
        "more_absent": len(log["absent"][MAX_PEOPLE:]),
        "sources": [{"file": file, "sheet": sheet, "rows": []} for file, sheet in list(sources)[:MAX_SOURCES]],
        "more_sources": max(0, len(sources) - MAX_SOURCES),
        "shortened": tally.shortened,
    }

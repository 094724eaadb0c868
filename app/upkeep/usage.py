"""What the call log says about the skills."""

import statistics
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from skillway.library.results import error_code
from skillway.skill_library import SkillLibrary
from skillway.store.store import Store

_ARGUMENT_FAULTS = ("invalid_arguments", "bad_json", "bad_reference", "path_refused")
# The model asked in the wrong way, and the skill never ran.
_NOT_ITS_FAULT = ("use_batch", "too_many_calls", "requires")
_MOST_UNROUTED = 50


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    durations: list[float] = field(default_factory=list)


def usage(library: SkillLibrary, days: float) -> dict[str, Any]:
    store, since = library.home.store, time.time() - days * 86_400
    tallies = defaultdict(_Tally, {skill.name: _Tally() for skill in library.offered()})
    # Only an error's result is read, since the others can be large.
    for call in store.database.query(
        """SELECT skill, calls.status, duration_ms, CASE WHEN calls.status = 'error' THEN result END AS result
        FROM calls JOIN runs ON runs.id = calls.run
        WHERE created_at >= ? AND version <> '' AND calls.status IN ('success', 'error')""",
        since,
    ):
        tally, code = tallies[call["skill"]], error_code(call["result"]) if call["result"] else None
        tally.counts["calls"] += 1
        if code in _ARGUMENT_FAULTS or code == "rejected":
            tally.counts["rejections" if code == "rejected" else "argument_retries"] += 1
        elif code not in _NOT_ITS_FAULT:
            tally.durations.append(call["duration_ms"] or 0)
            tally.errors.update([code] if code else [])
    skills = [_summary(name, tally) for name, tally in tallies.items()]
    return {
        "days": days,
        "skills": sorted(skills, key=lambda skill: (-skill["calls"], skill["name"])),
        "unrouted": _unrouted(store, since),
    }


def _summary(name: str, tally: _Tally) -> dict[str, Any]:
    durations = sorted(tally.durations)
    return {
        "name": name,
        "calls": tally.counts["calls"],
        "failures": tally.errors.total(),
        "argument_retries": tally.counts["argument_retries"],
        "rejections": tally.counts["rejections"],
        "median_ms": round(statistics.median(durations), 1) if durations else None,
        "p95_ms": durations[int(len(durations) * 0.95)] if durations else None,
        "errors": dict(tally.errors.most_common()),
    }


def _unrouted(store: Store, since: float) -> list[dict[str, Any]]:
    """The most frequent first, then the latest. A follow-up that an earlier turn's skill served is none of them."""
    corrected = store.corrections.all()
    found: dict[str, dict[str, Any]] = {}
    for row in store.database.query(
        """SELECT id, request, detail FROM events JOIN runs ON runs.id = events.run
        WHERE kind = 'route' AND created_at >= ?
        AND NOT EXISTS (SELECT 1 FROM calls WHERE calls.run = runs.id AND version <> '') ORDER BY created_at DESC""",
        since,
    ):
        text = row["request"]["text"]
        if not row["detail"]["shortlist"] and text not in corrected:
            found.setdefault(text, {"run": row["id"], "request": text, "times": 0})["times"] += 1
    most = sorted(found.values(), key=lambda entry: -entry["times"])[:_MOST_UNROUTED]
    return [{**entry, "request": store.log.shown(entry["request"])} for entry in most]

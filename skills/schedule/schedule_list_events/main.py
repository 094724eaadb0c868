from datetime import datetime
from typing import Any

from skillway.skills.common.calendar import file
from skillway.skills.common.calendar.agenda import Agenda, unescaped
from skillway.skills.common.calendar.times import DAY, end_of, moment, parse, written
from skillway.skills.common.contract import Context, SkillError, success, worded

_MAX_YEARS = 10


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    agenda = Agenda(file.read(context), context.timezone)
    start, end = _period(input_data, agenda)
    words = (input_data["query"] or "").casefold().split()
    ids = [
        event_id
        for event_id, blocks in agenda.file.series.items()
        if not words or any(_has(words, unescaped(block.text)) for block in blocks)
    ]
    found = [item for item in agenda.between(start, end, ids) if _has(words, f"{item.title} {item.location}")]
    shown = found[: input_data["limit"]]
    query, first, last, zone = input_data["query"], written(start), written(end), context.timezone
    about = worded(context, f" matching “{query}”", f"含“{query}”的") if words else ""
    cut = worded(context, f", the first {len(shown)} shown", f"，以下是前 {len(shown)} 个") * (len(shown) < len(found))
    headline = worded(
        context,
        f"{len(found) or 'No'} event{'s' * (len(found) != 1)}{about} from {first} until {last} ({zone}){cut}.",
        f"{first} 至 {last}（{zone}）有 {len(found)} 个{about}日程{cut}。",
    )
    lines = [headline, *agenda.warnings]
    if not agenda.file.path.exists():
        lines.append(f"There is no calendar at {agenda.file.path} yet.")
    data = {"total": len(found), "events": [item.as_data() for item in shown]}
    return success(data, "\n".join([*lines, *map(str, shown)]))


def _period(input_data: dict[str, Any], agenda: Agenda) -> tuple[datetime, datetime]:
    zone, first, last = agenda.zone, input_data["start_time"], input_data["end_time"]
    start = moment(parse(first, zone) if first else datetime.now(zone).date(), zone)
    days = 366 if input_data["query"] else 1 if first else 7
    end = end_of(parse(last, zone) if last else start.date() + (days - 1) * DAY, zone)
    if end < start:
        message = f"The period ends ({written(end)}) before it starts ({written(start)})."
        raise SkillError("bad_time", message, "Give a start_time, and an end_time after it.")
    if end - start > _MAX_YEARS * 366 * DAY:
        raise SkillError("bad_time", f"The period is longer than {_MAX_YEARS} years.", "Ask for a shorter one.")
    # One instant asks what is going on then.
    return start, max(end, start + DAY / 86400)


def _has(words: list[str], text: str) -> bool:
    text = text.casefold()
    return all(word in text for word in words)

import functools
from bisect import bisect_right
from datetime import date, datetime
from pathlib import Path
from typing import Any

import icalendar

from skillway.skills.common.calendar import file
from skillway.skills.common.calendar.agenda import Agenda, Occurrence
from skillway.skills.common.calendar.times import DAY, moment
from skillway.skills.common.contract import Context, success, worded
from skillway.skills.schedule.schedule_add_event.entry import new_event

_CONFLICTS_SHOWN = 10


class Addition:
    """The new event, set against the calendar as it is now."""

    def __init__(self, input_data: dict[str, Any], context: Context, calendar: file.CalendarFile) -> None:
        self._context, agenda = context, Agenda(calendar, context.timezone)
        # The same call always makes the same UID, which is how `verify` finds it.
        uid = f"{context.idempotency_key}@skillway"
        self.id, self.event = file.short_id(uid), new_event(input_data, uid, agenda.zone)
        self.is_saved = self.id in calendar.series
        start = moment(self.event.start, agenda.zone)
        own = agenda.expand(self.id, [self.event.to_ical().decode()], start, start + 366 * DAY)
        own.sort(key=lambda item: item.start)
        self.first = own[0]
        others, warnings = _others(calendar.path, calendar.content, context.timezone, start, own[-1].end)
        self.conflicts = _conflicts(own, others)
        repeat, until = input_data["repeat"], input_data["until"]
        rule = f", repeating {repeat}{f' until {until}' if until else ''}" if repeat else ""
        lines = [f"{self.first}{rule} ({context.timezone})."]
        if self.first.end < datetime.now(agenda.zone) and not repeat:
            lines.append("That is in the past.")
        if self.conflicts:
            more = len(self.conflicts) - _CONFLICTS_SHOWN
            lines += ["It overlaps:", *(f"  {item}" for item in self.conflicts[:_CONFLICTS_SHOWN])]
            lines += [f"  and {more} more"] * (more > 0)
        self.text = "\n".join([*lines, *warnings])

    @property
    def result(self) -> dict[str, Any]:
        return success({"id": self.id}, worded(self._context, "Added ", "已添加日程：") + self.text)


def needs_approval(input_data: dict[str, Any], context: Context) -> bool:
    return bool(Addition(input_data, context, file.read(context)).conflicts)


def preview(input_data: dict[str, Any], context: Context) -> str:
    notes = f"\nNotes: {input_data['notes']}" if input_data["notes"] else ""
    return f"Add {Addition(input_data, context, file.read(context)).text}{notes}"


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    with file.locked(context) as calendar:
        addition = Addition(input_data, context, calendar)
        if not addition.is_saved:
            file.save(calendar, calendar.with_added(_zone_for(addition.event, calendar) + addition.event.to_ical()))
    return addition.result


def verify(input_data: dict[str, Any], context: Context) -> dict[str, Any] | bool:
    addition = Addition(input_data, context, file.read(context))
    return addition.is_saved and addition.result


@functools.lru_cache(maxsize=1)
def _others(
    path: Path, content: bytes, zone: str, start: datetime, end: datetime
) -> tuple[list[Occurrence], list[str]]:
    """Kept, because one call asks three times: when planned, under the ledger's lock, and when run."""
    agenda = Agenda(file.parsed(path, content), zone)
    return agenda.between(start, end), agenda.warnings


def _conflicts(own: list[Occurrence], others: list[Occurrence]) -> list[Occurrence]:
    ends = [item.end.timestamp() for item in own]

    def clashes(other: Occurrence) -> bool:
        following = bisect_right(ends, other.start.timestamp())
        return any(other.overlaps(item.start, item.end) for item in own[following : following + 1])

    return [other for other in others if other.busy and other.id != own[0].id and clashes(other)]


def _zone_for(event: icalendar.Event, calendar: file.CalendarFile) -> bytes:
    """The definition of the event's zone, if it has one that the file lacks."""
    name = event["DTSTART"].params.get("TZID")
    if not name or any(block.fields.get("TZID") == name for block in calendar.zones):
        return b""
    year = min(event.start.year, date.today().year)
    zone = icalendar.Timezone.from_tzid(name, first_date=date(year - 1, 1, 1), last_date=date(year + 40, 1, 1))
    return bytes(zone.to_ical())

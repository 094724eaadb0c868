import json
from datetime import datetime, timedelta
from typing import Any, Literal

from skillway.skills.common.calendar import file
from skillway.skills.common.calendar.agenda import Agenda, Occurrence
from skillway.skills.common.contract import Context, SkillError, success, worded
from skillway.skills.schedule.schedule_delete_event.finding import find
from skillway.skills.schedule.schedule_delete_event.removal import describe, without


def preview(input_data: dict[str, Any], context: Context) -> str:
    return f"Delete {_pin(Agenda(file.read(context), context.timezone), input_data, context)['text']}"


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    with file.locked(context) as calendar:
        agenda = Agenda(calendar, context.timezone)
        # Under a standing approval there was no preview.
        pin = context.journal.get(_key(input_data)) or _pin(agenda, input_data, context)
        targets = _as_shown(agenda, pin)
        if not targets:
            message = f"Nothing was deleted: this has changed or gone since it was shown: {pin['text']}"
            raise SkillError("event_changed", message, "List the events, and ask again if it should still go.")
        content = without(agenda, pin["id"], targets[0])
        context.journal.mark("saving", True)
        file.save(calendar, content)
    return _deleted(pin, context)


def verify(input_data: dict[str, Any], context: Context) -> dict[str, Any] | Literal["rerun", False] | None:
    if not context.journal.get("saving"):
        return "rerun"
    agenda, pin = Agenda(file.read(context), context.timezone), context.journal.get(_key(input_data))
    if _as_shown(agenda, pin):
        return False
    return _deleted(pin, context) if pin["start"] or pin["id"] not in agenda.file.series else None


def _pin(agenda: Agenda, input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    """Records what the arguments mean now. A week later, the same title may mean another event."""
    event_id, occurrence = find(agenda, input_data)
    start = occurrence and occurrence.start.isoformat()
    pin = {"id": event_id, "start": start, "text": describe(agenda, event_id, occurrence)}
    context.journal.mark(_key(input_data), pin)
    return pin


def _key(input_data: dict[str, Any]) -> str:
    return json.dumps(input_data, sort_keys=True)


def _as_shown(agenda: Agenda, pin: dict[str, Any]) -> list[Occurrence | None]:
    """The pinned occurrence, or None for the whole event, if it still reads as it did."""
    if pin["id"] not in agenda.file.series:
        return []
    targets: list[Occurrence | None] = [None]
    if pin["start"]:
        start = datetime.fromisoformat(pin["start"])
        targets = [*agenda.between(start, start + timedelta(minutes=1), [pin["id"]])]
    return [target for target in targets if describe(agenda, pin["id"], target) == pin["text"]]


def _deleted(pin: dict[str, Any], context: Context) -> dict[str, Any]:
    return success({"id": pin["id"]}, worded(context, "Deleted ", "已删除日程：") + pin["text"].splitlines()[0])

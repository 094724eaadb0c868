"""The messages that the model sees, rebuilt from the store on every turn."""

from collections import Counter
from typing import Any

import orjson

from skillway.graph.digest import digest, samples
from skillway.graph.events import recorded
from skillway.graph.models.base import Message
from skillway.graph.references import is_reference, reference
from skillway.graph.services import Services
from skillway.graph.tasks import categories_left
from skillway.graph.tools import SHOW_ROWS
from skillway.library.bundle import bundled_files
from skillway.library.results import error_code
from skillway.store.calls import Call
from skillway.store.runs import RunRow

REMEMBERED_TURNS = 6
MANY_CALLS = 3
_REMEMBERED_CHARACTERS = 1000
_GUIDANCE_CHARACTERS = 20_000
_INSTRUCTION_CHARACTERS = 100_000


def own_calls(calls: list[Call]) -> list[Call]:
    """Without workflows' steps: a workflow counts as one call."""
    return [call for call in calls if call.parent is None]


def recent_skills(services: Services, run: RunRow) -> list[str]:
    """The skills that the conversation last used or was offered, for a follow-up such as "and Shanghai?"."""
    for earlier in reversed(services.store.runs.earlier(run, 2)):
        called = [call.skill for call in own_calls(services.store.calls.of_run(earlier.id))]
        # With nothing called, the model most likely asked for a missing argument.
        offered = [name for route in recorded(services, earlier.id, "route") for name in route["shortlist"][:3]]
        if names := [name for name in dict.fromkeys(called or offered) if name in services.library]:
            return names
    return []


def opening(services: Services, run: RunRow) -> list[Message]:
    """Earlier turns in brief, then this request."""
    messages: list[Message] = []
    for earlier in services.store.runs.earlier(run, REMEMBERED_TURNS):
        results = [_reminder(call) for call in own_calls(services.store.calls.of_run(earlier.id)) if call.result]
        answer = "\n".join([earlier.answer[:_REMEMBERED_CHARACTERS] or "(no answer)", *results[-3:]])
        messages += [_request(earlier, _REMEMBERED_CHARACTERS), {"role": "assistant", "content": answer}]
    return [*messages, _request(run)]


def turns_so_far(
    services: Services, run: RunRow, calls: list[Call], passing: list[Call], guided: set[str]
) -> list[Message]:
    """The model's tool calls in this run, each followed by its result.

    `passing` is from `passing_rows`, and `guided` names the guidance already given.
    """
    messages: list[Message] = []
    uses: Counter[str] = Counter()
    for turn in recorded(services, run.id, "turn"):
        messages.append(turn["message"])
        for call in own_calls(calls):
            if call.turn == turn["turn"]:
                uses[call.skill] += 1
                shown = _shown(services, call, passing, guided) | _advice(services, call, uses[call.skill], guided)
                messages.append({"role": "tool", "tool_call_id": call.key, "content": orjson.dumps(shown).decode()})
    return messages


def passing_rows(services: Services, calls: list[Call]) -> list[Call]:
    """The calls that gave rows while another of the request's tasks was still to do, most likely with those rows."""
    return [
        call
        for call in calls
        if any(len(call.result["data"][key]) > 1 for key in samples(call, services.library.find(call.skill)))
        and categories_left(services, call.run, [other for other in calls if other.turn <= call.turn])
    ]


def guidance(services: Services, name: str) -> str:
    """The free text of a skill's SKILL.md."""
    skill = services.library.find(name)
    if skill and skill.instructions_only and skill.content:
        files = ", ".join(bundled_files([file for file, *_ in skill.content.stamp]))
        rest = "\n(Cut here. The rest is in the file SKILL.md.)" * (len(skill.body) > _INSTRUCTION_CHARACTERS)
        tool = f"\nIts files, to read or run with the tool {skill.tool_name}: {files}" if files else ""
        return f"Follow the instructions of {skill.tool_name}:\n{skill.body[:_INSTRUCTION_CHARACTERS]}{rest}{tool}"
    return f"{skill.tool_name}: {skill.body[:_GUIDANCE_CHARACTERS]}" if skill and skill.body else ""


def _shown(services: Services, call: Call, passing: list[Call], guided: set[str]) -> dict[str, Any]:
    skill = services.library.find(call.skill)
    if call.skill == SHOW_ROWS and not skill:
        earlier = [other for other in passing if other.turn < call.turn]
        return {"results": [digest(other, services.library.find(other.skill)) for other in earlier]}
    if not (skill and skill.instructions_only and call.result["data"]):
        return digest(call, skill, in_passing=call in passing)
    if "files" in call.result["data"]:
        where = "system message" if call.skill in guided else "`guidance` of its first result"
        return {"status": "success", "message": f"Its instructions are in the {where}."}
    # A page of a reference file, or a script's output, is there to be read, and is bounded already.
    return {"status": call.status, "data": call.result["data"], "ref": reference(call.id)}


def _advice(services: Services, call: Call, uses: int, guided: set[str]) -> dict[str, Any]:
    advice = {}
    if error_code(call.result) == "rejected":
        advice["suggestion"] = "Do not ask for the same again. Follow the reason if there is one, or tell the user."
    skill = services.library.find(call.skill)
    if skill and skill.batch and uses == MANY_CALLS:
        advice["hint"] = f"For many at once, call {skill.batch} one time."
    if uses == 1 and call.skill not in guided and (text := guidance(services, call.skill)):
        advice["guidance"] = text
    return advice


def _request(run: RunRow, limit: int | None = None) -> Message:
    files = run.request["files"]
    attached = f"\nAttached: {', '.join(files)}" if files else ""
    return {"role": "user", "content": run.request["text"][:limit] + attached}


def _reminder(call: Call) -> str:
    data = call.result["data"]
    stored = [value for value in data.values() if is_reference(value)] if isinstance(data, dict) else []
    return f"[{call.skill}: {call.status}, {' '.join([reference(call.id), *stored])}]"

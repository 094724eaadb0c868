"""Turns a model's tool calls into planned calls. A faulty one becomes a result that says what to change."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from skillway.graph.calling import finish
from skillway.graph.conversation import REMEMBERED_TURNS
from skillway.graph.models.base import Message, Reply, ToolCall
from skillway.graph.paths import named_files, typed_paths
from skillway.graph.services import Services
from skillway.graph.tools import BUILT_IN, FINAL, FIND_SKILLS, takes_final
from skillway.library.results import Result, failure, to_json
from skillway.store.calls import Call, call_id
from skillway.store.runs import RunRow

MAX_CALLS_A_TURN = 30
# Beyond this many in one turn, a skill that has a batch twin is not called one by one.
MAX_SINGLES = 5


def plan_tool_calls(services: Services, run: RunRow, turn: int, reply: Reply) -> None:
    store = services.store
    calls, refusals, replayed, final = [], [], [], False
    counts = Counter(asked.name for asked in reply.tool_calls)
    unique_ids = len({asked.id for asked in reply.tool_calls} - {""}) == len(reply.tool_calls)
    for number, asked in enumerate(reply.tool_calls):
        arguments = _parse(asked.arguments)
        skill = services.library.find(asked.name)
        skill = None if skill and skill.internal else skill
        if arguments and skill and takes_final(skill):
            final |= arguments.pop(FINAL, None) is True
        identity = call_id(run.id, turn, number)
        call = Call(
            id=identity,
            run=run.id,
            skill=skill.name if skill else asked.name,
            version=skill.version if skill else "",
            args=arguments or {},
            turn=turn,
            key=asked.id if unique_ids else f"call_{identity}",
            trusted_paths=user_paths(services, run, arguments),
        )
        calls.append(call)
        twin = skill.batch if skill and counts[asked.name] > MAX_SINGLES else None
        if refusal := _refusal(asked, number, skill is not None, arguments, twin):
            refusals.append((call, refusal))
        # Always valid JSON: several servers refuse a history that holds anything else.
        function = {"name": asked.name or "unnamed", "arguments": to_json(call.args).decode()}
        replayed.append({"id": call.key, "type": "function", "function": function})
    message: Message = {"role": "assistant", "content": reply.text, "tool_calls": replayed}
    if reply.reasoning is not None:
        message["reasoning_content"] = reply.reasoning
    with store.database.transaction():
        store.runs.add_event(run.id, "turn", {"turn": turn, "message": message, FINAL: final})
        store.calls.add(calls)
        for call, refusal in refusals:
            finish(services, call, refusal)


def user_paths(services: Services, run: RunRow, arguments: Any = None) -> list[str]:
    """The paths that the user attached or typed in this conversation. A remote user's words open no path."""
    requests = [turn.request for turn in (*services.store.runs.earlier(run, REMEMBERED_TURNS), run)]
    texts = [request["text"] for request in requests if request["trusted"] and run.request["trusted"]]
    workspace = Path(run.request["workspace"])
    return [
        *(file for request in requests for file in request["files"]),
        *(file for text in texts for file in named_files(text, workspace)),
        *typed_paths(arguments, texts, workspace),
    ]


def _parse(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text.strip() or "{}", strict=False)
        # Lone surrogates and huge numbers parse, but cannot be stored.
        to_json(arguments)
    except (ValueError, TypeError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _refusal(
    asked: ToolCall, number: int, known: bool, arguments: dict[str, Any] | None, twin: str | None
) -> Result | None:
    if not known and asked.name not in BUILT_IN:
        suggestion = f"Call one of the tools offered, or {FIND_SKILLS} to look for another."
        return failure("unknown_skill", f"There is no skill named {asked.name}.", suggestion)
    if arguments is None:
        message = f"The arguments are not a valid JSON object: {asked.arguments[:200]!a}"
        return failure("bad_json", message, "Call it again with one JSON object as arguments.")
    if twin:
        return failure("use_batch", "Not run: too many single calls.", f"Call {twin} once for all of them.")
    if number >= MAX_CALLS_A_TURN:
        return failure("too_many_calls", f"Not run: a step makes at most {MAX_CALLS_A_TURN} calls.", "Call it later.")
    return None

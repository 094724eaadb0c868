"""The answers that code words, from the skills' own messages."""

import re

from skillway.graph.calling import in_words
from skillway.graph.events import recorded
from skillway.graph.phrases import is_chinese
from skillway.graph.services import Services
from skillway.graph.state import Ending
from skillway.graph.tasks import categories_left
from skillway.graph.tools import BUILT_IN, FINAL
from skillway.library.results import error_code
from skillway.store.calls import Call
from skillway.store.runs import RunRow


def after_direct_call(services: Services, call: Call) -> Ending:
    code = error_code(call.result)
    notes = [note["text"] for note in recorded(services, call.run, "note")]
    answer = "\n\n".join([in_words(call.result).strip() or f"{call.skill} is done.", *notes])
    status = "done" if code is None else "stopped" if code == "rejected" else "failed"
    return {"status": status, "answer": answer, "data": None}


def after_final_call(services: Services, run: RunRow, calls: list[Call]) -> Ending | None:
    """None unless the model called its last turn final, and nothing came up that it should look at or word."""
    turns = recorded(services, run.id, "turn")
    if not (turns and turns[-1].get(FINAL)) or categories_left(services, run.id, calls):
        return None
    work = [call for call in calls if call.skill not in BUILT_IN]
    if not all(_went_as_asked(services, call) for call in work):
        return None
    if is_chinese(run.request["text"]) and not all(_in_chinese(call.result["message"]) for call in work):
        return None
    messages = dict.fromkeys(in_words(call.result).strip() for call in work)
    return {"status": "done", "answer": "\n\n".join(filter(None, messages)), "data": None}


def so_far(calls: list[Call]) -> str:
    return "\n".join(f"- {call.skill}: {in_words(call.result)[:500] or call.status}" for call in calls)


def _went_as_asked(services: Services, call: Call) -> bool:
    skill = services.library.find(call.skill)
    return bool(skill and call.status == "success" and call.args.keys() <= skill.fields.keys())


def _in_chinese(message: str) -> bool:
    """By its punctuation and the lack of an English phrase, since either language may quote the other's names."""
    return bool(re.search("[。，：]", message)) and not re.search(r"( [a-z]+){3}", message)

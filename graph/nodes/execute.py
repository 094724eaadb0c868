"""Runs one call. Several of these tasks run side by side."""

import json

from skillway.graph.asking import ask_model
from skillway.graph.calling import announce, finish, finishing, prepare, run_skill
from skillway.graph.errors import Halt, ModelError
from skillway.graph.models.base import Question
from skillway.graph.references import load
from skillway.graph.services import Services
from skillway.graph.state import CallTask
from skillway.graph.tools import BUILT_IN, FIND_SKILLS
from skillway.graph.workflows import open_workflow
from skillway.graph.writes import perform
from skillway.library.results import CallRefused, Result, error_code, failure, success
from skillway.library.workflow import PROMPT
from skillway.store.calls import Call

_SKILLS_FOUND = 5


def execute(task: CallTask, services: Services) -> None:
    call = services.store.calls.get(task["call_id"])
    if call.status != "planned":
        return
    try:
        if services.store.ledger.of_call(call.id):
            perform(services, call)
        elif call.skill == PROMPT and call.parent:
            _prompt(services, call)
        elif call.skill in BUILT_IN and call.turn and not call.version:
            # The rows that `show_rows` asks for are stored already, and reach the model with its next turn.
            finish(services, call, _find_skills(services, call) if call.skill == FIND_SKILLS else success())
        else:
            _read(services, call)
    except CallRefused as refusal:
        finish(services, call, refusal.result)


def _read(services: Services, call: Call) -> None:
    prepared = prepare(services, call)
    if prepared.skill.is_write:
        # It became one since `check` looked, and goes there again.
        services.store.calls.update(call, version=prepared.skill.version)
        return
    announce(services, call)
    if prepared.skill.workflow:
        open_workflow(services, call, prepared)
        return
    outcome = run_skill(services, call, prepared)
    if error_code(outcome.result) == "disk_full":
        raise Halt(f"{outcome.result['message']} Free some space.")
    with finishing(services, call, outcome):
        pass


def _prompt(services: Services, call: Call) -> None:
    optional, prompt = call.args["optional"], load(services.store, call.run, call.args.get("prompt"))
    if optional and not (services.model and prompt):
        services.store.calls.update(call, status="skipped", result=success())
        return
    if services.model is None:
        raise Halt(f"The workflow's step `{call.key}` needs a model. Set SKILLWAY_MODEL.")
    announce(services, call)
    text = prompt if isinstance(prompt, str) else json.dumps(prompt, ensure_ascii=False)
    question = Question([{"role": "user", "content": text}], max_tokens=call.args.get("max_tokens"), retry=not optional)
    try:
        reply = ask_model(services, call.run, call.key, question)
    except ModelError as error:
        if not optional:
            raise
        raise CallRefused("model_failed", str(error)) from error
    if reply.cut_off or not reply.text:
        cause = "was cut off at its length limit" if reply.cut_off else "was empty"
        finish(services, call, failure("model_failed", f"The model's reply {cause}."))
    else:
        finish(services, call, success({"text": reply.text}))


def _find_skills(services: Services, call: Call) -> Result:
    task = " ".join(str(value) for value in call.args.values())
    route = services.router().route(task)
    names = list(route.shortlist) or [name for name, _ in route.candidates[:_SKILLS_FOUND]]
    message = "These are now among your tools." if route.shortlist else "None fits well. The nearest are now offered."
    return success({"skills": names}, message)

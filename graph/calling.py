"""Gets a planned call ready to run, and records what came of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillway.graph.errors import Halt
from skillway.graph.events import emit
from skillway.graph.paths import confine
from skillway.graph.phrases import is_chinese
from skillway.graph.references import reference, resolve
from skillway.graph.services import Services
from skillway.graph.versions import note_use
from skillway.library.context import Context, Journal
from skillway.library.results import CallRefused, Outcome, Result
from skillway.library.spec import Skill, UnknownSkill
from skillway.library.validation import Checked, check_arguments
from skillway.store.calls import Call


@dataclass
class Prepared:
    skill: Skill
    checked: Checked
    context: Context
    # The fingerprint of the code that an approval covers. No other code may then run.
    code: str | None = None


def skill_of(services: Services, call: Call) -> Skill:
    try:
        return services.library[call.skill]
    except UnknownSkill as unknown:
        # It has a version, so it was there when the call was planned.
        if call.version:
            raise Halt(f"This run needs a skill that is not loaded here. {unknown}") from None
        raise CallRefused("unknown_skill", str(unknown), "Call one of the skills that exist.") from None


def prepare(services: Services, call: Call) -> Prepared:
    """Checks the call's arguments. Raises CallRefused."""
    store = services.store
    skill = skill_of(services, call)
    request = store.runs.get(call.run).request
    workspace = Path(request["workspace"])
    checked = check_arguments(skill, resolve(store, call.run, call.args), workspace)
    if call.trusted_paths is not None:
        places = [workspace, *map(Path, call.trusted_paths)]
        confine(checked.paths, places, store.outputs, [*services.policy.protected_paths, *services.library.roots])
    context = Context(
        idempotency_key=call.id,
        workspace=workspace,
        output_dir=store.outputs,
        timezone=request["timezone"],
        language="zh" if is_chinese(request["text"]) else "en",
        settings=services.skill_settings(skill),
        journal=Journal(store.calls.marks(call.id), partial(store.calls.mark, call.id)),
    )
    return Prepared(skill, checked, context)


def run_skill(services: Services, call: Call, prepared: Prepared) -> Outcome:
    skill, checked, context = prepared.skill, prepared.checked, prepared.context
    context.progress = lambda done, total: emit("progress", id=call.id, skill=call.skill, done=done, total=total)
    if call.version != skill.version:
        services.store.calls.update(call, version=skill.version)
    note_use(services.store, services.library, skill, call.id)
    outcome = services.library.invoke(skill, "run", checked.arguments, context, skill.by_reference, prepared.code)
    # A step's message may be part of its workflow's output.
    notes = [checked.note, "" if call.parent else skill.notice]
    outcome.result["message"] = "\n".join(filter(None, [outcome.result["message"], *notes])).strip()
    return outcome


def announce(services: Services, call: Call) -> None:
    call.started_at = time.time()
    emit("call", **services.store.log.describe(call))


def finish(services: Services, call: Call, result: Result) -> None:
    with finishing(services, call, Outcome(result)):
        pass


@contextmanager
def finishing(services: Services, call: Call, outcome: Outcome) -> Iterator[None]:
    """Records the outcome, in one transaction with whatever the block does."""
    store = services.store
    result = store.masker.without_secrets(outcome.result)
    for name, content in outcome.parts.items():
        store.parts.save(call.id, name, content)
        result["data"][name] = reference(call.id, name)
    now = time.time()
    started = call.started_at or now
    with store.database.transaction():
        store.calls.update(
            call,
            status=result["status"],
            result=result,
            stack=store.masker.without_secrets(outcome.stack),
            started_at=started,
            duration_ms=round((now - started) * 1000, 1),
        )
        yield
    store.log.call(call)
    emit("result", **store.log.describe(call))


def in_words(result: Result) -> str:
    """A result as a person reads it."""
    error = result["error"]
    cause = error["message"] if error and error["message"] not in result["message"] else ""
    return " ".join(part for part in (result["message"], cause, result["suggestion"]) if part)

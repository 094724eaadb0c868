"""Workflows inside the graph: their steps are ordinary calls with the workflow's call as parent."""

import time
from functools import partial
from pathlib import Path

from skillway.graph.calling import Prepared, finish, skill_of
from skillway.graph.references import load
from skillway.graph.services import Services
from skillway.graph.versions import note_use
from skillway.library.results import CallRefused, by_name, map_leaves
from skillway.library.validation import absolute_path
from skillway.library.workflow import Progress, StepCall, references
from skillway.store.calls import Call, call_id


def open_workflow(services: Services, call: Call, prepared: Prepared) -> None:
    checked = prepared.checked
    note_use(services.store, services.library, prepared.skill, call.id)
    services.store.calls.update(
        call,
        status="open",
        # The checked arguments are the workflow's `$input`. Unknown ones stay, to be named in its message.
        args={**call.args, **by_name(checked.arguments)},
        trusted_paths=None if call.trusted_paths is None else [*call.trusted_paths, *checked.paths],
        started_at=time.time(),
    )


def progress_of(services: Services, workflow_call: Call, calls: list[Call]) -> Progress:
    skill = skill_of(services, workflow_call)
    results = {call.key: call.result for call in calls if call.parent == workflow_call.id}
    try:
        if skill.workflow is None:
            raise CallRefused("skill_changed", f"{skill.name} stopped being a workflow while it ran.", "Call it again.")
        progress = skill.workflow.progress(
            workflow_call.args, results, partial(load, services.store, workflow_call.run)
        )
    except CallRefused as refusal:
        return Progress(refusal.result, finished=None not in results.values())
    if unknown := [name for name in workflow_call.args if name not in skill.fields]:
        progress.result["message"] += f"\nIgnored unknown arguments: {', '.join(unknown)}."
    if skill.notice and progress.finished:
        progress.result["message"] += f"\n{skill.notice}"
    return progress


def advance_workflows(services: Services, run_id: str) -> list[Call]:
    """Closes the workflows that are finished, and plans the steps that are ready. Gives all of the run's calls."""
    calls = services.store.calls.of_run(run_id)
    steps: list[Call] = []
    # Backwards, so that an inner workflow is closed before the one that waits for it is looked at.
    for call in reversed(calls):
        if call.status == "open":
            progress = progress_of(services, call, calls)
            if progress.finished:
                finish(services, call, progress.result)
            steps += [_step_call(services, call, step) for step in progress.ready]
    if steps:
        services.store.calls.add(steps)
    return calls + steps


def _step_call(services: Services, parent: Call, ready: StepCall) -> Call:
    skill = services.library.find(ready.step.skill)
    trusted = parent.trusted_paths
    if trusted is not None:
        # What the workflow's author wrote out is as trusted as its code.
        written: list[object] = []
        map_leaves(dict(ready.step.args), written.append)
        workspace = Path(services.store.runs.get(parent.run).request["workspace"])
        fixed = [text for text in written if isinstance(text, str) and len(text) > 2 and not any(references(text))]
        trusted = [*trusted, *(absolute_path(text, workspace) for text in fixed)]
    return Call(
        id=call_id(parent.id, ready.key),
        run=parent.run,
        skill=skill.name if skill else ready.step.skill,
        version=skill.version if skill else "",
        args=ready.args if skill else {**ready.args, "optional": ready.step.optional},
        turn=parent.turn,
        parent=parent.id,
        key=ready.key,
        trusted_paths=trusted,
    )

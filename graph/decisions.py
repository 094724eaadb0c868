"""Puts a person's decision to the ledger. Every interface decides through here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillway.graph.binding import bind, preview
from skillway.graph.calling import prepare, skill_of
from skillway.graph.references import resolve
from skillway.graph.services import Services
from skillway.library.results import CallRefused, by_name
from skillway.library.validation import check_arguments
from skillway.store.calls import Call
from skillway.store.ledger import Approval, Decision


def decide(
    services: Services,
    approval_ids: Sequence[str],
    decision: Decision,
    by: str,
    *,
    reason: str = "",
    edits: Mapping[str, Any] | None = None,
    typed_in: Path | None = None,
) -> None:
    """Decides all of them or none. `typed_in` is the folder of a local user, whose edited paths are trusted.

    Raises NotFound, AlreadyDecided, CallRefused or Halt, and the approvals then stay as they were.
    """
    store = services.store
    store.ledger.find_dead_writes()
    approvals = [store.ledger.decidable(approval_id, decision) for approval_id in approval_ids]
    if decision in ("approve", "rerun"):
        for approval in approvals:
            # An approval is not spent in a shell where the skill, or a setting that it needs, is missing.
            services.skill_settings(skill_of(services, store.calls.get(approval.call)))
    if edits:
        [approval] = approvals
        _approve_edited(services, approval, by, edits, typed_in)
        return
    with store.database.transaction(durable=True, run=approvals[0].run):
        for approval in approvals:
            store.ledger.decide(approval.id, decision, by, note=reason)


def _approve_edited(
    services: Services, approval: Approval, by: str, edits: Mapping[str, Any], typed_in: Path | None
) -> None:
    store = services.store
    call = store.calls.get(approval.call)
    edited = _edited(services, call, approval, edits, typed_in)
    prepared = prepare(services, edited)
    # Editing does not wave through what else has changed: that still fails to match, and is asked afresh.
    unchanged = bind(services, prepare(services, call)) == approval.binding
    changes = {
        "args": by_name(prepared.checked.arguments),
        "binding": bind(services, prepared) if unchanged else approval.binding,
        "preview": preview(services, prepared),
    }
    with store.database.transaction(durable=True, run=call.run):
        decided = store.ledger.decide(approval.id, "approve", by, **changes)
        store.files.keep(call.run, prepared.checked.paths)
        store.calls.update(call, args=edited.args, trusted_paths=edited.trusted_paths)
        before, after = ({name: args.get(name) for name in edits} for args in (approval.args, decided.args))
        store.runs.add_event(call.run, "edit", {"approval": approval.id, "by": by, "before": before, "after": after})


def _edited(
    services: Services, call: Call, approval: Approval, edits: Mapping[str, Any], typed_in: Path | None
) -> Call:
    skill = skill_of(services, call)
    unknown = [name for name in edits if name not in skill.fields]
    if unknown and not skill.parameters.get("additionalProperties"):
        suggestion = f"Its arguments are: {', '.join(skill.fields)}."
        raise CallRefused("invalid_arguments", f"{skill.name} has no argument `{unknown[0]}`.", suggestion)
    if typed_in is None:
        # A remote editor may keep the paths that were there, but gets no new ones outside the workspace.
        return replace(call, args={**approval.args, **edits}, trusted_paths=prepare(services, call).checked.paths)
    only_edited = {
        **skill.parameters,
        "properties": {name: skill.fields.get(name, {}) for name in edits},
        "required": [],
    }
    typed = check_arguments(replace(skill, parameters=only_edited), resolve(services.store, call.run, edits), typed_in)
    trusted = None if call.trusted_paths is None else [*call.trusted_paths, *typed.paths]
    return replace(call, args={**approval.args, **edits, **by_name(typed.arguments)}, trusted_paths=trusted)

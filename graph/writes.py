"""The one path to a side effect: a ledger row is opened, decided, claimed, and only then run."""

import time
from collections.abc import Mapping

from skillway.graph.binding import bind, plain_preview, preview, what_changed
from skillway.graph.calling import Prepared, announce, finish, finishing, prepare, run_skill
from skillway.graph.places import keep_written
from skillway.graph.services import Services
from skillway.graph.workflows import open_workflow
from skillway.library.harmless import harmless
from skillway.library.hooks import UNCERTAIN
from skillway.library.results import CallRefused, Outcome, Result, as_result, by_name, error_code, failure, success
from skillway.library.spec import lookup_key
from skillway.store.calls import Call
from skillway.store.ledger import POLICY, STANDING, Approval


def admit(services: Services, call: Call) -> Approval | None:
    """The write's ledger row, opened if need be. None once the call is finished. Raises CallRefused."""
    ledger = services.store.ledger
    approval = ledger.of_call(call.id)
    if approval and approval.overdue:
        ledger.move(approval, "expired", note="The earlier approval expired.")
        approval = ledger.get(approval.id)
    if approval is None or approval.state in ("expired", "superseded"):
        return _open(services, call, approval.note if approval else "")
    if approval.state == "rejected":
        finish(services, call, _rejection(approval))
    elif approval.state == "done":
        finish(services, call, success(message=f"{approval.decided_by} confirmed that {call.skill} happened."))
    else:
        return approval
    return None


def perform(services: Services, call: Call) -> None:
    """Runs an approved write at most once, or finds out what became of one that was cut short."""
    ledger = services.store.ledger
    with ledger.sole_writer(call.skill):
        approval = ledger.of_call(call.id)
        assert approval
        if approval.state == "unknown" and not approval.verified:
            _settle(services, call, approval, just_failed=False)
        if approval.state == "approved" and not approval.overdue:
            _claim_and_run(services, call, approval)


def _open(services: Services, call: Call, note: str) -> Approval | None:
    ledger, lifetime = services.store.ledger, services.policy.approval_lifetime
    prepared = prepare(services, call)
    arguments = by_name(prepared.checked.arguments)
    if call.turn and (repeat := _repeat_of(services, call, arguments)):
        finish(services, call, repeat)
        return None
    services.store.files.keep(call.run, [str(prepared.context.workspace), *prepared.checked.paths])
    if granted_by := _granted_by(services, prepared):
        shown = harmless(plain_preview(prepared)[:2000])
        return ledger.add(call, arguments, {}, lifetime=lifetime, preview=shown, granted_by=granted_by)
    # Bound first: a file that changes while the preview is made then no longer matches.
    binding = bind(services, prepared)
    return ledger.add(call, arguments, binding, lifetime=lifetime, preview=preview(services, prepared), note=note)


def _granted_by(services: Services, prepared: Prepared) -> str | None:
    if lookup_key(prepared.skill.name) in services.policy.standing_approvals:
        return STANDING
    asks = services.library.needs_approval(prepared.skill, prepared.checked.arguments, prepared.context)
    return None if asks else POLICY


def _repeat_of(services: Services, call: Call, arguments: Mapping[str, object]) -> Result | None:
    """A model may not ask again for what was rejected, nor do twice what is done."""
    for earlier in services.store.ledger.of_run(call.run):
        if earlier.call == call.id or (earlier.skill, earlier.args) != (call.skill, arguments):
            continue
        if earlier.state == "rejected":
            return _rejection(earlier)
        if earlier.state == "done" and call.parent is None:
            data = (services.store.calls.get(earlier.call).result or {}).get("data")
            return success(data, "This very call was already done in this run, and was not repeated.")
    return None


def _rejection(approval: Approval) -> Result:
    reason = f" Reason: {approval.note}" if approval.note else ""
    what = "was not run again" if approval.verified else "did not run"
    return failure("rejected", f"{approval.decided_by} rejected {approval.skill}, and it {what}.{reason}")


def _claim_and_run(services: Services, call: Call, approval: Approval) -> None:
    ledger = services.store.ledger
    try:
        prepared = prepare(services, call)
        stale = _staleness(services, prepared, approval)
    except CallRefused as refusal:
        stale = f"It could not run as approved: {refusal}"
    if stale:
        ledger.move(approval, "superseded", note=stale)
    elif prepared.skill.workflow:
        # A workflow has no effect of its own, and each of its steps gets its own row.
        with services.store.database.transaction():
            if ledger.move(approval, "running") and ledger.move(approval, "done"):
                open_workflow(services, call, prepared)
    else:
        _run(services, call, approval, prepared)


def _run(services: Services, call: Call, approval: Approval, prepared: Prepared) -> None:
    store, ledger = services.store, services.store.ledger
    with store.locks.attempt(call.id):
        if not ledger.move(approval, "running"):
            return
        announce(services, call)
        outcome = run_skill(services, call, prepared)
    if error_code(outcome.result) in UNCERTAIN:
        store.calls.update(call, stack=store.masker.without_secrets(outcome.stack))
        ledger.move(approval, "unknown", note=store.masker.without_secrets(outcome.result["message"]), verified=0)
        _settle(services, call, approval, just_failed=True)
    else:
        keep_written(services, call, prepared, outcome.result)
        with finishing(services, call, outcome):
            ledger.move(approval, "failed" if outcome.result["error"] else "done")


def _staleness(services: Services, prepared: Prepared, approval: Approval) -> str:
    if not approval.binding:
        # Asked again under the lock: another write may have made a conflict since.
        return "" if _granted_by(services, prepared) else "It now needs approval."
    changed = what_changed(approval.binding, bind(services, prepared))
    return changed and f"Since it was shown, {changed} changed, so nothing ran."


def _settle(services: Services, call: Call, approval: Approval, *, just_failed: bool) -> None:
    """Lets the skill's `verify` say whether the write happened. Where it cannot, a person must."""
    ledger = services.store.ledger
    # Before `verify`, whose answer is final only if the write's process was gone by then.
    fate = services.store.locks.fate(call.id)
    try:
        prepared = prepare(services, call)
        verdict = services.library.consult(prepared.skill, "verify", prepared.checked.arguments, prepared.context)
    except CallRefused:
        verdict = None
    if verdict == "rerun":
        # The skill's word that an earlier attempt can do no harm, even one that is still going.
        verdict, fate = False, "ended"
    if verdict is True:
        verdict = success(message=f"{call.skill} was cut short, but its effect is verified.")
    if isinstance(verdict, Mapping) and verdict.get("status") == "success":
        keep_written(services, call, prepared, result := as_result(verdict))
        with finishing(services, call, Outcome(result)):
            ledger.move(approval, "done", "verify")
    elif fate != "ended":
        # A silent worker's skill process may live on, so False would only mean "not yet".
        ledger.leave_to_person(approval, fate)
    elif verdict is False and not just_failed:
        ledger.move(approval, "approved", "verify", expires_at=max(approval.expires_at, time.time() + 60))
    elif verdict is False and not prepared.context.journal.marks:
        # Running it again at once would most likely end the same way.
        result = failure("not_done", f"{approval.note} It is verified that nothing was written.", "Try again.")
        with finishing(services, call, Outcome(result, stack=call.stack)):
            ledger.move(approval, "failed", "verify")
    else:
        ledger.leave_to_person(approval)

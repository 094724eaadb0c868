"""The ledger of writes. Whether a write may run, and whether it has, is its row here and nothing else."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from skillway.store.calls import Call
from skillway.store.database import Database
from skillway.store.errors import AlreadyDecided, Busy, NotFound
from skillway.store.locks import Fate, Locks
from skillway.store.runs import Runs, new_id

State = Literal["pending", "approved", "running", "unknown", "done", "failed", "rejected", "expired", "superseded"]
Decision = Literal["approve", "reject", "happened", "rerun"]

MOVES: dict[State, tuple[State, ...]] = {
    "pending": ("approved", "rejected", "expired"),
    "approved": ("running", "superseded", "expired"),
    "running": ("done", "failed", "unknown"),
    "unknown": ("done", "failed", "approved", "rejected"),
}
DECISIONS: dict[Decision, tuple[tuple[State, ...], State]] = {
    "approve": (("pending",), "approved"),
    "reject": (("pending", "unknown"), "rejected"),
    "happened": (("unknown",), "done"),
    "rerun": (("unknown",), "approved"),
}
# Who "decided" a write that needs no person.
POLICY = "policy"
STANDING = "standing approval"
_CUT_SHORT: dict[Fate, str] = {
    "ended": "The process ended while this was running.",
    "alive": "Its process stopped answering, and may yet do it. It cannot run again until that one wakes or is ended.",
    "unsure": "Its process stopped answering, and was not seen to end. Make sure that it has.",
}
# As `verified`: `verify` was asked while the write's process might still go on.
_TOO_EARLY = 2


@dataclass
class Approval:
    id: str
    run: str
    call: str
    attempt: int
    skill: str
    args: dict[str, Any]
    binding: dict[str, str]
    preview: str
    state: State
    # Why it is asked again, why its outcome is unknown, or why it was rejected.
    note: str
    # Whether the skill's `verify` has had its turn since the outcome became unknown.
    verified: int
    created_at: float
    expires_at: float
    decided_by: str | None
    decided_at: float | None

    @property
    def overdue(self) -> bool:
        return self.state in ("pending", "approved") and time.time() >= self.expires_at

    @property
    def needs_person(self) -> bool:
        return (self.state == "pending" and not self.overdue) or (self.state == "unknown" and bool(self.verified))


class Ledger:
    def __init__(self, database: Database, runs: Runs, locks: Locks) -> None:
        self._db, self._runs, self._locks = database, runs, locks

    def add(
        self,
        call: Call,
        args: dict[str, Any],
        binding: dict[str, str],
        *,
        lifetime: float,
        preview: str = "",
        note: str = "",
        granted_by: str | None = None,
    ) -> Approval:
        now = time.time()
        with self._db.transaction(run=call.run):
            last = self.of_call(call.id)
            if last and last.state not in ("expired", "superseded"):
                return last
            approval = Approval(
                id=new_id(),
                run=call.run,
                call=call.id,
                attempt=last.attempt + 1 if last else 1,
                skill=call.skill,
                args=args,
                binding=binding,
                preview=preview,
                state="approved" if granted_by else "pending",
                note=note,
                verified=0,
                created_at=now,
                expires_at=now + lifetime,
                decided_by=granted_by,
                decided_at=now if granted_by else None,
            )
            self._db.insert("approvals", vars(approval))
            self._record(approval, granted_by, note)
        return approval

    def get(self, approval_id: str) -> Approval:
        for approval in self._select("id = ?", approval_id):
            return approval
        raise NotFound(f"Unknown approval: there is none with the id {approval_id}. `skillway pending` lists them.")

    def of_call(self, call_id: str) -> Approval | None:
        return max(self._select("call = ?", call_id), key=lambda approval: approval.attempt, default=None)

    def of_run(self, run_id: str) -> list[Approval]:
        return self._select("run = ?", run_id)

    def open(self, run_id: str | None = None) -> list[Approval]:
        """What waits for a person, a write whose process has died included."""
        self.find_dead_writes()
        scope, values = ("AND run = ?", [run_id]) if run_id else ("", [])
        waiting = self._select(f"state IN ('pending', 'unknown') {scope}", *values)
        return [approval for approval in waiting if not approval.overdue]

    def find_dead_writes(self) -> None:
        for skill in {approval.skill for approval in self._select("state = 'running'")}:
            with suppress(Busy), self.sole_writer(skill, wait=0):
                pass

    @contextmanager
    def sole_writer(self, skill: str, wait: float | None = None) -> Iterator[None]:
        """Held around every write of a skill. Whoever gets it knows that a write still `running` was cut short."""
        with self._locks.hold(f"skill {skill}", wait):
            for approval in self._select("state = 'running' AND skill = ?", skill):
                self.move(approval, "unknown", note=_CUT_SHORT[self._locks.fate(approval.call)], verified=0)
            yield

    def move(self, approval: Approval, state: State, by: str | None = None, **changes: Any) -> bool:
        """One atomic step from the state that `approval` shows. False if someone else moved it first."""
        if state not in MOVES.get(approval.state, ()):
            raise ValueError(f"An approval cannot go from {approval.state} to {state}.")
        changes["state"] = state
        with self._db.transaction(durable=True, run=approval.run):
            if not self._db.update("approvals", changes, "id = ? AND state = ?", approval.id, approval.state):
                return False
            vars(approval).update(changes)
            self._record(approval, by, changes.get("note", ""))
        return True

    def leave_to_person(self, approval: Approval, fate: Fate = "ended") -> None:
        note = _CUT_SHORT[fate] if approval.note in _CUT_SHORT.values() else approval.note
        changes = {"verified": _TOO_EARLY if fate == "alive" else 1, "note": note}
        self._db.update("approvals", changes, "id = ? AND state = 'unknown'", approval.id)

    def outlived(self) -> list[Approval]:
        """The unknown writes whose silent process has since woken and finished with them, or has gone."""
        early = self._select("state = 'unknown' AND verified = ?", _TOO_EARLY)
        return [approval for approval in early if self._locks.fate(approval.call) != "alive"]

    def verify_again(self, approval: Approval) -> bool:
        where = "id = ? AND state = 'unknown' AND verified = ?"
        return bool(self._db.update("approvals", {"verified": 0}, where, approval.id, _TOO_EARLY))

    def decidable(self, approval_id: str, decision: Decision) -> Approval:
        """The approval, if it is open to this decision. Raises NotFound or AlreadyDecided."""
        approval = self.get(approval_id)
        if approval.overdue or approval.state not in DECISIONS[decision][0]:
            raise AlreadyDecided(_why_not(approval))
        if decision == "rerun" and self._locks.fate(approval.call) == "alive":
            raise AlreadyDecided(f"The outcome of {approval.skill} is still open. {_CUT_SHORT['alive']}")
        return approval

    def decide(self, approval_id: str, decision: Decision, by: str, **changes: Any) -> Approval:
        """Of any number of people who decide at once, one wins. The others get AlreadyDecided."""
        with self._db.transaction(durable=True, run=self.get(approval_id).run):
            approval = self.decidable(approval_id, decision)
            if decision == "rerun":
                changes["expires_at"] = time.time() + approval.expires_at - approval.created_at
            if not self.move(approval, DECISIONS[decision][1], by, decided_by=by, decided_at=time.time(), **changes):
                raise AlreadyDecided(_why_not(self.get(approval_id)))
            # So that `runs` shows it as interrupted, should this process die before it carries the run on.
            self._runs.set_status(approval.run, "running")
        return approval

    def _select(self, where: str, *values: Any) -> list[Approval]:
        rows = self._db.query(f"SELECT * FROM approvals WHERE {where} ORDER BY created_at", *values)
        return [Approval(**row) for row in rows]

    def _record(self, approval: Approval, by: str | None, note: str) -> None:
        detail = {"approval": approval.id, "skill": approval.skill, "state": approval.state, "by": by, "note": note}
        self._runs.add_event(approval.run, "approval", detail)


def _why_not(approval: Approval) -> str:
    name, resume = f"Approval {approval.id}", f"`skillway resume {approval.run}`"
    if approval.overdue or approval.state == "expired":
        return f"{name} expired on {_when(approval.expires_at)}, and nothing ran. {resume} asks again."
    if approval.state == "pending":
        return f"{name} has not run yet. Approve or reject it plainly."
    if approval.state == "unknown":
        return (
            f"The outcome of {approval.skill} is unknown: it may have happened. Check, then say which: "
            f"`skillway approve {approval.id} --happened` or `skillway approve {approval.id} --run-again`."
        )
    if approval.state == "superseded":
        return f"{name} was already decided, then replaced by a new one. {approval.note} See `skillway pending`."
    verdict = "rejected" if approval.state == "rejected" else "approved"
    decided = f"{name} was already {verdict} by {approval.decided_by} on {_when(approval.decided_at or 0)}."
    return decided if approval.state in ("done", "failed") else f"{decided} If its run was cut short: {resume}."


def _when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))

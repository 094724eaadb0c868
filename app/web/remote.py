"""The Agent as a caller over HTTP or MCP gets it: confined to the workspace, and to what its token may do."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from skillway.agent import Agent
from skillway.errors import CallRefused, NotFound, UnknownSkill
from skillway.graph.paths import confine
from skillway.graph.places import at_hand, pack
from skillway.library.spec import Skill
from skillway.library.validation import absolute_path
from skillway.run import Pending, Run, read_run
from skillway.store.ledger import Decision
from skillway.store.remote_runs import KeyReused
from skillway.store.runs import RunRow
from skillway.web.carrier import Carrier

MAX_BACKLOG = 1000
MAX_NESTING = 50
_REFERENCE = re.compile(rb"ref:([0-9a-f]{12})")


@dataclass(frozen=True)
class Caller:
    """One who approves sees every run. Anyone else sees only their own."""

    name: str
    approves: bool


class Remote:
    def __init__(self, agent: Agent, *, by_workers: bool = False) -> None:
        """`by_workers`: runs go to the queue, and are not carried in this process."""
        self.agent, self.carrier = agent, Carrier(agent, by_workers=by_workers)
        self.workspace = agent.settings.workspace or Path.cwd()
        self._store, self._started = agent.store, agent.store.remote_runs

    def skill(self, name: str) -> Skill:
        skill = self.agent.library[name]
        if skill.internal:
            raise UnknownSkill(
                f"{skill.name} is a step of a workflow, and cannot be called by itself. Call the workflow."
            )
        return skill

    def call(self, caller: Caller, name: str, arguments: Mapping[str, Any], key: str | None = None) -> str:
        # Looked up before the transaction, since a skill that was just edited is first imported.
        submit = partial(self.agent.submit_call, self.skill(name).name, arguments, trusted=False)
        return self._begin(caller, key, {"skill": name, "arguments": arguments}, submit)

    def ask(self, caller: Caller, text: str, files: Sequence[str], conversation: str | None, key: str | None) -> str:
        def submit() -> str:
            # A follow-up inherits the earlier turns' words and attached files.
            if conversation and not self.began(caller, conversation):
                raise NotFound(f"You began no run {conversation} to follow up on. Leave `conversation` out.")
            attached = [self.confined(file) for file in files]
            return self.agent.submit(text, attached, conversation=conversation, trusted=False)

        return self._begin(caller, key, {"text": text, "files": files, "conversation": conversation}, submit)

    def decide(
        self,
        caller: Caller,
        approval: str,
        decision: Decision,
        reason: str = "",
        edits: Mapping[str, Any] | None = None,
    ) -> str:
        if not caller.approves:
            suggestion = "Leave it to someone whose token has `approves = true`."
            raise CallRefused("forbidden", f"The token `{caller.name}` may call skills, but not decide.", suggestion)
        if edits:
            self._check_references(caller, _as_json(edits), within=self._store.ledger.get(approval).run)
        run_id = self.agent.decide(approval, decision, by=caller.name, reason=reason, edits=edits, trusted=False)
        self.carrier.start(run_id)
        return run_id

    def resume(self, caller: Caller, run_id: str) -> str:
        if self.run(caller, run_id).resumable:
            self.carrier.start(run_id)
        return run_id

    def began(self, caller: Caller, run_id: str) -> bool:
        return self._started.starter(run_id) == caller.name

    def run(self, caller: Caller, run_id: str) -> Run:
        """In full for whoever began it, and otherwise as `trace` shows it."""
        if self.began(caller, run_id):
            return read_run(self._store, self._row(run_id))
        if caller.approves:
            return self.agent.trace(run_id)
        raise NotFound(f"Unknown run: you began none with the id {run_id}.")

    def runs(self, caller: Caller, limit: int, status: str | None) -> list[Run]:
        if caller.approves:
            return self.agent.runs(limit, status)
        return [self.agent.trace(run_id) for run_id in self._started.latest(caller.name, limit, status)]

    def pending(self, caller: Caller) -> list[Pending]:
        return [item for item in self.agent.pending() if caller.approves or self.began(caller, item.run)]

    def file(self, caller: Caller, run_id: str, number: int) -> Path:
        """One of the run's `data.files`. That list is only a skill's word, so it is confined too."""
        self.run(caller, run_id)
        data = self._row(run_id).data
        files = data.get("files") if isinstance(data, dict) else None
        if not (isinstance(files, list) and number < len(files) and isinstance(files[number], str)):
            raise NotFound(f"The run {run_id} has no file number {number}. See its `data.files`, counted from 0.")
        if not (path := Path(self.confined(files[number]))).is_file():
            raise NotFound(f"{path} is no longer there. Run it again.")
        return path

    def confined(self, name: str) -> str:
        if not name.strip() or "\0" in name:
            raise CallRefused("invalid_arguments", f"{name!r} is not a file name.", "Name a file in the workspace.")
        path = absolute_path(name, self.workspace)
        protected = [*self.agent.settings.private_places, *self.agent.library.roots]
        confine([path], [self.workspace], self._store.outputs, protected)
        try:
            with suppress(FileNotFoundError, NotADirectoryError):
                Path(path).stat()
        except OSError as error:
            raise CallRefused("unreadable", f"{name} cannot be read: {error.strerror}.", "Check its path.") from None
        return path

    def _row(self, run_id: str) -> RunRow:
        row = self._store.runs.get(run_id)
        row.data = at_hand(self._store, run_id, row.data)
        return row

    def _begin(self, caller: Caller, key: str | None, request: dict[str, Any], submit: Callable[[], str]) -> str:
        if self.carrier.backlog >= MAX_BACKLOG:
            raise CallRefused("too_many_requests", f"{MAX_BACKLOG:,} runs are in line already.", "Try again shortly.")
        sent = _as_json(request)
        self._check_references(caller, sent)
        try:
            run_id, new = self._started.create(caller.name, key, hashlib.sha256(sent).hexdigest(), submit)
        except KeyReused as error:
            raise CallRefused("key_reused", str(error)) from None
        if new:
            if _REFERENCE.search(sent):
                # Its references open only now that its caller is on record.
                pack(self.agent.services, run_id)
            self.carrier.start(run_id)
        return run_id

    def _check_references(self, caller: Caller, sent: bytes, within: str | None = None) -> None:
        """Refuses at once what the run would refuse later, and keeps an editor out of a local user's other runs."""
        for call_id in {found.decode() for found in _REFERENCE.findall(sent)}:
            with suppress(NotFound):
                if (run_id := self._store.calls.get(call_id).run) != within and not self.began(caller, run_id):
                    message = f"ref:{call_id} is the result of a run that you did not begin."
                    raise CallRefused("forbidden", message, "Run the skill that made it yourself.")


def _as_json(value: Any) -> bytes:
    level = [value]
    for _ in range(MAX_NESTING):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    if level:
        raise CallRefused("invalid_arguments", f"The arguments are nested over {MAX_NESTING} deep.", "Flatten them.")
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except TypeError as error:
        suggestion = "Send valid Unicode, and very large numbers as text."
        raise CallRefused("invalid_arguments", f"This cannot be stored: {error}.", suggestion) from None

"""The front door: every interface starts, decides and reads runs through an Agent."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import orjson

from skillway.library.results import CallRefused, to_json
from skillway.run import Pending, Record, Run, read_run
from skillway.settings import Settings, open_store
from skillway.store.calls import Call, call_id
from skillway.store.errors import NotFound
from skillway.store.ledger import Decision
from skillway.store.locks import run_lock
from skillway.store.runs import MAX_REQUEST_CHARACTERS, RunRow
from skillway.twins import async_stream, async_twin

if TYPE_CHECKING:
    from skillway.driver import Driver
    from skillway.graph.services import Services
    from skillway.graph.wiring import Graph
    from skillway.library.spec import Skill
    from skillway.routing import Evaluation, Route
    from skillway.skill_library import SkillLibrary

File = os.PathLike[str] | str
Approvals = str | Iterable[str]
_WAIT_FOR_LIVE_RUN = 3.0


class Agent:
    def __init__(
        self,
        library: "SkillLibrary | None" = None,
        *,
        model: Any = None,
        settings: Settings | None = None,
        on_event: Callable[[Record], None] | None = None,
        stream_tokens: bool = False,
    ) -> None:
        """With no `library`, the catalog is loaded. `model` is any LangChain chat model, in place of the settings'.

        `on_event` sees every run's events, as `stream` gives them; the answer's tokens too, with `stream_tokens`.
        """
        self.settings = settings or (library.settings if library is not None else Settings.load())
        self.store = open_store(self.settings)
        self._guests: dict[tuple[Path, ...], Agent] = {}
        self.on_event, self.stream_tokens = on_event, stream_tokens
        self._model, self._loads_catalog = model, library is None
        if library is not None:
            self.library = library

    @cached_property
    def library(self) -> "SkillLibrary":
        from skillway.skill_library import SkillLibrary

        return SkillLibrary.load(settings=self.settings)

    @cached_property
    def services(self) -> "Services":
        from skillway.assembly import build_services

        return build_services(self.settings, self.library, self.store, self._model)

    @cached_property
    def driver(self) -> "Driver":
        from skillway.driver import Driver

        return Driver(self.services, self.settings)

    @property
    def graph(self) -> "Graph":
        """The compiled graph, with skillway's checkpointer. It takes and gives `messages`."""
        return self.driver.graph

    def run(self, text: str, files: Iterable[File] = (), *, conversation: str | None = None) -> Run:
        """Carry out a request. Pass an earlier run's `conversation` to follow up on it."""
        return self.carry(self.submit(text, files, conversation=conversation))

    def stream(self, text: str, files: Iterable[File] = (), *, conversation: str | None = None) -> Iterator[Record]:
        """`run`, as events. The last one has the type `end`, and the run."""
        return self.driver.events(self.submit(text, files, conversation=conversation), tokens=True)

    def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Run:
        """Run one skill or workflow, under the same approvals as a model's call."""
        return self.carry(self.submit_call(name, arguments))

    def report(self, *files: File | Iterable[File], **options: Any) -> Run:
        """The weekly report. `options` are the arguments of weekly_report: week, out, lang, word, mail_to, …"""
        return self.call("weekly_report", {"files": [file for given in files for file in _paths(given)], **options})

    def route(self, text: str) -> "Route":
        """Where the local router sends a request. Nothing runs."""
        return self.services.router().route(text)

    def evaluate(self, cases: File | None = None) -> "Evaluation":
        """Measure routing on a JSON Lines file of cases, or on the skills' own examples."""
        from skillway.assembly import configured_encoder, skill_cards
        from skillway.routing import evaluate, read_cases

        rows = None if cases is None else read_cases(Path(cases))
        return evaluate(skill_cards(self.library), rows, self.settings.threshold, configured_encoder(self.settings))

    def pending(self) -> list[Pending]:
        return [Pending.of(approval) for approval in self.store.ledger.open()]

    def approve(
        self,
        approval: Approvals,
        edits: Mapping[str, Any] | None = None,
        *,
        happened: bool = False,
        run_again: bool = False,
        by: str | None = None,
    ) -> Run:
        """Approve a write, with `edits` to single arguments, or several writes of one run. The run then goes on.

        A write whose outcome is unknown takes `happened` or `run_again` instead.
        """
        if sum(map(bool, (edits, happened, run_again))) > 1:
            raise ValueError("Give only one of edits, happened and run_again.")
        decision: Decision = "happened" if happened else "rerun" if run_again else "approve"
        return self.carry(self.decide(approval, decision, by=by, edits=edits))

    def reject(self, approval: Approvals, reason: str = "", *, by: str | None = None) -> Run:
        return self.carry(self.decide(approval, "reject", by=by, reason=reason))

    def resume(self, run_id: str) -> Run:
        """Carry on a run that was cut short. Finished steps are not redone, and no write is repeated."""
        row = self.store.runs.get(run_id)
        if row.finished_at:
            return read_run(self.store, self._with_files(row))
        return self.carry(run_id, wait=_WAIT_FOR_LIVE_RUN)

    def runs(self, limit: int = 20, status: str | None = None) -> list[Run]:
        """The latest runs, masked as the log level says."""
        return [read_run(self.store, row, masked=True) for row in self.store.runs.latest(limit, status)]

    def trace(self, run_id: str) -> Run:
        """One run with its calls and events, masked as the log level says. Its files are fetched to this machine."""
        return read_run(self.store, self._with_files(self.store.runs.get(run_id)), masked=True)

    def prune(self, days: float = 30) -> int:
        """Delete the runs that finished more than `days` ago, with their stored results. Gives their number."""
        return self.store.prune(time.time() - days * 86_400)

    arun, acall, areport, aroute = async_twin(run), async_twin(call), async_twin(report), async_twin(route)
    apending, aapprove, areject = async_twin(pending), async_twin(approve), async_twin(reject)
    aresume, astream = async_twin(resume), async_stream(stream)

    # The halves of `run`, `call` and `approve`, for whoever stores work now and carries it on elsewhere.

    def submit(
        self, text: str, files: Iterable[File] = (), *, conversation: str | None = None, trusted: bool = True
    ) -> str:
        """Store a request, and give its run's id. Unless `trusted`, its words open no path outside the workspace."""
        from skillway.assembly import new_request
        from skillway.graph.places import pack
        from skillway.library.validation import absolute_path

        if not text.strip() or len(text) > MAX_REQUEST_CHARACTERS:
            message = f"A request has 1 to {MAX_REQUEST_CHARACTERS:,} characters."
            raise CallRefused("invalid_request", message, "Say what you want done, and attach long material as a file.")
        attached = [absolute_path(file, Path.cwd()) for file in _paths(files)]
        for file in attached:
            self.store.files.fetch(file)
        if missing := [file for file in attached if not Path(file).exists()]:
            raise CallRefused("not_found", f"The attached file {missing[0]} does not exist.", "Check its path.")
        request = new_request(self.settings, self.services.library, text=_plain(text), files=attached, trusted=trusted)
        with suppress(NotFound):
            conversation = conversation and self.store.runs.get(conversation).conversation
        run_id = self.store.runs.create(request, conversation).id
        pack(self.services, run_id)
        return run_id

    def submit_call(self, name: str, arguments: Mapping[str, Any] | None = None, *, trusted: bool = True) -> str:
        """Store a direct call, and give its run's id. Unless `trusted`, its paths are confined to the workspace."""
        from skillway.assembly import new_request
        from skillway.graph.places import pack

        skill, plain = self.services.library[name], _plain(dict(arguments or {}))
        request = new_request(self.settings, self.library, skill=skill.name, trusted=trusted)
        with self.store.database.transaction():
            run_id = self.store.runs.create(request).id
            call = Call(call_id(run_id), run_id, skill.name, plain, version=skill.version)
            call.trusted_paths = None if trusted else []
            self.store.calls.add([call])
        self.library.warm(skill)
        pack(self.services, run_id)
        return run_id

    def decide(
        self,
        approval: Approvals,
        decision: Decision,
        *,
        by: str | None = None,
        reason: str = "",
        edits: Mapping[str, Any] | None = None,
        trusted: bool = True,
    ) -> str:
        """Put a decision to the ledger, and give the id of the run that can now go on."""
        from skillway.graph.decisions import decide
        from skillway.graph.places import is_away, unpack

        ids = [approval] if isinstance(approval, str) else list(dict.fromkeys(approval))
        run_ids = {self.store.ledger.get(approval_id).run for approval_id in ids}
        if len(run_ids) != 1 or (edits and len(ids) > 1):
            message = "Writes are decided together only if they belong to one run, and without edits."
            raise CallRefused("invalid_arguments", message, "Decide them one by one.")
        [run_id] = run_ids
        if edits and is_away(self.store, run_id):
            with self.store.locks.hold(run_lock(run_id)):
                unpack(self.store, run_id)
        edits, typed_in = _plain(dict(edits or {})), Path.cwd() if trusted else None
        services = self.for_run(run_id).services
        decide(services, ids, decision, by or _user(), reason=reason, edits=edits, typed_in=typed_in)
        return run_id

    def skill_awaiting(self, approval_id: str) -> "Skill":
        approval = self.store.ledger.get(approval_id)
        return self.for_run(approval.run).library[approval.skill]

    def carry(self, run_id: str, wait: float | None = None) -> Run:
        """Carry a stored run on until it ends or waits."""
        for event in self.for_run(run_id).driver.events(run_id, tokens=self.stream_tokens, wait=wait):
            if self.on_event:
                self.on_event(event)
        run: Run = event.run
        return run

    def dispatch(self, run_id: str) -> Run:
        """Leave a stored run to the workers, and give it as `queued`. It needs PostgreSQL: see `store.shared`."""
        from skillway.workers.queue import dispatch

        return read_run(self.store, dispatch(self.store, run_id))

    def for_run(self, run_id: str) -> "Agent":
        """This agent, or one beside it that also has the skill folders with which that run began.

        So a run goes on from any shell, and a server that carries it does not start to offer those skills.
        """
        named = self.store.runs.get(run_id).request["roots"] if self._loads_catalog else []
        roots = tuple(root for root in map(Path, named) if root not in self.library.roots and root.is_dir())
        if not roots:
            return self
        if roots not in self._guests:
            from skillway.skill_library import SkillLibrary

            library = SkillLibrary.load(*roots, settings=self.settings)
            self._guests.setdefault(roots, Agent(library, model=self._model, settings=self.settings))
        return self._guests[roots]

    def close(self) -> None:
        for guest in self._guests.values():
            guest.close()
        if "library" in vars(self):
            self.library.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _with_files(self, row: RunRow) -> RunRow:
        if self.store.shared:
            from skillway.graph.places import at_hand

            row.data = at_hand(self.store, row.id, row.data)
        return row


def _paths(files: File | Iterable[File]) -> list[str]:
    return [os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]


def _plain(value: Any) -> Any:
    try:
        return orjson.loads(to_json(value))
    except TypeError as error:
        suggestion = "Pass valid text, numbers, booleans, dates, paths, lists and dicts."
        raise CallRefused("invalid_arguments", f"This is not JSON: {error}.", suggestion) from None


def _user() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local user"

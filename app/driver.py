"""Carries a stored run through the graph, in one process at a time."""

import threading
import traceback
from collections.abc import Generator, Iterator
from contextvars import copy_context
from typing import TYPE_CHECKING, Any

from skillway.assembly import LOCAL_ENCODERS
from skillway.errors import USER_ERRORS, RunInterrupted
from skillway.graph.events import RUN_KEY, TOKENS_KEY
from skillway.graph.places import at_hand, unpack
from skillway.graph.services import Services
from skillway.graph.tasks import warm_skills
from skillway.observers import observe
from skillway.run import Record, read_run
from skillway.settings import Settings
from skillway.store.errors import Busy, StoreError
from skillway.store.locks import run_lock

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

    from skillway.graph.wiring import Graph


class Driver:
    def __init__(self, services: Services, settings: Settings) -> None:
        self._settings = settings
        self._services, self._store = services, services.store
        self._graph: Graph | None = None
        self._building = threading.Lock()

    @property
    def graph(self) -> "Graph":
        with self._building:
            if self._graph is None:
                from skillway.graph.wiring import build_graph

                self._graph = build_graph(self._services, self._store.checkpointer())
            return self._graph

    def events(self, run_id: str, *, tokens: bool = False, wait: float | None = None) -> Iterator[Record]:
        """Runs until the run ends or waits. The last event is `end`, with the run.

        With `wait`, gives up after that many seconds if another process is carrying the run.
        """
        # The run's leases live in a context of its own, whichever threads ask for the events.
        context, events = copy_context(), self._events(run_id, tokens, wait)
        try:
            while (event := context.run(next, events, None)) is not None:
                yield event
        finally:
            context.run(events.close)

    def _events(self, run_id: str, tokens: bool, wait: float | None) -> Generator[Record, None, None]:
        store = self._store
        yield Record(type="run", id=run_id)
        try:
            with store.locks.hold(run_lock(run_id), wait):
                if store.runs.get(run_id).finished_at is None:
                    yield from self._carry(run_id, tokens)
                row = store.runs.get(run_id)
                row.data = at_hand(store, run_id, row.data)
                run = read_run(store, row)
                if row.finished_at:
                    store.locks.forget(run_lock(run_id))
        except Busy:
            raise RunInterrupted(run_id, "Another process is working on this run. Wait for it, or end it.") from None
        except (StoreError, OSError) as error:
            raise RunInterrupted(run_id, self._explain(error)) from error
        observe(self._settings, store, run)
        yield Record(type="end", run=run)

    def _carry(self, run_id: str, tokens: bool) -> Iterator[Record]:
        store = self._store
        store.runs.set_status(run_id, "running")
        config: RunnableConfig = {"configurable": {"thread_id": run_id, RUN_KEY: run_id, TOKENS_KEY: tokens}}
        try:
            with store.database.explained():
                unpack(store, run_id)
                if self._graph is None:
                    self._warm_before_imports(run_id)
                saver: Any = self.graph.checkpointer
                start: Any = None if saver.get_tuple(config) else {"messages": []}
                for event in self.graph.stream(start, config, stream_mode="custom", durability="sync"):
                    yield Record(event)
                if store.runs.get(run_id).finished_at:
                    saver.delete_thread(run_id)
        except StoreError:
            raise
        except Exception as error:
            cause = store.masker.without_secrets(self._explain(error))
            store.log.problem(run_id, "halt", {"cause": cause, "stack": traceback.format_exc()})
            store.runs.halt(run_id, cause)

    def _warm_before_imports(self, run_id: str) -> None:
        """A local route is free to take twice, and lets a new request's skills start while LangGraph is imported."""
        text = self._store.runs.get(run_id).request["text"]
        if text and self._settings.encoder in LOCAL_ENCODERS and not self._store.calls.of_run(run_id):
            warm_skills(self._services, self._services.router().route(text))

    def _explain(self, error: Exception) -> str:
        if isinstance(error, USER_ERRORS):
            return str(error)
        if isinstance(error, OSError):
            where = error.filename or self._store.home
            return f"{where} cannot be used: {error.strerror or error}. If the disk is full, free some space."
        return f"skillway itself failed ({type(error).__name__}: {error}). The stack is in {self._store.log.file}."

"""A run that an outside client drives. The ledger and the store stay in charge of it, as of any other.

skillway's own driver holds a run's lock from start to pause. An outside client has only the nodes, so each node takes
the lock. Between two nodes, or during a pause, someone else may carry the same run on, even to its end.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import Context
from typing import Any

from langgraph.errors import GraphBubbleUp

from skillway.graph.places import unpack
from skillway.graph.services import Services
from skillway.store.errors import StoreError
from skillway.store.locks import run_lock
from skillway.store.runs import RunRow


class _SharedLock:
    def __init__(self) -> None:
        self.users, self.taken, self.taking = 0, False, threading.Lock()
        self.stack, self.context = ExitStack(), Context()


class OutsideRuns:
    def __init__(self, services: Services) -> None:
        self._services, self._store = services, services.store
        self._guard = threading.Lock()
        self._shared: dict[str, _SharedLock] = {}

    def step(self, node: Callable[[Any, Services], Any], state: Any, if_finished: Callable[[RunRow], Any]) -> Any:
        """Runs one node, or `if_finished` in its place where the run has ended elsewhere."""
        store, run_id = self._store, self._run_of(state)
        lock = self._side_by_side(run_id) if "call_id" in state else store.locks.hold(run_lock(run_id))
        with self._observed(run_id), lock:
            run = store.runs.get(run_id)
            if run.finished_at:
                store.locks.forget(run_lock(run_id))
                return if_finished(run)
            if run.status != "running":
                store.runs.set_status(run_id, "running")
            with self._failure_recorded(run_id):
                if "call_id" not in state:
                    unpack(store, run_id)
                return node(state, self._services)

    def _run_of(self, state: Any) -> str:
        if "call_id" in state:
            return self._store.calls.get(state["call_id"]).run
        if "approval_id" in state:
            return self._store.ledger.get(state["approval_id"]).run
        return str(state["run_id"])

    @contextmanager
    def _observed(self, run_id: str) -> Iterator[None]:
        try:
            yield
        finally:
            with suppress(StoreError):
                if self._store.runs.get(run_id).status != "running":
                    self._services.observe(run_id)

    @contextmanager
    def _side_by_side(self, run_id: str) -> Iterator[None]:
        """The calls of one step share the lock: the first takes it, and the last gives it back."""
        with self._guard:
            shared = self._shared.setdefault(run_id, _SharedLock())
            shared.users += 1
        try:
            with ExitStack() as mine:
                with shared.taking:
                    if not shared.taken:
                        shared.context.run(shared.stack.enter_context, self._store.locks.hold(run_lock(run_id)))
                        shared.taken = True
                    # A lease is known through the context, and fences only the writes of those who see it there.
                    for variable, value in shared.context.items():
                        mine.callback(variable.reset, variable.set(value))
                yield
        finally:
            with self._guard:
                shared.users -= 1
                if not shared.users:
                    del self._shared[run_id]
                    shared.context.run(shared.stack.close)

    @contextmanager
    def _failure_recorded(self, run_id: str) -> Iterator[None]:
        try:
            yield
        except GraphBubbleUp:
            raise
        except Exception as error:
            with suppress(StoreError):
                self._store.runs.halt(run_id, self._store.masker.without_secrets(str(error)))
            raise

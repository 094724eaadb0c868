"""What a worker does with a job. Each function blocks, and runs in a thread."""

import logging
import time

from skillway.agent import Agent
from skillway.errors import USER_ERRORS, NotFound, RunInterrupted, StoreError
from skillway.workers.queue import AHEAD, dispatch, enqueue
from skillway.workers.schedules import start_if_due

# A run that takes down this many workers is most likely the cause.
MAX_DEATHS = 10
_WAIT_FOR_LOCK = 0.2

log = logging.getLogger("skillway.worker")


class Jobs:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._store = agent, agent.store

    def carry(self, run_id: str, deaths: int = 0) -> None:
        try:
            if deaths >= MAX_DEATHS:
                self._store.runs.halt(run_id, f"{deaths} workers died while carrying this run. Check their memory.")
                return
            log.info("Run %s: %s", run_id, self._agent.carry(run_id, wait=_WAIT_FOR_LOCK).status)
        except NotFound:
            log.info("Run %s has been pruned.", run_id)
        except (RunInterrupted, StoreError) as error:
            # Whoever holds the run may yet die, or have missed the decision that queued it.
            log.debug("Run %s goes back on the queue: %s", run_id, error)
            self._queue_again(run_id, deaths)
        except Exception as error:
            log.exception("Run %s could not be carried on.", run_id)
            self._store.runs.halt(run_id, f"A worker failed ({type(error).__name__}). The stack is in its output.")

    def tick(self, name: str, timestamp: int) -> None:
        try:
            if run_id := start_if_due(self._agent, name, self._agent.settings.schedules[name], timestamp):
                log.info("Schedule %s: queued run %s", name, run_id)
        except USER_ERRORS as error:
            log.error("Schedule %s did not start: %s", name, error)

    def tidy(self, timestamp: int) -> None:
        self._store.postgres.leases.tidy()

    def verify_outlived(self) -> None:
        """A frozen worker has woken or gone, so its write can now be settled, by `verify` or by a person."""
        for approval in self._store.ledger.outlived():
            with self._store.database.transaction(run=approval.run):
                if self._store.ledger.verify_again(approval):
                    dispatch(self._store, approval.run)

    def _queue_again(self, run_id: str, deaths: int) -> None:
        """This job must not end before its successor is stored."""
        while True:
            try:
                return enqueue(self._store, run_id, priority=AHEAD, delay=1, deaths=deaths)
            except StoreError as error:
                log.warning("%s", error)
                time.sleep(1)

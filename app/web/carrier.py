"""Carries stored runs on in the background, tells watchers what happens, and picks up runs whose process died."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass, field

from skillway.agent import Agent
from skillway.errors import USER_ERRORS
from skillway.run import Record, read_run
from skillway.store.locks import run_lock

RUNS_AT_ONCE = 16
UNDER_WAY = ("queued", "running")
SWEEP_SECONDS = 2.0
_LIVE_POLL, _STORE_POLL = 0.03, 0.25
# The workers look after these themselves.
_WITH_A_JOB = "SELECT args ->> 'run_id' FROM procrastinate_jobs WHERE status IN ('todo', 'doing')"

log = logging.getLogger("skillway")


@dataclass
class _Leg:
    """One stretch of a run in this process, until it ends or waits."""

    events: list[Record] = field(default_factory=list)
    over: "futures.Future[None]" = field(default_factory=futures.Future)


class Carrier:
    def __init__(self, agent: Agent, *, by_workers: bool) -> None:
        self._by_workers = by_workers
        self._agent, self._store = agent, agent.store
        # Built now, so that a wrong setting stops the start and no two threads build one each.
        _ = agent.driver
        self._threads = futures.ThreadPoolExecutor(RUNS_AT_ONCE, "run")
        self._legs: dict[str, _Leg] = {}
        self._changing = threading.Lock()
        self._unattended: set[str] = set()
        # Once the server is told to stop, whoever waits for a run is answered with how it stands.
        self.stopping = False

    @property
    def backlog(self) -> int:
        return len(self._legs)

    def start(self, run_id: str) -> None:
        """The one place where the server starts a stored run."""
        if self._by_workers:
            self._agent.dispatch(run_id)
            return
        # Until a thread is free nobody holds its lock, and `running` would read as cut short.
        self._store.runs.set_status(run_id, "queued")
        with self._changing:
            leg = _Leg()
            leg.over = self._threads.submit(self._carry, run_id, leg)
            self._legs[run_id] = leg

    async def settle(self, run_id: str, seconds: float | None = None) -> None:
        """Waits until the run has ended or waits for a person, wherever it is carried, or for so many seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self.stopping and ((leg := self._legs.get(run_id)) or await self._under_way(run_id)):
                    if leg and not leg.over.done():
                        await asyncio.wait([asyncio.wrap_future(leg.over)], timeout=1)
                    else:
                        await asyncio.sleep(_STORE_POLL)

    async def events(self, run_id: str) -> AsyncIterator[Record]:
        """The run's events until it ends or waits. Only a run carried here gives tokens and progress."""
        if leg := self._legs.get(run_id):
            told, over = 0, False
            while not over:
                over, fresh = leg.over.done() or self.stopping, leg.events[told:]
                told += len(fresh)
                for event in fresh:
                    yield event
                await asyncio.sleep(0 if over else _LIVE_POLL)
            await self.settle(run_id)
            return
        seen: set[tuple[object, ...]] = set()
        while True:
            under_way = await self._under_way(run_id)
            for event in await asyncio.to_thread(self._stored_events, run_id):
                if (key := (event.type, event.at, event.get("id"))) not in seen:
                    seen.add(key)
                    yield event
            if self.stopping or not under_way:
                return
            await asyncio.sleep(_STORE_POLL)

    def pick_up(self) -> None:
        """Starts the runs that nobody carried at this look and the last: a new run takes a moment to be claimed."""
        sql = "SELECT id FROM runs WHERE finished_at IS NULL AND status IN (?, ?)"
        if self._by_workers:
            sql += f" EXCEPT {_WITH_A_JOB}"
        others = {row["id"] for row in self._store.database.query(sql, *UNDER_WAY)} - self._legs.copy().keys()
        unattended = {run_id for run_id in others if not self._store.locks.is_held(run_lock(run_id))}
        dead = unattended & self._unattended
        self._unattended = unattended - dead
        for run_id in dead:
            log.info("Picking up the run %s, whose process ended.", run_id)
            self.start(run_id)

    def drain(self, seconds: float) -> bool:
        """Starts nothing more, and lets the runs under way end. False if some are still going."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        begun = [leg.over for leg in self._legs.copy().values() if not leg.over.cancelled()]
        return not futures.wait(begun, seconds).not_done

    def _carry(self, run_id: str, leg: _Leg) -> None:
        try:
            for event in self._agent.for_run(run_id).driver.events(run_id, tokens=True):
                if event.type not in ("run", "end"):
                    leg.events.append(event)
        except USER_ERRORS as error:
            log.warning("%s", error)
        except Exception:
            log.exception("The run %s could not be carried on.", run_id)
        finally:
            with self._changing:
                if self._legs.get(run_id) is leg:
                    del self._legs[run_id]

    async def _under_way(self, run_id: str) -> bool:
        return (await asyncio.to_thread(self._store.runs.get, run_id)).status in UNDER_WAY

    def _stored_events(self, run_id: str) -> list[Record]:
        run = read_run(self._store, self._store.runs.get(run_id))
        results = [
            Record(call, type="result", at=call.started_at + call.duration_ms / 1000)
            for call in run.calls
            if call.duration_ms is not None
        ]
        return sorted([*run.events, *results], key=lambda event: event.at)

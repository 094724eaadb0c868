"""Locks as leases. A holder renews its own; one that lapses is taken over, and its token then opens nothing."""

import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from skillway.store.database import Row
from skillway.store.errors import Busy, LeaseLost, StoreError
from skillway.store.locks import Fate, FileLocks, Locks
from skillway.store.postgres.server import Connection, Server

LEASE_SECONDS = 10.0
_RENEWALS_A_LEASE = 20

# A holder keeps an advisory lock on its own number, which the server drops with the connection.
_CONNECTED = """EXISTS (
    SELECT FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = holder
)"""
# After a restart everybody gets a whole lease to come back. A holder whose connection has closed gets a quarter.
_LAPSED = f"""CASE
    WHEN renewed_at > now() - make_interval(secs => %(seconds)s / 4) THEN false
    WHEN greatest(renewed_at, pg_postmaster_start_time()) < now() - make_interval(secs => %(seconds)s) THEN true
    ELSE renewed_at > pg_postmaster_start_time() AND NOT {_CONNECTED}
END"""
_TAKE = """INSERT INTO leases (name, holder) VALUES (%(name)s, %(me)s) ON CONFLICT DO NOTHING RETURNING token"""
# A transaction that has passed the fence keeps the row locked, so that it cannot commit after a take-over.
_EVICT = f"""DELETE FROM leases WHERE token IN (
    SELECT token FROM leases WHERE name = %(name)s AND {_LAPSED} FOR UPDATE SKIP LOCKED
) RETURNING token"""
_END_FROZEN_TRANSACTIONS = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE split_part(application_name, ' ', 2) = %(holder)s AND usename = current_user AND xact_start IS NOT NULL"""


class Lease(NamedTuple):
    name: str
    token: int
    holder: int


# LangGraph copies the context into its threads, so all that a run does sees the run's leases.
_held: ContextVar[tuple[Lease, ...]] = ContextVar("leases", default=())


class Leases(Locks):
    def __init__(self, server: Server) -> None:
        self._server = server
        self._connection: Connection | None = None
        self._turn = threading.RLock()
        self._tokens: set[int] = set()
        self._released: set[int] = set()
        self._renewer: threading.Thread | None = None

    @property
    def held(self) -> list[Lease]:
        """The caller's leases, outermost first."""
        return [lease for lease in _held.get() if lease.holder == self._server.client]

    @contextmanager
    def hold(self, name: str, wait: float | None = None) -> Iterator[None]:
        started = time.monotonic()
        while (token := self._take(name)) is None:
            waited = time.monotonic() - started
            if wait is not None and waited >= wait:
                raise Busy(name)
            time.sleep(min(0.005 + waited / 10, 0.1))
        lease = Lease(name, token, self._server.client)
        _held.set((*_held.get(), lease))
        try:
            with self._kept(token):
                yield
        finally:
            _held.set(tuple(other for other in _held.get() if other != lease))

    def is_held(self, name: str) -> bool:
        return bool(self._ask(f"SELECT token FROM leases WHERE name = %(name)s AND NOT {_LAPSED}", name=name))

    def forget(self, name: str) -> None:
        """Releasing a lease leaves nothing."""

    @contextmanager
    def attempt(self, call_id: str) -> Iterator[None]:
        sql = """INSERT INTO leases (name, holder) VALUES (%(name)s, %(me)s)
            ON CONFLICT (name) DO UPDATE SET token = DEFAULT, holder = %(me)s, renewed_at = now() RETURNING token"""
        sign_of_life = f"{self._server.client} {call_id}"
        with ExitStack() as held:
            # Without it, a death is merely left to a person.
            with suppress(OSError):
                held.enter_context(_on_this_machine().hold(sign_of_life))
                held.callback(_on_this_machine().forget, sign_of_life)
            [row] = self._ask(sql, name=f"attempt {call_id}")
            with self._kept(row["token"]):
                yield

    def fate(self, call_id: str) -> Fate:
        """A closed connection proves nothing, since a proxy closes a live one's too. Only its machine sees it end."""
        sql = f"SELECT holder, {_CONNECTED} AS connected FROM leases WHERE name = %(name)s"
        for row in self._ask(sql, name=f"attempt {call_id}"):
            sign_of_life = f"{row['holder']} {call_id}"
            with suppress(OSError):
                if (local := _on_this_machine()).was_taken(sign_of_life):
                    return "alive" if local.is_held(sign_of_life) else "ended"
            return "alive" if row["connected"] else "unsure"
        return "ended"

    def fence(self) -> str:
        """A query for the start of a transaction. It gives those of the caller's leases that are still its own."""
        tokens = ", ".join(str(lease.token) for lease in self.held) or "NULL"
        return f"SELECT token FROM leases WHERE token IN ({tokens}) AND holder = {self._server.client} FOR KEY SHARE"

    def check(self, passed: list[Row]) -> None:
        if len(passed) < len(self.held):
            raise LeaseLost("This process was silent for too long, and another has taken its work over.")

    def tidy(self) -> None:
        """Removes what dead processes left, except the attempts that a person has yet to settle."""
        sql = """DELETE FROM leases WHERE renewed_at < now() - interval '1 day'
            AND name NOT IN (SELECT 'attempt ' || call FROM approvals WHERE state IN ('running', 'unknown'))"""
        self._ask(sql)

    def close(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()

    def _take(self, name: str) -> int | None:
        for row in self._ask(_TAKE, name=name):
            return int(row["token"])
        for row in self._ask(f"SELECT holder FROM leases WHERE name = %(name)s AND {_LAPSED}", name=name):
            if self._ask(_EVICT, name=name):
                return self._take(name)
            self._ask(_END_FROZEN_TRANSACTIONS, holder=str(row["holder"]))
        return None

    @contextmanager
    def _kept(self, token: int) -> Iterator[None]:
        with self._turn:
            self._tokens.add(token)
            if self._renewer is None:
                self._renewer = threading.Thread(target=self._renew, name="leases", daemon=True)
                self._renewer.start()
        try:
            yield
        finally:
            with self._turn:
                self._tokens.discard(token)
                self._released.add(token)
            with suppress(StoreError):
                self._release([token])

    def _release(self, tokens: list[int]) -> None:
        self._ask("DELETE FROM leases WHERE token = ANY(%(tokens)s) AND holder = %(me)s", tokens=tokens)
        with self._turn:
            self._released.difference_update(tokens)

    def _renew(self) -> None:
        """Runs while there is a lease to renew, or a release that the server has yet to hear of."""
        sql = "UPDATE leases SET renewed_at = now() WHERE token = ANY(%(tokens)s) AND holder = %(me)s"
        while True:
            time.sleep(LEASE_SECONDS / _RENEWALS_A_LEASE)
            with self._turn:
                tokens, released = list(self._tokens), list(self._released)
                if not (tokens or released):
                    self._renewer = None
                    return
            with suppress(StoreError):
                self._ask(sql, tokens=tokens)
                if released:
                    self._release(released)

    def _ask(self, sql: str, **values: Any) -> list[Row]:
        """On a connection of its own: a lease is no part of any transaction, and never waits for the pool."""

        def once() -> list[Row]:
            with self._turn:
                if self._connection is None or self._connection.closed:
                    self._connection = self._server.connect()
                    # A lease that a crash undoes is merely lost, and any later commit makes it durable.
                    self._connection.execute("SET synchronous_commit = off")
                    self._connection.execute("SELECT pg_advisory_lock_shared(%s)", [self._server.client])
                cursor = self._connection.execute(sql, {"seconds": LEASE_SECONDS, "me": self._server.client, **values})
                return cursor.fetchall() if cursor.description else []

        return self._server.patiently(once)


def _on_this_machine() -> FileLocks:
    """Not in the home, of which one machine may have several."""
    return FileLocks(Path(tempfile.gettempdir()))

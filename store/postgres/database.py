"""The PostgreSQL adapter. Every write is a transaction that first passes the fence of its caller's leases."""

import functools
import os
import re
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psycopg.pq import TransactionStatus

from skillway.store.database import Database, Row
from skillway.store.errors import StoreError
from skillway.store.locks import run_lock
from skillway.store.postgres.leases import Leases
from skillway.store.postgres.schema import TAKE_TURN, set_up
from skillway.store.postgres.server import Connection, Server

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

MAX_CONNECTIONS = 4
_ESCAPE = "\x10"
_ESCAPED = re.compile(f"{_ESCAPE}.")


class Postgres(Database):
    def __init__(self, url: str, outputs: Path) -> None:
        self.server = Server(url)
        self.leases = Leases(self.server)
        # PostgreSQL's text holds no NUL. And each machine reads a path among the outputs as one among its own.
        self._spelled = {f"{_ESCAPE}e": _ESCAPE, f"{_ESCAPE}0": "\0", f"{_ESCAPE}o": f"{outputs}{os.sep}"}
        self._room = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._thread = threading.local()
        with self.explained():
            self._idle = [self.server.connect()]
            set_up(self._idle[0], self.server.name)

    def execute(self, sql: str, values: Sequence[Any]) -> list[Row]:
        statement, reads = _translated(sql)
        stored = [self._stored(value) for value in values]

        def on(borrowed: AbstractContextManager[Connection]) -> list[Row]:
            with borrowed as connection:
                cursor = connection.execute(statement, stored)
                rows = cursor.fetchall() if cursor.description else []
            return [{name: self._plain(value) for name, value in row.items()} for row in rows]

        if reads and not self._open:
            return self.server.patiently(lambda: on(self._borrowed()))
        return on(self.fenced())

    @contextmanager
    def transaction(self, *, durable: bool = False, run: str | None = None) -> Iterator[None]:
        """Every commit is as durable as the server is set to make it."""
        carried = (lease.name for lease in self.leases.held if lease.name.startswith(run_lock("")))
        about = run_lock(run) if run else next(carried, "")
        with self.fenced(TAKE_TURN.format(zlib.crc32(about.encode()) >> 1)):
            yield

    @contextmanager
    def fenced(self, first: str = "") -> Iterator[Connection]:
        """This thread's transaction, begun if need be. Raises LeaseLost."""
        if self._open:
            yield self._open
            return
        with self._room, self.explained():
            connection, passed = self.server.patiently(lambda: self._begin(first))
            self._thread.connection = connection
            try:
                self.leases.check(passed)
                yield connection
                # After a failed statement, PostgreSQL answers a COMMIT with a ROLLBACK and no error.
                if connection.execute("COMMIT").statusmessage != "COMMIT":
                    raise StoreError(f"The database {self.server.name} undid a change that had failed. Try again.")
            finally:
                self._thread.connection = None
                self._put_back(connection)

    def explained(self) -> AbstractContextManager[None]:
        return self.server.explained()

    def checkpointer(self) -> "BaseCheckpointSaver[str]":
        from skillway.store.postgres.checkpoints import FencedSaver

        saver = FencedSaver(self)
        with self.explained(), self._borrowed() as connection:
            saver.set_up(connection)
        return saver

    def close(self) -> None:
        self.leases.close()
        while self._idle:
            self._idle.pop().close()

    @property
    def _open(self) -> Connection | None:
        return getattr(self._thread, "connection", None)

    def _begin(self, first: str) -> tuple[Connection, list[Row]]:
        connection = self._take()
        try:
            cursor = connection.execute(f"BEGIN; {first}; {self.leases.fence()}", prepare=False)
            while cursor.nextset():
                pass
            return connection, cursor.fetchall()
        except BaseException:
            connection.close()
            raise

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        with self._room:
            connection = self._take()
            try:
                yield connection
            finally:
                self._put_back(connection)

    def _take(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self.server.connect()

    def _put_back(self, connection: Connection) -> None:
        if connection.pgconn.transaction_status == TransactionStatus.IDLE:
            self._idle.append(connection)
        else:
            # Closing rolls back, and works on a broken connection too.
            connection.close()

    def _stored(self, value: Any) -> Any:
        if isinstance(value, str):
            for spelling, text in self._spelled.items():
                value = value.replace(text, spelling)
        return int(value) if isinstance(value, bool) else value

    def _plain(self, value: Any) -> Any:
        if isinstance(value, str) and _ESCAPE in value:
            return _ESCAPED.sub(lambda found: self._spelled[found[0]], value)
        return value


@functools.lru_cache(maxsize=512)
def _translated(sql: str) -> tuple[str, bool]:
    """In psycopg's spelling, and whether it only reads."""
    return sql.replace("%", "%%").replace("?", "%s"), sql.lstrip().upper().startswith("SELECT")

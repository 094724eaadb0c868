"""Everything in the home, or in the database that several homes share, opened together."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from skillway.store.calls import Calls
from skillway.store.corrections import Corrections
from skillway.store.database import Database
from skillway.store.errors import StoreError
from skillway.store.files import Files
from skillway.store.ledger import Ledger
from skillway.store.locks import FileLocks, Locks
from skillway.store.log import Log, LogLevel
from skillway.store.masking import Masker
from skillway.store.notices import Notices
from skillway.store.parts import PartFiles, PartRows, Parts
from skillway.store.remote_runs import RemoteRuns
from skillway.store.runs import Runs
from skillway.store.sqlite import Sqlite
from skillway.store.versions import Versions

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    from skillway.store.postgres.database import Postgres
    from skillway.store.postgres.files import SharedFiles

SQLITE_FILE = "skillway.db"


class Store:
    database: Database
    locks: Locks
    parts: Parts
    files: Files

    def __init__(
        self, home: Path, log_level: LogLevel = "default", masker: Masker | None = None, url: str | None = None
    ) -> None:
        """With a `url`, the state is in that PostgreSQL database, and the home has only the log and copies."""
        self.home, self.shared = home, bool(url)
        self.outputs = home / "outputs"
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name in ("locks", "logs", "outputs", "results"):
                (home / name).mkdir(mode=0o700, exist_ok=True)
            if url:
                self._open_postgres(url)
            else:
                self.locks = FileLocks(home / "locks")
                self.database = Sqlite(home / SQLITE_FILE, self.locks)
                self.parts, self.files = PartFiles(home / "results"), Files(self.outputs)
        except OSError as error:
            remedy = "Free some space, or set SKILLWAY_HOME to a folder that you can write"
            raise StoreError(f"The home {home} cannot be used: {error.strerror}. {remedy}.") from error
        self.masker = masker or Masker()
        self.log = Log(home / "logs" / "skillway.log", log_level, self.masker)
        self.runs = Runs(self.database)
        self.calls = Calls(self.database, self.files)
        self.ledger = Ledger(self.database, self.runs, self.locks)
        self.versions = Versions(self.database)
        self.corrections = Corrections(self.database)
        self.remote_runs = RemoteRuns(self.database)
        self.notices = Notices(self.database)

    @property
    def postgres(self) -> "Postgres":
        if not self.shared:
            raise StoreError("This needs PostgreSQL. Set SKILLWAY_DATABASE_URL; see docs/deployment.md.")
        return cast("Postgres", self.database)

    @property
    def shared_files(self) -> "SharedFiles":
        assert self.shared
        return cast("SharedFiles", self.files)

    def checkpointer(self) -> "BaseCheckpointSaver[str]":
        return self.database.checkpointer()

    def prune(self, before: float) -> int:
        """Delete runs that finished before this moment. One that waits or can be resumed has not finished."""
        run_ids = self.runs.finished_before(before)
        for run_id in run_ids:
            for call in self.database.query("SELECT id FROM calls WHERE run = ?", run_id):
                self.parts.remove(call["id"])
            self.database.query("DELETE FROM runs WHERE id = ?", run_id)
        self.files.prune(before)
        return len(run_ids)

    def close(self) -> None:
        self.log.close()
        self.database.close()

    def _open_postgres(self, url: str) -> None:
        try:
            from skillway.store.postgres.database import Postgres
            from skillway.store.postgres.files import SharedFiles

            self.database = database = Postgres(url, self.outputs)
        except ImportError as error:
            remedy = 'In skillway\'s folder, run: pip install ".[postgres]"'
            raise StoreError(f"SKILLWAY_DATABASE_URL is set, but its packages are missing. {remedy}") from error
        self.locks, self.parts, self.files = database.leases, PartRows(database), SharedFiles(self.outputs, database)

"""Locks that come free when their holder dies, so that a free lock tells dead from alive."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Literal

from skillway.store.errors import Busy

# What became of an attempt whose process lost its locks: `alive` may still go on, and of `unsure` nobody can tell.
Fate = Literal["ended", "alive", "unsure"]


def run_lock(run_id: str) -> str:
    """The name of the lock that whoever carries the run holds."""
    return f"run {run_id}"


class Locks(ABC):
    @abstractmethod
    def hold(self, name: str, wait: float | None = None) -> AbstractContextManager[None]:
        """Waits `wait` seconds, or for as long as it takes, and raises Busy if the lock is still held."""

    @abstractmethod
    def is_held(self, name: str) -> bool: ...

    @abstractmethod
    def forget(self, name: str) -> None:
        """Remove what is left of a lock that guards nothing any more."""

    @abstractmethod
    def attempt(self, call_id: str) -> AbstractContextManager[None]:
        """Held while a write's own code may be running. Nobody can take it away, and `fate` tells how it stands."""

    @abstractmethod
    def fate(self, call_id: str) -> Fate: ...


class FileLocks(Locks):
    """For one machine. The system releases them, and only once their process is gone."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def hold(self, name: str, wait: float | None = None) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self._file(name), thread_local=False)
        try:
            lock.acquire(timeout=-1 if wait is None else wait, poll_interval=0.01)
        except Timeout:
            raise Busy(name) from None
        try:
            yield
        finally:
            lock.release()

    def is_held(self, name: str) -> bool:
        try:
            with self.hold(name, wait=0):
                return False
        except Busy:
            return True

    def was_taken(self, name: str) -> bool:
        """Whether it has been held here, and not forgotten since."""
        return self._file(name).exists()

    def forget(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    def attempt(self, call_id: str) -> AbstractContextManager[None]:
        return nullcontext()

    def fate(self, call_id: str) -> Fate:
        return "ended"

    def _file(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:24]}.lock"

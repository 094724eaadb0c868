"""Warm worker processes for folder skills: started once, reused, and killed with all they started."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import orjson

from skillway.library.context import Context
from skillway.library.fingerprint import SHIPPED_PACKAGE, python_of, shipped_root
from skillway.library.hooks import Hook, raised
from skillway.library.results import Outcome, failure, to_json
from skillway.library.spec import Skill

BASE_ENVIRONMENT = (
    *("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE", "APPDATA"),
)
MAX_IDLE_WORKERS = 24
# A process keeps the memory that a large call took, so such a worker is not reused.
LARGE_CALL_BYTES = 500_000


@dataclass(frozen=True)
class Launch:
    """How a skill's process is started. A warm one is reused only for an equal launch."""

    # Changes with the skill's files, and with the code that its root shares.
    files: object
    code: str | None
    declared: tuple[tuple[str, str], ...]
    # The folder with the skill's own requirements.
    packages: Path | None
    memory_mb: int


def base_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in BASE_ENVIRONMENT if name in os.environ}


class Watchdog:
    """Kills a process whose call outlasts the limit. A timer for each call would cost as much as the call."""

    def __init__(self, process: subprocess.Popen[bytes], seconds: float) -> None:
        self.seconds = seconds
        self.busy_since: float | None = None
        self.fired = False
        self.retired = threading.Event()
        threading.Thread(target=self._watch, args=(process,), daemon=True).start()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        left = self.seconds
        while left > 0:
            if self.retired.wait(max(left, 0.01)):
                return
            since = self.busy_since
            left = self.seconds if since is None else since + self.seconds - time.monotonic()
        self.fired = True
        _kill(process)


class Worker:
    def __init__(self, skill: Skill, launch: Launch) -> None:
        self.launch = launch
        self.reusable = True
        lifeline = os.pipe() if sys.platform == "linux" else ()
        environment = {**base_environment(), **dict(launch.declared), "PYTHONUTF8": "1"}
        if launch.packages:
            for name, folder in (("PYTHONPATH", launch.packages), ("PATH", launch.packages / "bin")):
                environment[name] = os.pathsep.join(filter(None, [str(folder), environment.get(name)]))
        self._process = subprocess.Popen(
            # -P: nothing in the working folder may pose as a module. The folder is there for `ps` to show.
            [sys.executable, "-P", "-m", "skillway.library.worker", str(skill.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
            pass_fds=lifeline[:1],
            bufsize=1 << 16,
        )
        if lifeline:
            _kill_group_when_closed(lifeline[0], self._process.pid)
        self._watchdog = Watchdog(self._process, skill.timeout)
        self.close = weakref.finalize(self, _close, self._process, self._watchdog, lifeline[1:])
        self._printed: deque[bytes] = deque(maxlen=64)
        self._reader = threading.Thread(target=_drain, args=(self._process.stderr, self._printed), daemon=True)
        self._reader.start()
        with contextlib.suppress(BrokenPipeError):
            self._send(to_json(_start_message(skill, launch)))

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: bytes, context: Context | None) -> Outcome:
        self._watchdog.busy_since = time.monotonic()
        try:
            outcome = self._converse(request, context)
        except (BrokenPipeError, EOFError):
            self.reusable = False
            return self._lost()
        finally:
            self._watchdog.busy_since = None
        moved = len(request) + sum(map(len, outcome.parts.values()))
        self.reusable = moved < LARGE_CALL_BYTES and outcome.stack is None and not self._watchdog.fired
        return outcome

    def _converse(self, request: bytes, context: Context | None) -> Outcome:
        incoming = self._process.stdout
        assert incoming
        self._send(request)
        while (line := incoming.readline()).endswith(b"\n"):
            message = orjson.loads(line)
            if context and "progress" in message:
                context.progress(*message["progress"])
            elif context and "mark" in message:
                context.journal.mark(*message["mark"])
                self._send(b"true")
            else:
                parts = {name: incoming.read(size) for name, size in message["parts"].items()}
                if sum(map(len, parts.values())) < sum(message["parts"].values()):
                    break
                return Outcome(message["result"], parts, message["stack"])
        raise EOFError

    def _send(self, line: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.writelines((line, b"\n"))
        self._process.stdin.flush()

    def _lost(self) -> Outcome:
        if self._watchdog.fired:
            message = (
                f"The skill did not finish within its time limit of {self._watchdog.seconds:g} s, and was stopped."
            )
            return Outcome(failure("timeout", message, "Give it less to do, or raise `timeout` in its SKILL.md."))
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        _kill(self._process)
        code = self._process.wait()
        how = f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        self._reader.join(0.5)
        printed = b"".join(self._printed.copy())[-4000:].decode(errors="replace")
        if re.search(r"MemoryError|memory allocation|bad_alloc|[Cc]annot allocate memory", printed[-500:]):
            return Outcome(raised(MemoryError()).result, stack=printed)
        suggestion = "`skillway trace RUN --log-level error` shows what it printed last."
        result = failure("crashed", f"The skill's process {how} before it answered.", suggestion)
        return Outcome(result, stack=printed)


def _start_message(skill: Skill, launch: Launch) -> dict[str, Any]:
    assert skill.folder and skill.root
    shipped = skill.root == shipped_root()
    steps = skill.origin.relative_to(skill.root).parts if skill.origin else ()
    return {
        "folder": skill.folder,
        "root": skill.root,
        # As it was loaded: the file itself may be half saved by the time that the worker would read it.
        "python": {f"{skill.folder}/{name}": code.decode("latin-1") for name, code in python_of(skill).items()},
        "edited": [] if shipped else [skill.folder, skill.root],
        "package": ".".join([SHIPPED_PACKAGE] * shipped + list(steps)) if len(steps) > 1 else None,
        "instructions_only": skill.instructions_only,
        "body": skill.body if skill.instructions_only else "",
        "memory_mb": launch.memory_mb,
    }


def _drain(stream: IO[bytes], last: deque[bytes]) -> None:
    """Keeps only the end of what a skill prints, however much that is."""
    with stream:
        while chunk := os.read(stream.fileno(), 1 << 16):
            last.append(chunk[-4000:])


def _kill_group_when_closed(read_end: int, group: int) -> None:
    """Have the kernel kill the worker when we die, even in the middle of native code.

    PR_SET_PDEATHSIG would not do: it fires when the starting thread ends, and the graph's threads come and go.
    """
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(read_end, fcntl.F_SETOWN, -group)
        fcntl.fcntl(read_end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(read_end, fcntl.F_SETFL, os.O_ASYNC)
        os.close(read_end)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        elif process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)


def _close(process: subprocess.Popen[bytes], watchdog: Watchdog, descriptors: Sequence[int]) -> None:
    watchdog.retired.set()
    _kill(process)
    for descriptor in descriptors:
        os.close(descriptor)
    for file in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):
            file.close()
    process.wait()


class WorkerPool:
    def __init__(self) -> None:
        self._idle: defaultdict[Path | None, list[Worker]] = defaultdict(list)
        self._lock = threading.Lock()

    def warm(self, skill: Skill, launch: Launch) -> None:
        """Start a worker now, so that its imports overlap with whatever comes before its call."""
        self._put_back(skill, self._take(skill, launch))

    def start_error(self, skill: Skill, launch: Launch) -> str | None:
        """Imports the skill's code and calls none of it. The worker stays warm."""
        result = self._ask(skill, launch, to_json({"hook": None}), None).result
        if result["error"]:
            return result["message"]
        return None if "run" in result["data"]["hooks"] else "there is no `run` function"

    def call(
        self,
        skill: Skill,
        launch: Launch,
        hook: Hook,
        arguments: dict[str, Any],
        context: Context,
        by_reference: Sequence[str],
    ) -> Outcome:
        if not context.workspace.is_dir():
            message = f"The folder in which this run started is gone: {context.workspace}."
            return Outcome(failure("no_workspace", message, "Create it again, or start a new run."))
        given = {name: value for name, value in vars(context).items() if name not in ("journal", "progress")}
        given["marks"] = context.journal.marks
        request = to_json({"hook": hook, "arguments": arguments, "context": given, "by_reference": by_reference})
        return self._ask(skill, launch, request, context)

    def _ask(self, skill: Skill, launch: Launch, request: bytes, context: Context | None) -> Outcome:
        worker = self._take(skill, launch)
        try:
            outcome = worker.ask(request, context)
        except BaseException:
            worker.close()
            raise
        self._put_back(skill, worker)
        return outcome

    def close(self) -> None:
        with self._lock:
            for workers in self._idle.values():
                for worker in workers:
                    worker.close()
            self._idle.clear()

    def _take(self, skill: Skill, launch: Launch) -> Worker:
        with self._lock:
            workers = self._idle[skill.folder]
            while workers:
                worker = workers.pop()
                if worker.launch == launch and worker.alive:
                    return worker
                worker.close()
        return Worker(skill, launch)

    def _put_back(self, skill: Skill, worker: Worker) -> None:
        if not worker.reusable:
            worker.close()
            return
        with self._lock:
            # Inserted anew, so that the skill unused for longest comes first.
            self._idle[skill.folder] = [*self._idle.pop(skill.folder, []), worker]
            if sum(map(len, self._idle.values())) > MAX_IDLE_WORKERS:
                next(workers for workers in self._idle.values() if workers).pop(0).close()

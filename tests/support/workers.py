"""`skillway worker` processes, each with a home of its own. Forked after the imports, they start at once."""

import multiprocessing
import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_PRELOADED = (
    "cli",
    "workers.worker",
    "driver",
    "graph.wiring",
    "store.postgres.database",
    "store.postgres.checkpoints",
)
_FORKS.set_forkserver_preload(["jsonschema", *(f"skillway.{name}" for name in _PRELOADED)])


class Worker:
    """`machine` stands for another machine: such a worker takes none of our folders for its own."""

    def __init__(self, home, *, concurrency=4, lease=None, machine=None, **environment):
        home.mkdir(exist_ok=True)
        self.home, self.output = home, home / "worker.out"
        self.output.write_text("")
        environment = {**os.environ, "SKILLWAY_HOME": str(home), **environment}
        self._process = _FORKS.Process(target=_work, args=(environment, self.output, concurrency, lease, machine))
        self._process.start()
        self.pid, self._frozen = self._process.pid, []

    @property
    def ready(self):
        assert self._process.is_alive(), self.output.read_text()
        return "Ready" in self.output.read_text()

    def freeze(self, *, skills_too=False):
        self._frozen = [self.pid]
        self._signal(signal.SIGSTOP)
        if skills_too:
            lists = Path(f"/proc/{self.pid}/task").glob("*/children")
            self._frozen += [int(pid) for file in lists for pid in file.read_text().split()]
            self._signal(signal.SIGSTOP)

    def wake(self):
        self._signal(signal.SIGCONT)
        self._frozen = []

    def terminate(self):
        self._process.terminate()

    def wait(self):
        self._process.join(60)
        return self._process.exitcode

    def kill(self):
        self._process.kill()
        self._process.join()

    def _signal(self, number):
        for pid in self._frozen:
            with suppress(ProcessLookupError):
                os.kill(pid, number)


def _work(environment, output, concurrency, lease, machine):
    from skillway.cli import run_command
    from skillway.store.postgres import files, leases
    from skillway.workers import worker

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(output.parent)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 2)
    if machine:
        files.SharedFiles.disks, tempfile.tempdir = machine, str(output.parent)
    if lease:
        scale = lease / leases.LEASE_SECONDS
        leases.LEASE_SECONDS = lease
        worker.HEARTBEAT_SECONDS *= scale
        worker.STALLED_SECONDS *= scale
    os._exit(run_command(["worker", "--concurrency", str(concurrency)]))

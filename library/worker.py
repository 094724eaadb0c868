"""The process in which a folder skill runs. It speaks JSON lines with processes.py."""

import gc
import os
import signal
import sys
import threading
import types
from collections.abc import Callable
from importlib import machinery
from pathlib import Path
from queue import SimpleQueue
from typing import Any, ClassVar

import orjson

from skillway.library.context import Context, Journal
from skillway.library.hooks import HOOKS, call_hook, raised
from skillway.library.results import Outcome, error_code, success, to_json


class Channel:
    """The pipes to the parent, moved to where the skill's own reading and printing cannot disturb them."""

    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(0), "rb", buffering=1 << 16)
        self._outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._turn = threading.RLock()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self._incoming:
            self._lines.put(line)
            del line
        # The parent is gone, and nothing that it started may go on writing.
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(0)

    def receive(self) -> Any:
        return orjson.loads(self._lines.get())

    def send(self, message: dict[str, Any], *parts: bytes) -> None:
        with self._turn:
            for chunk in (to_json(message), b"\n", *parts):
                self._outgoing.write(chunk)
            self._outgoing.flush()

    def mark(self, key: str, value: Any) -> None:
        with self._turn:
            self.send({"mark": [key, value]})
            self.receive()


class FreshLoader(machinery.SourceFileLoader):
    # The skill's own modules by path, as the parent loaded them.
    given: ClassVar[dict[str, bytes]] = {}

    def get_code(self, fullname: str) -> types.CodeType:
        source = self.given[self.path] if self.path in self.given else self.get_data(self.path)
        return compile(source, self.path, "exec", dont_inherit=True)


def compile_afresh(*folders: str) -> None:
    """Cached bytecode can hide an edit made within the same second, so modules in these folders never use it."""
    finder = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES), (FreshLoader, machinery.SOURCE_SUFFIXES)
    )

    def hook(path: str) -> Any:
        if "site-packages" in path or not any(Path(path).is_relative_to(folder) for folder in folders):
            raise ImportError
        return finder(path)

    sys.path_hooks.insert(0, hook)


def limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        # Not the address space, of which threads and runtimes reserve far more than they use.
        soft, _ = resource.getrlimit(resource.RLIMIT_DATA)
        limit = megabytes << 20 if soft == resource.RLIM_INFINITY else min(soft, megabytes << 20)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def load_hooks(start: dict[str, Any]) -> dict[str, Callable[..., Any]]:
    folder = Path(start["folder"])
    if start["instructions_only"]:
        from skillway.library.bundle import Bundle

        bundle = Bundle(folder, start["body"])
        return {"run": bundle.run, "preview": bundle.preview}
    FreshLoader.given.update({path: code.encode("latin-1") for path, code in start["python"].items()})
    compile_afresh(*start["edited"])
    sys.path.insert(0, str(folder))
    sys.path.append(start["root"])
    if package := start["package"]:
        # A restored version must find its own modules under their full names too.
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(folder)]
    file = folder / "main.py"
    module = sys.modules["main"] = types.ModuleType("main")
    module.__file__ = str(file)
    exec(FreshLoader("main", str(file)).get_code("main"), module.__dict__)
    return {hook: getattr(module, hook) for hook in HOOKS if hasattr(module, hook)}


def answer(hooks: dict[str, Callable[..., Any]], request: dict[str, Any], channel: Channel) -> Outcome:
    if request["hook"] is None:
        return Outcome(success({"hooks": list(hooks)}))
    given = request["context"]
    context = Context(
        idempotency_key=given["idempotency_key"],
        workspace=Path(given["workspace"]),
        output_dir=Path(given["output_dir"]),
        timezone=given["timezone"],
        language=given["language"],
        settings=given["settings"],
        journal=Journal(given["marks"], channel.mark),
        progress=lambda done, total: channel.send({"progress": [done, total]}),
    )
    os.chdir(context.workspace)
    return call_hook(hooks, request["hook"], request["arguments"], context, request["by_reference"])


def serve() -> None:
    channel = Channel()
    start = channel.receive()
    limit_memory(start["memory_mb"])
    # Tables are millions of small objects with no cycles; the default threshold rescans them again and again.
    gc.set_threshold(200_000, 50, 100)
    hooks, broken = {}, None
    try:
        hooks = load_hooks(start)
    except (Exception, SystemExit) as error:
        broken = raised(error)
        if error_code(broken.result) == "exception":
            broken.result["suggestion"] = "Its code does not start. Try `skillway skills check`, or `skills rollback`."
    while True:
        request = channel.receive()
        outcome = broken or answer(hooks, request, channel)
        sizes = {name: len(part) for name, part in outcome.parts.items()}
        channel.send({"result": outcome.result, "stack": outcome.stack, "parts": sizes}, *outcome.parts.values())


if __name__ == "__main__":
    serve()

"""`ref:CALL` and `ref:CALL.field.0` stand for stored data, so that rows never travel through a prompt."""

import functools
import re
from typing import Any

import orjson

from skillway.library.results import CallRefused, Stored, loaded, map_leaves
from skillway.store.errors import NotFound
from skillway.store.store import Store

_REFERENCE = re.compile(r"ref:([0-9a-f]{12})((?:\.[^.\n]+)*)")


def reference(call_id: str, *path: object) -> str:
    return ".".join([f"ref:{call_id}", *map(str, path)])


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and _REFERENCE.fullmatch(value) is not None


def resolve(store: Store, reader: str, arguments: Any) -> Any:
    """Puts the value in place of each reference, and fetches the outputs that are named. Raises CallRefused.

    `reader` is the id of the run that they are for.
    """
    resolved = map_leaves(arguments, lambda leaf: _look_up(store, reader, leaf))
    if store.shared:
        map_leaves(resolved, lambda leaf: store.files.fetch(leaf) if isinstance(leaf, str) else None)
    return resolved


def load(store: Store, reader: str, value: Any) -> Any:
    """The plain value behind a reference, or any other value as it is."""
    return loaded(_look_up(store, reader, value)) if is_reference(value) else value


def _look_up(store: Store, reader: str, text: Any) -> Any:
    if not is_reference(text):
        return text
    call_id, *path = text.removeprefix("ref:").split(".")
    try:
        call = store.calls.get(call_id)
        if not _may_read(store, reader, call.run):
            raise NotFound(text)
        value: Any = call.result["data"] if call.result else None
        for depth, key in enumerate(path):
            if isinstance(value, Stored):
                value = orjson.loads(value.read())
            value = value[int(key)] if isinstance(value, list) else value[key]
            kept_apart = depth == 0 and value == reference(call_id, key)
            value = _part(store, call_id, key) if kept_apart else _look_up(store, reader, value)
        if not path and isinstance(value, dict):
            return {key: _look_up(store, reader, item) for key, item in value.items()}
    except (LookupError, TypeError, ValueError):
        suggestion = "Use a reference exactly as a result gave it, or run the skill that made it again."
        raise CallRefused("bad_reference", f"Nothing is stored under {text}.", suggestion) from None
    return value


def _may_read(store: Store, reader: str, owner: str) -> bool:
    """A remote run opens only its own caller's results, whether a model or a file spells the reference out."""
    if reader == owner or (ours := store.runs.get(reader)).request["trusted"]:
        return True
    theirs, caller = store.runs.get(owner), store.remote_runs.starter(reader)
    if theirs.request["trusted"] or store.remote_runs.starter(owner) != caller:
        return False
    # The clients of the bare graph have no names.
    return caller is not None or theirs.conversation == ours.conversation


def _part(store: Store, call_id: str, name: str) -> Stored:
    return Stored(reference(call_id, name), functools.cache(functools.partial(store.parts.read, call_id, name)))

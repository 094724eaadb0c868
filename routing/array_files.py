"""Dataclasses of arrays on disk, without pickle. A file that is lost or damaged only costs time."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

_KEPT = 8
_log = logging.getLogger(__name__)
Stored = TypeVar("Stored")


def load(kind: type[Stored], path: Path) -> Stored | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            value: Stored = _rebuild(kind, arrays)
    except Exception:  # Damage raises errors of many kinds, and the cure for all is to fit again.
        return None
    with suppress(OSError):
        path.touch()
    return value


def save(value: object, path: Path) -> None:
    """The file is named "KIND-….npz". Of each kind, the most recently used are kept."""
    partial = path.with_suffix(f".{os.urandom(8).hex()}.npz")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(partial, **dict(_flatten(value)))
        partial.replace(path)
    except OSError as error:
        _log.warning(
            "Cannot write the routing cache in %s (%s); each start will fit anew.", path.parent, error.strerror
        )
    finally:
        with suppress(OSError):
            partial.unlink()
    kind = path.name.split("-")[0]
    with suppress(OSError):  # another process may be pruning too
        for old in sorted(path.parent.glob(f"{kind}-*.npz"), key=lambda entry: -entry.stat().st_mtime_ns)[_KEPT:]:
            old.unlink()


def _flatten(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name in (field.name for field in fields(value)):
        part = getattr(value, name)
        if is_dataclass(part):
            yield from _flatten(part, f"{prefix}{name}.")
        else:
            yield prefix + name, part


def _rebuild(kind: Any, arrays: Mapping[str, Any], prefix: str = "") -> Any:
    return kind(
        *(
            _rebuild(field.type, arrays, f"{prefix}{field.name}.")
            if is_dataclass(field.type)
            else arrays[prefix + field.name]
            for field in fields(kind)
        )
    )

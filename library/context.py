"""The optional second argument of a skill's functions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


def _ignore(*_: Any) -> None:
    pass


@dataclass
class Journal:
    """Marks that survive a crash. `mark` returns once the mark is stored."""

    marks: dict[str, Any] = field(default_factory=dict)
    store: Callable[[str, Any], None] = _ignore

    def get(self, key: str) -> Any:
        return self.marks.get(key)

    def mark(self, key: str, value: Any = True) -> None:
        self.store(key, value)
        self.marks[key] = value


@dataclass
class Context:
    idempotency_key: str
    workspace: Path
    output_dir: Path
    timezone: str = "UTC"
    settings: Mapping[str, Any] = field(default_factory=dict)
    journal: Journal = field(default_factory=Journal)
    progress: Callable[[int, int], None] = _ignore
    # Of the request: `zh` or `en`.
    language: str = "en"

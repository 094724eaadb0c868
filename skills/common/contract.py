"""What a shipped skill gets from its runner and gives back, typed without importing the runner."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol


class SkillError(Exception):
    """A failure that the user can mend. It reaches them as a result, with no stack."""

    def __init__(self, code: str, message: str, suggestion: str) -> None:
        super().__init__(message)
        self.code = code
        self.suggestion = suggestion


class Journal(Protocol):
    """Marks that survive a crash and are there again when the same call is verified or rerun."""

    def get(self, key: str) -> Any: ...

    def mark(self, key: str, value: Any) -> None: ...


class Context(Protocol):
    idempotency_key: str
    settings: Mapping[str, Any]
    timezone: str
    language: str
    output_dir: Path
    journal: Journal

    def progress(self, done: int, total: int) -> None: ...


def worded(context: Context, english: str, chinese: str) -> str:
    return chinese if context.language == "zh" else english


def success(data: dict[str, Any], message: str = "") -> dict[str, Any]:
    return {"status": "success", "data": data, "message": message}

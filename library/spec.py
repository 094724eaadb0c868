"""What a skill is, whether it came from a folder, a function or a workflow."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from skillway.library.content import Content
    from skillway.library.workflow import Workflow

AutoExec = bool | Literal["conditional"]
DEFAULT_TIMEOUT = 60.0
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class LoadError(Exception):
    """A skill's file cannot be used. Says where, and what to do about it."""

    def __init__(self, file: Path, line: int, cause: str, remedy: str) -> None:
        super().__init__(f"{file}, line {line}: {cause}. {remedy}.")


class UnknownSkill(KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Problem:
    """A skill, or an edit of one, that did not load."""

    name: str
    category: str
    text: str
    # Another version of the skill serves meanwhile.
    serving: bool = False


def lookup_key(name: str) -> str:
    return name.replace("-", "_")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    category: str = "custom"
    when_to_use: str = ""
    examples: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()
    version: str = "0.0.0"
    auto_exec: AutoExec = False
    writes: bool = False
    internal: bool = False
    timeout: float = DEFAULT_TIMEOUT
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    output: Mapping[str, str] = field(default_factory=dict)
    by_reference: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    required_settings: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    batch: str | None = None
    # A field of the result that holds only the first items of a `by_reference` field, and that field.
    samples: Mapping[str, str] = field(default_factory=dict)
    # Its Chinese sentences only repeat the English ones.
    bilingual: bool = False
    # Its message tells the whole outcome, so a run may end with it.
    answers: bool = False
    # The words of a request that asks for this skill with nothing but files.
    plain_words: tuple[str, ...] = ()
    body: str = ""
    folder: Path | None = None
    root: Path | None = None
    hooks: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    workflow: Workflow | None = None
    # A folder in the Agent Skills format: a text for the model, with files to read and scripts to run.
    instructions_only: bool = False
    content: Content | None = field(default=None, repr=False, compare=False)
    # The author's folder, where `folder` is a copy of an earlier version.
    origin: Path | None = None
    rolled_back: bool = False
    # Why this version serves, and not the author's latest edit.
    notice: str = ""

    @property
    def runs_main(self) -> bool:
        return not (self.hooks or self.workflow or self.instructions_only)

    @property
    def is_write(self) -> bool:
        return self.writes or self.auto_exec is not True

    @property
    def fields(self) -> Mapping[str, Mapping[str, Any]]:
        properties: Mapping[str, Mapping[str, Any]] = self.parameters.get("properties", {})
        return properties

    @property
    def required(self) -> list[str]:
        return [name for name in self.parameters.get("required", []) if "default" not in self.fields.get(name, {})]

    @property
    def tool_name(self) -> str:
        """The name in the alphabet that model providers accept."""
        if _TOOL_NAME.fullmatch(self.name):
            return self.name
        readable = re.sub(r"[^A-Za-z0-9_]+", "_", self.name).strip("_")[:50] or "skill"
        return f"{readable}_{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"

    def tool_schema(self, *, advanced: bool = True) -> dict[str, Any]:
        """This skill as an OpenAI tool, with or without its rarely needed arguments."""
        returns = "; ".join(f"{name}: {meaning}" if meaning else name for name, meaning in self.output.items())
        first = f"Call {' and '.join(self.requires)} first." if self.requires else ""
        parts = [self.description, self.when_to_use, first, returns and f"Returns {returns}"]
        properties = {
            name: {key: value for key, value in schema.items() if key != "advanced" and value is not None}
            for name, schema in self.fields.items()
            if advanced or not schema.get("advanced") or name in self.required
        }
        function = {
            "name": self.tool_name,
            "description": " ".join(part for part in parts if part),
            "parameters": {**self.parameters, "properties": properties},
        }
        return {"type": "function", "function": function}

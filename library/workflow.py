"""A workflow's steps, and what comes next given the results so far. Nothing here runs a step."""

import graphlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skillway.library.results import Result, error_code, failure, map_leaves, success

PROMPT = "(prompt)"
MAX_ITEMS = 1000
_PATH = r"[^\W\d][\w-]*(?:\.[\w-]+)*"
_WHOLE = re.compile(rf"\$({_PATH})|\$\{{({_PATH})\}}")
_INSIDE = re.compile(rf"\$\$|\$\{{({_PATH})\}}")


def references(template: Any) -> Iterator[list[str]]:
    """Each `$step.field` in a template, as [step, field]."""
    texts: list[Any] = []
    map_leaves(template, texts.append)
    for text in texts:
        if isinstance(text, str):
            whole = _WHOLE.fullmatch(text)
            paths = [whole[1] or whole[2]] if whole else _INSIDE.findall(text)
            yield from (path.split(".") for path in paths if path)


@dataclass(frozen=True)
class Step:
    name: str
    skill: str
    args: Mapping[str, Any]
    line: int
    each: Any = None
    when: Any = True
    after: tuple[str, ...] = ()
    optional: bool = False

    @property
    def references(self) -> list[list[str]]:
        return list(references([self.args, self.each, self.when]))

    @property
    def needs(self) -> set[str]:
        return ({path[0] for path in self.references} - {"input", "item"}) | set(self.after)


def in_order(steps: Mapping[str, Step]) -> dict[str, Step]:
    """Each after those that it needs. Raises graphlib.CycleError."""
    sorter = graphlib.TopologicalSorter({name: sorted(step.needs) for name, step in steps.items()})
    return {name: steps[name] for name in sorter.static_order()}


@dataclass(frozen=True)
class StepCall:
    key: str
    step: Step
    args: dict[str, Any]


@dataclass
class Progress:
    """`result` is the workflow's own once it is finished, and its output so far until then."""

    result: Result
    finished: bool = False
    ready: list[StepCall] = field(default_factory=list)


@dataclass(frozen=True)
class Workflow:
    file: Path
    steps: Mapping[str, Step]  # in dependency order
    output: Mapping[str, Any]
    message: Any
    output_line: int

    def progress(
        self,
        inputs: Mapping[str, Any],
        results: Mapping[str, Result | None],
        load: Callable[[Any], Any] = lambda value: value,
    ) -> Progress:
        """`results` has a key for each call made, with None while it is under way. `load` opens a reference."""
        scope = _Scope({"input": inputs}, load)
        ready: list[StepCall] = []
        failed: Result | None = None
        for step in self.steps.values():
            if not step.needs <= scope.values.keys():
                continue
            items = scope.items_of(step)
            if not isinstance(items, dict):
                message = (
                    f"Step `{step.name}` runs for each item of a list of at most {MAX_ITEMS}, but got no such list."
                )
                failed = failed or failure("invalid_workflow", message, f"Check `each` in {self.file}.")
                continue
            ready += [
                StepCall(key, step, scope.arguments(step, item)) for key, item in items.items() if key not in results
            ]
            done = [result for key in items if (result := results.get(key))]
            errors = [result for result in done if result["error"] and not step.optional]
            failed = failed or next(iter(errors), None)
            if len(done) == len(items) and not errors:
                fields = [_fields(result) for result in done]
                scope.values[step.name] = _Each(fields) if step.each is not None else next(iter(fields), None)
        data, message = scope.fill(dict(self.output)), str(scope.fill(self.message) or "")
        idle = None not in results.values()
        if failed:
            cause = f"{message}\n{failed['message']}".strip()
            return Progress(
                failure(error_code(failed) or "", cause, failed["suggestion"], data if message else None), idle
            )
        return Progress(success(data, message), idle and not ready, ready)


class _Each(list[dict[str, Any]]):
    """The results of a step that ran for each item. A field of it is the list of that field."""


def _fields(result: Result) -> dict[str, Any]:
    data = result["data"] if isinstance(result["data"], dict) else {"data": result["data"]}
    return {"message": result["message"], "error": result["message"] if result["error"] else None, **data}


@dataclass
class _Scope:
    values: dict[str, Any]
    load: Callable[[Any], Any]

    def items_of(self, step: Step) -> dict[str, Any] | None:
        """The step's calls by key, each with its item."""
        if not self.load(self.fill(step.when)):
            return {}
        if step.each is None:
            return {step.name: None}
        items = self.load(self.fill(step.each)) or []
        if not isinstance(items, list) or len(items) > MAX_ITEMS:
            return None
        return {f"{step.name}[{number}]": item for number, item in enumerate(items)}

    def arguments(self, step: Step, item: Any) -> dict[str, Any]:
        filled = _Scope({**self.values, "item": item}, self.load).fill(dict(step.args))
        return {name: value for name, value in filled.items() if value is not None}

    def fill(self, template: Any) -> Any:
        return map_leaves(template, self._fill_leaf)

    def _fill_leaf(self, leaf: Any) -> Any:
        if not isinstance(leaf, str):
            return leaf
        if whole := _WHOLE.fullmatch(leaf):
            return self._follow(self.values, (whole[1] or whole[2]).split("."))
        return _INSIDE.sub(lambda found: self._text(found[1]) if found[1] else "$", leaf)

    def _text(self, path: str) -> str:
        value = self.load(self._follow(self.values, path.split(".")))
        return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def _follow(self, value: Any, path: list[str]) -> Any:
        if not path:
            return value
        if isinstance(value, _Each):
            return [self._follow(item, path) for item in value]
        value = self.load(value)
        if isinstance(value, list) and path[0].isdecimal() and int(path[0]) < len(value):
            return self._follow(value[int(path[0])], path[1:])
        return self._follow(value.get(path[0]), path[1:]) if isinstance(value, Mapping) else None

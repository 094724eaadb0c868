"""Reads workflow.yaml, and refuses at load what could only fail later."""

import graphlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from skillway.library.spec import LoadError, Skill
from skillway.library.workflow import PROMPT, Step, Workflow, in_order, references
from skillway.library.yaml_text import line_of, parse_mapping, read_text

_STEP_KEYS = ("skill", "prompt", "args", "each", "when", "after", "optional", "max_tokens")


def read_workflow(file: Path) -> Workflow:
    lines = read_text(file).split("\n")
    keys = parse_mapping(file, lines)
    _only(keys, ("steps", "output", "message"), file, 1, "key")
    if not isinstance(keys.get("steps"), dict) or not keys["steps"]:
        remedy = "Under `steps:`, write each step as `name: {skill: ..., args: {...}}`"
        raise LoadError(file, line_of(lines, "steps"), "the workflow has no named steps", remedy)
    steps = {
        str(name): _read_step(file, line_of(lines, "steps", str(name)), str(name), step)
        for name, step in keys["steps"].items()
    }
    for step in steps.values():
        _only(step.needs, steps, file, step.line, "step")
    try:
        ordered = in_order(steps)
    except graphlib.CycleError as error:
        cycle = error.args[1]
        cause = f"steps wait for each other in a cycle: {' -> '.join(cycle)}"
        raise LoadError(file, steps[cycle[0]].line, cause, "Remove one of those references") from None
    output, output_line = keys.get("output") or {}, line_of(lines, "output")
    if not isinstance(output, dict):
        raise LoadError(file, output_line, "`output` must name its fields", "Write `output: {name: $step.field}`")
    return Workflow(file, ordered, output, keys.get("message"), output_line)


def check_wiring(skill: Skill, find: Callable[[str], Skill | None], outer: tuple[str, ...] = ()) -> None:
    """Check a workflow against the skills that it calls."""
    workflow = skill.workflow
    assert workflow
    file, chain = workflow.file, (*outer, skill.name)
    fields: dict[str, Iterable[str] | None] = {"input": skill.fields}
    for step in workflow.steps.values():
        _check_references(step.references, fields | ({"item": None} if step.each is not None else {}), file, step.line)
        if step.skill == PROMPT:
            fields[step.name] = ("text", "message", "error")
            continue
        called = find(step.skill)
        if called is None:
            cause = f"step `{step.name}` calls `{step.skill}`, which is not a loaded skill"
            raise LoadError(file, step.line, cause, "Correct the name, or mend that skill (`skillway skills list`)")
        if called.name in chain:
            cause = f"workflows call each other in a cycle: {' -> '.join((*chain, called.name))}"
            raise LoadError(file, step.line, cause, "Remove one of those steps")
        if called.workflow:
            check_wiring(called, find, chain)
        if not called.parameters.get("additionalProperties"):
            _only(step.args, called.fields, file, step.line, f"argument of {called.name}")
        if missing := [name for name in called.required if name not in step.args]:
            cause = f"step `{step.name}` lacks the argument `{missing[0]}`"
            raise LoadError(file, step.line, cause, "Add it under the step's `args`")
        declared = called.workflow.output if called.workflow else called.output
        fields[step.name] = (*declared, "message", "error") if declared else None
    _check_references(references([workflow.output, workflow.message]), fields, file, workflow.output_line)


def _read_step(file: Path, line: int, name: str, keys: Any) -> Step:
    if name in ("input", "item"):
        raise LoadError(file, line, f"`{name}` cannot name a step", "Rename the step")
    if not isinstance(keys, dict) or ("skill" in keys) == ("prompt" in keys):
        raise LoadError(file, line, f"step `{name}` needs either `skill` or `prompt`", "Give it exactly one of them")
    _only(keys, _STEP_KEYS, file, line, "key of a step")
    args = keys.get("args") or {}
    if not isinstance(args, dict):
        raise LoadError(file, line, f"`args` of step `{name}` must name its values", "Write `args: {name: value}`")
    after = keys.get("after") or []
    return Step(
        name=name,
        skill=str(keys.get("skill", PROMPT)),
        args={"prompt": keys["prompt"], "max_tokens": keys.get("max_tokens")} if "prompt" in keys else args,
        line=line,
        each=keys.get("each"),
        when=keys.get("when", True),
        after=tuple(map(str, after if isinstance(after, list) else [after])),
        optional=keys.get("optional") is True,
    )


def _check_references(
    paths: Iterable[list[str]], fields: Mapping[str, Iterable[str] | None], file: Path, line: int
) -> None:
    for source, *rest in paths:
        _only([source], fields, file, line, "step")
        if rest and (known := fields[source]) is not None:
            _only(rest[:1], known, file, line, f"field of ${source}")


def _only(names: Iterable[Any], known: Iterable[str], file: Path, line: int, what: str) -> None:
    for name in names:
        if name not in known:
            raise LoadError(file, line, f"`{name}` is no {what}", f"Use one of: {', '.join(known) or '(none)'}")

"""`requires`: which skills come before another."""

from collections.abc import Callable
from dataclasses import replace

from skillway.library.spec import LoadError, Skill
from skillway.library.workflow import in_order

Find = Callable[[str], Skill | None]


def reachable(skill: Skill, find: Find) -> dict[str, Skill]:
    """All that it requires, also through others, nearest first. It is among them itself if they form a cycle."""
    found: dict[str, Skill] = {}
    waiting = [skill]
    for current in waiting:
        for required in filter(None, map(find, current.requires)):
            if required.name not in found:
                found[required.name] = required
                waiting.append(required)
    return found


def prerequisites(skill: Skill, find: Find) -> list[Skill]:
    """Without those that are missing or require it in turn, which no order could satisfy: `skills check` names them."""
    return [other for other in reachable(skill, find).values() if skill.name not in reachable(other, find)]


def in_required_order(skill: Skill, find: Find) -> Skill:
    """The workflow, with each step after those whose skills it requires. Raises LoadError."""
    workflow = skill.workflow
    assert workflow
    steps = dict(workflow.steps)
    called = {name: found for name, step in steps.items() if (found := find(step.skill))}

    def waits_for(name: str, other: str) -> bool:
        return any(needed == other or waits_for(needed, other) for needed in steps[name].needs)

    for name in called:
        for required in prerequisites(called[name], find):
            giving = [other for other in called if called[other].name == required.name]
            first = [other for other in giving if not waits_for(other, name)]
            if giving and not first:
                cause = f"{called[name].name} requires {required.name}, but step `{giving[0]}` comes after `{name}`"
                raise LoadError(workflow.file, steps[name].line, cause, "Turn those steps round")
            steps[name] = replace(steps[name], after=(*steps[name].after, *first))
    return skill if steps == workflow.steps else replace(skill, workflow=replace(workflow, steps=in_order(steps)))

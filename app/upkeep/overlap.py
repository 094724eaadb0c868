"""Finds skills that claim the same requests."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from skillway.assembly import card_of
from skillway.library.spec import Skill, lookup_key
from skillway.routing.arrays import unit
from skillway.routing.encoders import named_encoder
from skillway.upkeep.findings import Finding

# Cosines of embeddings. Siblings such as "list orders" and "show an order" share their examples' words, so the
# descriptions decide, and the examples only back up a doubt.
_SAME_DESCRIPTION, _NEAR_DESCRIPTION, _NEAR_EXAMPLES = 0.78, 0.66, 0.74
_NEAREST = 4


def overlaps(skills: list[Skill], checked: set[str]) -> Iterator[Finding]:
    """Of each of `checked` with its nearest among `skills`."""
    if len(skills) < 2:
        return
    owners = defaultdict(set)
    for skill in skills:
        for example in skill.examples:
            owners[example.casefold().strip()].add(skill.name)
    described = unit(named_encoder("default").encode([skill.description for skill in skills]))
    for at, skill in enumerate(skills):
        if skill.name in checked:
            likeness = described @ described[at]
            nearest = [(skills[other], float(likeness[other])) for other in np.argsort(-likeness)[:_NEAREST]]
            if finding := _shared_example(skill, owners) or _described_alike(skill, nearest):
                yield finding


def _shared_example(skill: Skill, owners: dict[str, set[str]]) -> Finding | None:
    for example in skill.examples:
        if rivals := owners[example.casefold().strip()] - {skill.name}:
            message = f"It overlaps with {min(rivals)}: both have the example {example!r}. Keep it in one."
            return Finding(skill.name, "warning", "overlap", message)
    return None


def _described_alike(skill: Skill, nearest: list[tuple[Skill, float]]) -> Finding | None:
    for rival, likeness in nearest:
        if rival.name == skill.name or likeness < _NEAR_DESCRIPTION or _names(skill, rival) or _names(rival, skill):
            continue
        sure = likeness >= _SAME_DESCRIPTION
        if sure or _taught_likeness(skill, rival) >= _NEAR_EXAMPLES:
            message = (
                f"It {'overlaps' if sure else 'may overlap'} with {rival.name}: they are described alike. "
                f'Merge them, or say the difference: "Not for … (use {rival.name})".'
            )
            return Finding(
                skill.name, "warning" if sure and not skill.instructions_only else "hint", "overlap", message
            )
    return None


def _taught_likeness(*pair: Skill) -> float:
    """By all that the router learns from."""
    encode = named_encoder("default").encode
    means = [unit(encode([*card_of(skill).purposes(), *skill.examples])).mean(0) for skill in pair]
    first, second = unit(np.array(means))
    return float(first @ second)


def _names(skill: Skill, other: Skill) -> bool:
    """It says how the two differ."""
    pointer = rf"(?:use|see|用|见)\s*`?{re.escape(lookup_key(other.name))}(?![a-z0-9_])"
    return other.name == skill.batch or bool(re.search(pointer, lookup_key(skill.when_to_use), re.IGNORECASE))

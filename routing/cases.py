"""Requests labelled with the skill that should serve them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from skillway.routing.cards import SkillCard
from skillway.routing.errors import RoutingError

Case = Mapping[str, str | None]
CASE_FORM = 'Write one {"query": "…", "skill": "name"} a line, with null where no skill should answer.'


def read_cases(path: str | Path) -> list[Case]:
    """Read a JSON Lines file of cases."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise RoutingError(f"Cannot read {path}: {error.strerror}.", "Check the path of the case file.") from error
    except UnicodeDecodeError as error:
        raise RoutingError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error
    cases: list[Case] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError as error:
            raise RoutingError(f"Line {number} of {path} is not JSON.", CASE_FORM) from error
        query, skill = _checked(row, f"Line {number} of {path}")
        cases.append({"query": query, "skill": skill})
    return cases


def _checked(row: object, where: str) -> tuple[str, str | None]:
    match row:
        case {"query": str(query), "skill": str() | None as skill}:
            return query, skill
    raise RoutingError(f'{where} needs a "query" that is text and a "skill" that is a name or null.', CASE_FORM)


def resolve(cases: Iterable[Case], cards: Sequence[SkillCard]) -> list[tuple[str, str | None]]:
    """Each case's request and skill, the skill spelled as in the catalog."""
    names = {card.name.replace("-", "_"): card.name for card in cards}
    resolved = []
    for number, case in enumerate(cases, 1):
        query, skill = _checked(case, f"Case {number}")
        name = None if skill is None else names.get(skill.replace("-", "_"))
        if skill is not None and name is None:
            raise RoutingError(
                f"Case {number} expects {skill!r}, which is not in the catalog.", "Correct the name, or use null."
            )
        resolved.append((query, name))
    return resolved

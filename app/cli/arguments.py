"""KEY=VALUE on the command line."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from skillway.library.spec import Skill


def split_pair(pair: str) -> tuple[str, str]:
    key, equals, value = pair.partition("=")
    if not (key and equals):
        raise typer.BadParameter(f"`{pair}` is not KEY=VALUE.")
    return key, value


def typed_pairs(skill: "Skill", pairs: Iterable[str]) -> dict[str, Any]:
    """Each value as the type that the skill's schema asks for. A repeated key adds to a list."""
    from skillway.library.validation import from_text

    values: dict[str, Any] = {}
    for key, text in map(split_pair, pairs):
        value = from_text(skill.fields.get(key, {}), text)
        if key not in values:
            values[key] = value
        elif isinstance(value, list) and isinstance(values[key], list):
            values[key] += value
        else:
            raise typer.BadParameter(f"`{key}` is given twice, and takes one value.")
    return values

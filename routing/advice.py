"""From a catalog's routing mistakes to what its author should change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from skillway.routing.cards import SkillCard

_ENOUGH_EXAMPLES = 5


@dataclass(frozen=True)
class SkillScore:
    name: str
    cases: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class Confusion:
    """How often requests for `expected` went to `routed`. None is "no skill"."""

    expected: str | None
    routed: str | None
    count: int
    example: str


@dataclass(frozen=True)
class Advice:
    action: str
    """One of reword, merge, split and add_examples."""
    skills: tuple[str, ...]
    message: str


def advise(cards: Sequence[SkillCard], scores: Sequence[SkillScore], confusion: Sequence[Confusion]) -> list[Advice]:
    asked = {score.name: score.cases for score in scores}
    mistakes = {(cell.expected, cell.routed): cell for cell in confusion if cell.expected != cell.routed}
    advice: list[Advice] = []
    for (expected, routed), cell in mistakes.items():
        if not expected or not routed or cell.count < max(2, 0.2 * asked[expected]):
            continue
        back = mistakes.get((routed, expected))
        if back is None or back.count < 0.2 * asked[routed]:
            message = (
                f"{routed} takes {cell.count} of {asked[expected]} requests for {expected}, such as {cell.example!r}. "
                f'Add examples like it to {expected}, and a "Not for …" sentence to {routed}.'
            )
            advice.append(Advice("reword", (expected, routed), message))
        elif not any(earlier.skills == (routed, expected) for earlier in advice):
            message = (
                f"{expected} and {routed} take each other's requests ({cell.count} and {back.count}). "
                "Merge them into one skill with an argument, or word the difference in both."
            )
            advice.append(Advice("merge", (expected, routed), message))
    for score in scores:
        advice += _advise_on_skill(score, list(mistakes.values()))
    for card in cards:
        if len(card.examples) < _ENOUGH_EXAMPLES:
            message = f"Give {card.name} about ten examples in each language it serves; it has {len(card.examples)}."
            advice.append(Advice("add_examples", (card.name,), message))
    return advice


def _advise_on_skill(score: SkillScore, mistakes: Sequence[Confusion]) -> Iterable[Advice]:
    name = score.name
    lost = {cell.routed: cell for cell in mistakes if cell.expected == name}
    taken = {cell.expected: cell for cell in mistakes if cell.routed == name}
    rivals = sorted(rival for rival in lost if rival)
    if len(rivals) >= 3 and sum(lost[rival].count for rival in rivals) >= 0.3 * score.cases:
        message = f"Requests for {name} scatter over {', '.join(rivals)}. If it does several jobs, split it."
        yield Advice("split", (name,), message)
    if (missed := lost.get(None)) and missed.count >= max(2, 0.3 * score.cases):
        message = (
            f"{missed.count} of {score.cases} requests for {name} reach no skill, such as {missed.example!r}. "
            "Put their words into its description and examples."
        )
        yield Advice("reword", (name,), message)
    if (stray := taken.get(None)) and stray.count >= max(2, 0.3 * score.cases):
        message = (
            f"{name} takes {stray.count} requests that no skill should, such as {stray.example!r}. "
            'Name them in a "Not for …" sentence.'
        )
        yield Advice("reword", (name,), message)

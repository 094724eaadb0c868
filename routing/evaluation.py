"""Measure a catalog's routing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skillway.routing.advice import Advice, Confusion, SkillScore, advise
from skillway.routing.cards import SkillCard
from skillway.routing.cases import CASE_FORM, Case, resolve
from skillway.routing.encoders import Encoder
from skillway.routing.errors import RoutingError
from skillway.routing.route import DEFAULT_THRESHOLD, Route
from skillway.routing.router import Router

_Outcome = tuple[str, str | None, Route]  # the query, the expected skill, the route taken

_FOLDS = 5


@dataclass(frozen=True)
class Totals:
    """Shares from 0 to 1; None where no case counts towards one."""

    cases: int
    top1: float | None
    """Of the cases that name a skill, those where it ranks first, before any threshold."""
    top10: float | None
    recall: float | None
    """Of the cases that name a skill, those routed to it."""
    none_recall: float | None
    """Of the cases that name no skill, those routed to none."""
    overall: float | None


@dataclass(frozen=True)
class CurvePoint:
    threshold: float
    recall: float | None
    none_recall: float | None
    overall: float | None


@dataclass(frozen=True)
class Evaluation:
    threshold: float
    held_out: bool
    """The cases were the skills' own examples, each routed by a router that had not seen it."""
    totals: Totals
    skills: list[SkillScore]
    """Worst recall first."""
    confused: list[Confusion]
    """The ten most frequent mistakes of one skill for another."""
    advice: list[Advice]
    confusion: list[Confusion]
    """Every cell of the confusion matrix that is not zero, largest first."""
    curve: list[CurvePoint]

    def to_pandas(self, name: str = "skills") -> Any:
        """One of `skills`, `confusion`, `curve` and `advice` as a DataFrame."""
        from skillway.routing.display import evaluation_frame

        return evaluation_frame(self, name)

    def _repr_html_(self) -> str:
        from skillway.routing.display import evaluation_html

        return evaluation_html(self)


def evaluate(
    cards: Iterable[SkillCard],
    cases: Iterable[Case] | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    encoder: str | Encoder = "default",
    cache_dir: str | Path | None = None,
) -> Evaluation:
    """Route the cases or, with none, each of the skills' examples while it is held out."""
    cards = list(cards)
    if cases is None:
        # The folds share their embeddings, but must not crowd out the routers that are in use.
        with TemporaryDirectory() as scratch:
            outcomes = _route_held_out(cards, threshold, encoder, scratch)
    else:
        expected = resolve(cases, cards)
        router = Router(cards, threshold, encoder, cache_dir)
        outcomes = [(query, skill, router.route(query)) for query, skill in expected]
    if not outcomes:
        raise RoutingError("There is nothing to evaluate.", f"Give the skills examples, or give cases. {CASE_FORM}")

    counts = Counter((skill, route.skill) for _, skill, route in outcomes)
    samples = {(skill, route.skill): query for query, skill, route in outcomes}
    confusion = [Confusion(*pair, count, samples[pair]) for pair, count in counts.most_common()]
    asked = Counter(skill for _, skill, _ in outcomes)
    given = Counter(route.skill for _, _, route in outcomes)
    skills = [
        SkillScore(name, asked[name], _share(counts[name, name], asked[name]), _share(counts[name, name], given[name]))
        for name in (card.name for card in cards)
    ]
    skills.sort(key=lambda score: (score.recall is None, score.recall))
    confused = [cell for cell in confusion if cell.expected and cell.routed and cell.expected != cell.routed]
    ranks = [(skill, [name for name, _ in route.candidates]) for _, skill, route in outcomes if skill]
    here = _curve_point(outcomes, threshold)
    totals = Totals(
        cases=len(outcomes),
        top1=_mean([skill in names[:1] for skill, names in ranks]),
        top10=_mean([skill in names for skill, names in ranks]),
        recall=here.recall,
        none_recall=here.none_recall,
        overall=here.overall,
    )
    curve = [_curve_point(outcomes, step / 20) for step in range(1, 20)]
    advice = advise(cards, skills, confusion)
    return Evaluation(threshold, cases is None, totals, skills, confused[:10], advice, confusion, curve)


def _route_held_out(
    cards: Sequence[SkillCard], threshold: float, encoder: str | Encoder, cache_dir: str
) -> list[_Outcome]:
    outcomes: list[_Outcome] = []
    for fold in range(min(_FOLDS, max((len(card.examples) for card in cards), default=0))):
        kept = [
            replace(card, examples=[text for at, text in enumerate(card.examples) if at % _FOLDS != fold])
            for card in cards
        ]
        router = Router(kept, threshold, encoder, cache_dir)
        outcomes += [(text, card.name, router.route(text)) for card in cards for text in card.examples[fold::_FOLDS]]
    return outcomes


def _curve_point(outcomes: Sequence[_Outcome], threshold: float) -> CurvePoint:
    named, unnamed = [], []
    for _, skill, route in outcomes:
        best = route.skill or (route.candidates[0][0] if route.candidates else None)
        routed = best if route.confidence >= threshold else None
        if skill:
            named.append(routed == skill)
        else:
            unnamed.append(routed is None)
    return CurvePoint(threshold, _mean(named), _mean(unnamed), _mean(named + unnamed))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _mean(hits: Sequence[bool]) -> float | None:
    return _share(sum(hits), len(hits))

"""From a request to a route."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from operator import itemgetter
from pathlib import Path

import numpy as np

from skillway.routing.cards import SkillCard
from skillway.routing.clauses import split_clauses
from skillway.routing.encoders import Encoder
from skillway.routing.errors import RoutingError
from skillway.routing.glossary import is_chinese
from skillway.routing.panel import Panel
from skillway.routing.route import DEFAULT_THRESHOLD, Route
from skillway.routing.verdict import MOST_SKILLS, Verdict
from skillway.routing.wording import plain, readings

# Confidence this far below and above the threshold is too close to call.
_DOUBT_BELOW, _DOUBT_ABOVE = 0.3, 0.1
_FEW_EXAMPLES = 3


class Router:
    """Fitted once, on construction, and unchanged after that: any number of threads may route at once."""

    def __init__(
        self,
        cards: Iterable[SkillCard],
        threshold: float = DEFAULT_THRESHOLD,
        encoder: str | Encoder = "default",
        cache_dir: str | Path | None = None,
    ) -> None:
        if not 0 <= threshold <= 1:
            raise RoutingError(f"The routing threshold {threshold} is no probability.", "Give one from 0 to 1.")
        self.cards = tuple(cards)
        self.threshold = threshold
        self._panel = Panel(self.cards, encoder, cache_dir)
        numbers = {name: at for at, name in enumerate(dict.fromkeys(card.category for card in self.cards))}
        self._categories = list(numbers)
        self._category_of = np.array([numbers[card.category] for card in self.cards], np.intp)
        # For Chinese (True) and for other text: does every skill have examples enough in it?
        self._well_taught = {
            chinese: all(_examples_in(card, chinese) >= _FEW_EXAMPLES for card in self.cards)
            for chinese in (True, False)
        }

    def route(self, text: str) -> Route:
        if not self.cards or not text.strip():
            return Route(None, None, 0.0, (), (), self.threshold)
        whole, parts = self._read(text)
        served = [part for _, part in parts if part.chosen is not None]
        # Several tasks split the whole's probability, so the first that a skill serves speaks for it.
        lead = served[0] if served and whole.chosen is None else whole
        categories = tuple(sorted(zip(self._categories, lead.categories, strict=True), key=itemgetter(1), reverse=True))
        likely = [lead, *(part for _, part in parts if part.confidence >= self.threshold - _DOUBT_BELOW)]
        return Route(
            skill=self._name(lead.chosen),
            category=categories[0][0],
            confidence=lead.confidence,
            candidates=tuple([(self.cards[at].name, probability) for at, probability in lead.candidates]),
            categories=categories,
            threshold=self.threshold,
            shortlist=() if lead.chosen is None else self._contenders(likely),
            parts=tuple((words, self._name(part.chosen)) for words, part in parts),
            unsure=self._unsure(lead) and (not parts or any(self._unsure(part) for _, part in parts)),
        )

    def shortlist(self, text: str, categories: Iterable[str]) -> list[str]:
        """The best skills, ten at most, in categories that someone else chose. Unknown categories are ignored."""
        wanted = [self._categories.index(name) for name in categories if name in self._categories]
        if not wanted:
            return []
        whole, parts = self._read(text)
        verdicts = [whole, *(part for _, part in parts)]
        skills = np.argsort(-np.max([verdict.skills for verdict in verdicts], axis=0), kind="stable").tolist()
        rankings = []
        for category in wanted:
            ranking = [at for at in skills if self._category_of[at] == category]
            certain = [v for v in verdicts if v.categories[category] >= self.threshold and not self._unsure(v)]
            if certain and self._well_taught[is_chinese(whole.text)]:
                contenders = {at for verdict in certain for at in verdict.contenders(self._category_of)}
                ranking = [at for at in ranking if at in contenders]
            rankings.append(ranking)
        return self._interleave(rankings)

    def _read(self, text: str) -> tuple[Verdict, list[tuple[str, Verdict]]]:
        """The verdict on the request's instruction, and on each of its tasks if it has several."""
        for reading in readings(text):
            whole, parts = self._read_clauses(reading)
            if whole.chosen is not None or any(part.chosen is not None for _, part in parts):
                break
        return whole, parts

    def _read_clauses(self, text: str) -> tuple[Verdict, list[tuple[str, Verdict]]]:
        clauses = split_clauses(text)
        if len(clauses) < 2:
            return self._judge(text, [text])[0], []
        # Unless the wording shows several tasks, two clauses must reach a skill. So the longest may need no reading.
        topics = [clause.topic for clause in clauses]
        longest = topics.index(max(topics, key=len))
        whole, *verdicts = self._judge(text, [text, *topics[:longest], *topics[longest + 1 :]])
        if not any(clause.separate for clause in clauses[1:]) and all(each.chosen is None for each in verdicts):
            return whole, []
        verdicts[longest:longest] = self._judge(text, [topics[longest]])
        parts: list[tuple[str, Verdict]] = []
        for clause, verdict in zip(clauses, verdicts, strict=True):
            if clause.separate or _are_two_tasks(parts[-1][1], verdict):
                parts.append((clause.text, verdict))
            else:
                words, earlier = parts.pop()
                parts.append((f"{words}, {clause.text}", max(earlier, verdict, key=lambda either: either.confidence)))
        return whole, parts if len(parts) > 1 else []

    def _judge(self, request: str, stretches: Sequence[str]) -> list[Verdict]:
        texts = list(map(plain, stretches))
        weighed = zip(texts, self._panel.weigh(request, texts), strict=True)
        return [Verdict.of(text, evidence, self._category_of, self.threshold) for text, evidence in weighed]

    def _unsure(self, verdict: Verdict) -> bool:
        evidence, margin = verdict.evidence, verdict.confidence - self.threshold
        if margin >= _DOUBT_ABOVE or not evidence.words or (margin < -_DOUBT_BELOW and evidence.small_talk > 0):
            return False
        foreign = evidence.known < 0.4
        return margin >= -_DOUBT_BELOW or foreign or not self._well_taught[is_chinese(verdict.text)]

    def _contenders(self, verdicts: Iterable[Verdict]) -> tuple[str, ...]:
        return tuple(self._interleave(verdict.contenders(self._category_of) for verdict in verdicts))

    def _interleave(self, rankings: Iterable[Sequence[int]]) -> list[str]:
        """Take from each ranking in turn, so that none is crowded out."""
        merged = dict.fromkeys(at for at in chain.from_iterable(zip_longest(*rankings)) if at is not None)
        return [self.cards[at].name for at in list(merged)[:MOST_SKILLS]]

    def _name(self, skill: int | None) -> str | None:
        return None if skill is None else self.cards[skill].name


def _are_two_tasks(first: Verdict, second: Verdict) -> bool:
    return first.chosen is not None and second.chosen is not None and first.chosen != second.chosen


def _examples_in(card: SkillCard, chinese: bool) -> int:
    return sum(is_chinese(example) == chinese for example in card.examples)

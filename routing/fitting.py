"""Fit a scorer to a catalog."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from skillway.routing.arrays import Floats, Rows, unit
from skillway.routing.cards import SkillCard
from skillway.routing.encoders import Encoder
from skillway.routing.exclusions import Exclusions
from skillway.routing.glossary import is_chinese
from skillway.routing.lexicon import Lexicon
from skillway.routing.near_misses import NearMisses
from skillway.routing.ngrams import wording_of
from skillway.routing.ridge import CLAIM, plan_blocks, solve_blocks
from skillway.routing.scorer import Scorer
from skillway.routing.space import Space
from skillway.routing.wording import plain

_BARE_CLAIM = 0.15


def fit(cards: Sequence[SkillCard], encoder: Encoder, chinese: bool = True) -> Scorer:
    """Without `chinese`, texts in Chinese are left out.

    The rows are the skills' own texts, their "not for" cases, their near misses, and last everyday text.
    """

    def read(texts: Iterable[str]) -> list[str]:
        return [plain(text) for text in texts if chinese or not is_chinese(text)]

    examples = [read(card.examples) for card in cards]
    own = [read(card.purposes()) + texts or [card.name] for card, texts in zip(cards, examples, strict=True)]
    cases = [read(card.exclusions()) for card in cards]
    misses = [read(card.near_misses) for card in cards]
    small_talk = read(_everyday("small_talk"))
    everyday = small_talk + read(_everyday("other_requests"))
    texts = [*chain(*own, *cases, *misses), *everyday]
    owners = np.concatenate([_owners(own), _owners(cases), _owners(misses)])
    example_counts = np.array(list(map(len, examples)))
    starts = np.cumsum([0, *map(len, own)])

    space, vectors = Space.build(texts, encoder)
    compact = space.compact(vectors)
    lexicon, grams = Lexicon.build(list(map(wording_of, texts)), starts, starts[1:] - example_counts)
    exclusions = Exclusions.build(own, cases)
    means = np.array([part.mean(axis=0) for part in np.split(vectors, starts[1:])[:-1]])
    sparseness = (1 / (1 + example_counts)).astype(np.float32)
    _, categories = np.unique([card.category for card in cards], return_inverse=True)

    def kernel(rows: Rows) -> Floats:
        meaning, wording = compact[rows], grams[rows]
        return space.similarity(meaning @ meaning.T, (wording @ wording.T).toarray())

    # The score at which a skill claims an everyday text: lower with few examples, out of reach if it is excluded.
    named = np.array([exclusions.named_in(text, len(cards)) for text in everyday])
    claims = np.where(named > 0.5, np.inf, CLAIM + (_BARE_CLAIM - CLAIM) * sparseness)
    blocks = plan_blocks(owners, vectors[: len(owners)], unit(means))
    # The blocks are many and small: more threads gain nothing, and on a busy machine take many times as long.
    with threadpool_limits(1, "blas"):
        regression, claimed = solve_blocks(blocks, kernel, owners, int(starts[-1]), claims)

    unclaimed = np.flatnonzero(~claimed)
    miss_rows = np.arange(len(owners) - sum(map(len, misses)), len(owners))
    return Scorer(
        space=space,
        vectors=compact,
        lexicon=lexicon,
        starts=starts,
        regression=regression,
        exclusions=exclusions,
        near_misses=NearMisses(miss_rows, categories[owners[miss_rows]], categories),
        small_talk=len(owners) + unclaimed[unclaimed < len(small_talk)],
        other_requests=len(owners) + unclaimed[unclaimed >= len(small_talk)],
        centroids=unit(means),
        cohesion=np.linalg.norm(means, axis=1),
        sparseness=sparseness,
    )


def _everyday(kind: str) -> list[str]:
    return (Path(__file__).parent / f"data/{kind}.txt").read_text(encoding="utf-8").splitlines()


def _owners(texts: Sequence[Sequence[str]]) -> Rows:
    """The skill of each text, from the texts of each skill."""
    return np.repeat(np.arange(len(texts)), list(map(len, texts)))

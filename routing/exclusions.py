"""Spot a request that names one of a skill's "not for" cases.

"Refund this order" is nearly all like "show this order", so similarity alone lets it through. What tells them
apart is the word that the "not for" case has and the skill's own texts lack.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from skillway.routing.arrays import Floats, Rows
from skillway.routing.glossary import HAN, chinese_words
from skillway.routing.ngrams import stems

_FILLER = frozenset(
    stems(
        "a an the of to in on at for from by with into as and or is are be it its itself that this these those one any"
        " some other another such what who when which i me my you your user someone wants asks"
        " use using already only just"
        " 的 了 或 和 与 把 在 是 个 用 按 等 中 里 给 向 对 从 到 为 成 已 其 一 我"
    )
)
# A case says "past weather", while a request says "last year".
_PAST = re.compile(
    r"\b(?:past|historical|history|yesterday|ago|was|were|did|last (?:year|month|week|night|summer|winter))\b"
    r"|(?:\bin (?:19\d\d|20[01]\d)\b|(?:19\d\d|20[01]\d)年)"
    r"|过去|历史|以往|往年|[去前]年|[昨前]天|昨晚|上个?(?:月|周|星期)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Exclusions:
    terms: NDArray[np.uint32]
    """The hashed telling words of all cases."""
    cases: Rows
    """The case of each term."""
    owners: Rows
    """The skill of each case."""

    @classmethod
    def build(cls, own_texts: Sequence[Sequence[str]], cases: Sequence[Sequence[str]]) -> Self:
        """Both arguments have one item for each skill."""
        telling = []
        for skill, (texts, own_cases) in enumerate(zip(own_texts, cases, strict=True)):
            usual = _FILLER | _all_terms(" ".join(texts)) if own_cases else _FILLER
            # Where every word is usual, their order may still tell: "取消订单" beside "已取消的订单".
            found = (_case_terms(case) - usual or _all_terms(case) - usual for case in own_cases)
            telling += [(skill, terms) for terms in found if terms]
        return cls(
            np.array([crc32(term.encode()) for _, terms in telling for term in sorted(terms)], np.uint32),
            np.array([case for case, (_, terms) in enumerate(telling) for _ in terms], np.intp),
            np.array([skill for skill, _ in telling], np.intp),
        )

    def objection(self, text: str, skills: int) -> Floats | float:
        """Log odds against each skill."""
        return 6 * self.named_in(text, skills) ** 2 if len(self.terms) else 0.0

    def named_in(self, text: str, skills: int) -> Floats:
        """For each skill, the largest share of a case's telling words that the text holds."""
        shares = np.zeros(skills, np.float32)
        if len(self.terms):
            asked = np.sort(np.array([crc32(term.encode()) for term in _all_terms(text)] or [0], np.uint32))
            found = asked[np.searchsorted(asked, self.terms).clip(max=len(asked) - 1)] == self.terms
            np.maximum.at(shares, self.owners, np.bincount(self.cases, found) / np.bincount(self.cases))
        return shares


def _case_terms(case: str) -> set[str]:
    case = _PAST.sub(" past ", case)
    return {*stems(re.sub(f"[{HAN}]", " ", case)), *(word[:2] for word in chinese_words(case))}


def _all_terms(text: str) -> set[str]:
    past = ["past"] if _PAST.search(text) else []
    return {*stems(text), *re.findall(f"(?=([{HAN}]{{2}}))", text), *past}

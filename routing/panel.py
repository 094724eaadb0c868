"""The scorers of one catalog, and which of them reads a request."""

import logging
from collections.abc import Sequence
from pathlib import Path

from skillway.routing.cache import load_or_fit
from skillway.routing.cards import SkillCard
from skillway.routing.encoders import Encoder, named_encoder
from skillway.routing.errors import RoutingError
from skillway.routing.glossary import is_chinese
from skillway.routing.scorer import Evidence, Scorer
from skillway.routing.transformer import ENGLISH
from skillway.routing.wording import plain

_log = logging.getLogger(__name__)


class Panel:
    """One scorer, and with `multilingual` a second for English requests, if every skill has English text."""

    def __init__(self, cards: Sequence[SkillCard], encoder: str | Encoder, cache_dir: str | Path | None) -> None:
        self._encoder = named_encoder(encoder) if isinstance(encoder, str) else encoder
        self._general = load_or_fit(cards, self._encoder, cache_dir) if cards else None
        self._english = _english_scorer(cards, cache_dir) if cards and encoder == "multilingual" else None

    def weigh(self, request: str, texts: Sequence[str]) -> list[Evidence]:
        """The texts are the request or its clauses, and its language decides for them all."""
        if self._english and ENGLISH.reads(plain(request)):
            return self._english.weigh(texts, ENGLISH)
        return self._general.weigh(texts, self._encoder) if self._general else []


def _english_scorer(cards: Sequence[SkillCard], cache_dir: str | Path | None) -> Scorer | None:
    try:
        return load_or_fit(cards, ENGLISH, cache_dir, chinese=False) if _taught_in_english(cards) else None
    except RoutingError as error:
        _log.warning("%s Until it is here, English requests are routed less well.", error.cause)
        return None


def _taught_in_english(cards: Sequence[SkillCard]) -> bool:
    """A skill may be taught in Chinese as well, but not mainly."""
    english: list[str] = []
    for card in cards:
        texts = [*card.purposes()[1:], *card.examples]
        others = [text for text in texts if not is_chinese(text)]
        if 4 * len(others) < len(texts):
            return False
        english += others
    return ENGLISH.reads(" ".join(english))

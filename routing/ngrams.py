"""A text's wording as n-grams, which need no word splitter for Chinese."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from skillway.routing.glossary import HAN, glosses

# An n-gram is a number, whose range tells its kind: four bytes of text, then stems, then pairs of stems.
FIRST_STEM, FIRST_PAIR = 1 << 32, 1 << 33

_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|(?<![sw])s)$")
_STEM_LENGTH = 5


class Wording(NamedTuple):
    grams: NDArray[np.int64]
    """Sorted, and each only once."""
    words: int
    distinct_stems: int


def wording_of(text: str) -> Wording:
    """The stems count the English for Chinese words too."""
    words = _WORD.findall(text.lower())
    own = list(map(_stem_gram, words))
    pairs = {(first << 29) + second for first, second in pairwise([FIRST_STEM, *own, FIRST_STEM])}
    singles = {*own, *(_stem_gram(word) for nearest in glosses(text) for word in nearest[:2])}
    spelled = f" {' '.join(words)} ".encode().ljust(4)
    windows = np.ndarray(len(spelled) - 3, "<u4", spelled, strides=(1,))
    distinct = singles.union(pairs, windows.tolist())
    grams = np.fromiter(distinct, np.int64, len(distinct))
    grams.sort()
    return Wording(grams, len(words), len(singles))


def stems(text: str) -> list[str]:
    """Each Chinese character, and the start of each other word."""
    return list(map(_stem, _WORD.findall(text.lower())))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM_LENGTH]


@lru_cache(maxsize=20_000)
def _stem_gram(word: str) -> int:
    return FIRST_STEM + crc32(_stem(word).encode())

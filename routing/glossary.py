"""Rough English for Chinese words. The default encoder knows little Chinese, so it reads these too."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

GLOSSARY_FILE = Path(__file__).parent / "data/glossary.txt"
HAN = "\u3400-\u9fff"
_RUN = re.compile(f"[{HAN}]+")
_LONGEST_WORD = 4


def is_chinese(text: str) -> bool:
    return not text.isascii() and _RUN.search(text) is not None


@cache
def _glossary() -> dict[str, str]:
    return dict(line.split(" ", 1) for line in GLOSSARY_FILE.read_text(encoding="utf-8").splitlines())


def chinese_words(text: str) -> list[str]:
    """The text's Chinese words, by longest match. A character in no known word stands alone.

    jieba would cut better, but is slow to load and finds words that the glossary lacks.
    """
    words = []
    for run in _RUN.findall(text):
        glossary, start = _glossary(), 0
        while start < len(run):
            word = run[start : start + _LONGEST_WORD]
            while len(word) > 1 and word not in glossary:
                word = word[:-1]
            words.append(word)
            start += len(word)
    return words


@lru_cache(maxsize=16)  # the encoder and the n-grams ask in turn
def glosses(text: str) -> Sequence[Sequence[str]]:
    """For each known Chinese word of the text, some English words, the nearest first."""
    if text.isascii():
        return ()
    return [english.split() for english in map(_glossary().get, chinese_words(text)) if english]

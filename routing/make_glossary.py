"""Rebuild data/glossary.txt: python -m skillway.routing.make_glossary PATH/TO/jieba/dict.txt

Each common Chinese word gets the English words nearest to it under the multilingual encoder.
"""

import re
import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from skillway.routing.arrays import Floats, unit
from skillway.routing.glossary import GLOSSARY_FILE
from skillway.routing.transformer import MULTILINGUAL_MODEL, Transformer

_COMMONEST = 24_000
_GLOSSES = 4
# jieba's tags for particles, interjections, prepositions, conjunctions and sounds, which carry no topic.
_FUNCTION_TAGS = ("u", "y", "e", "p", "c", "o")


def _chinese_words(dictionary: Path) -> list[str]:
    entries = [line.split() for line in dictionary.read_text(encoding="utf-8").splitlines()]
    entries.sort(key=lambda entry: -int(entry[1]))
    words = {word for word, _, _ in entries[:_COMMONEST]} | _vocabulary(MULTILINGUAL_MODEL)
    words -= {word for word, _, tag in entries if tag.startswith(_FUNCTION_TAGS)}
    simplified = (word for word in words if word.encode("gb2312", "ignore").decode("gb2312") == word)
    return sorted(word for word in simplified if re.fullmatch("[\u4e00-\u9fff]{1,4}", word))


def _vocabulary(model: str) -> set[str]:
    return set(Tokenizer.from_pretrained(model).compile().get_vocab())


def _centred(vectors: Floats) -> Floats:
    return unit(vectors - vectors.mean(axis=0))


def main(dictionary: Path) -> None:
    chinese = _chinese_words(dictionary)
    english = sorted(word for word in _vocabulary("google-bert/bert-base-uncased") if re.fullmatch("[a-z]{3,}", word))
    encoder = Transformer(MULTILINGUAL_MODEL, {12: 1})  # the last layer, where the languages are aligned
    nearness = _centred(encoder.encode(chinese)) @ _centred(encoder.encode(english)).T
    # Some words lie near everything; this holds them back.
    nearness -= 0.5 * np.array([np.partition(column, -10)[-10:].mean() for column in nearness.T], np.float32)
    lines = (
        " ".join([word, *(english[at] for at in np.argsort(-row)[:_GLOSSES])]) + "\n"
        for word, row in zip(chinese, nearness, strict=True)
    )
    GLOSSARY_FILE.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

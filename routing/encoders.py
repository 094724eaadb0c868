"""Encoders turn texts into vectors whose cosine says how alike they are in meaning."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from skillway.routing.arrays import Floats, unit
from skillway.routing.errors import RoutingError
from skillway.routing.glossary import glosses
from skillway.routing.transformer import MULTILINGUAL_LAYERS, MULTILINGUAL_MODEL, Transformer


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """Keys the cache, so it must change whenever the vectors would."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """One row for each text, of any length. May be called from several threads."""


class StaticEncoder:
    """The sum of WordLlama's token vectors. Read from its package's files, as importing it takes far longer."""

    name = "wordllama-l2-supercat-256"

    def __init__(self) -> None:
        spec = find_spec("wordllama")
        if spec is None or spec.origin is None:
            raise RoutingError("The wordllama package is missing.", "Install it: pip install wordllama")
        folder = Path(spec.origin).parent
        self._tokenizer = Tokenizer.from_file(folder / "tokenizers/l2_supercat_tokenizer_config.json").compile()
        self._vectors = load_file(folder / "weights/l2_supercat_256.safetensors")["embedding.weight"]
        # Most words come again, and preparing them all would slow the start.
        self._tokens, self._row = lru_cache(20_000)(self._tokenize), cache(self._weigh)

    def encode(self, texts: Sequence[str]) -> Floats:
        return np.array(list(map(self._read, texts)), np.float32).reshape(len(texts), self._vectors.shape[1])

    def _read(self, text: str) -> Floats:
        vector = self._sum(text.lower().split())
        english = glosses(text)
        return unit(vector) + unit(self._sum(chain.from_iterable(english))) if english else vector

    def _sum(self, words: Iterable[str]) -> Floats:
        # A long word is mostly a whole Chinese sentence, which will not come again.
        tokens = set().union(*[self._tokens(word) if len(word) < 24 else self._tokenize(word) for word in words])
        rows = np.frombuffer(b"".join(map(self._row, sorted(tokens))), np.float32)
        total: Floats = np.add.reduce(rows.reshape(-1, self._vectors.shape[1]))
        return total

    def _tokenize(self, word: str) -> Sequence[int]:
        return tuple(self._tokenizer.encode(word, add_special_tokens=False).ids)

    def _weigh(self, token: int) -> bytes:
        vector = self._vectors[token].astype(np.float32)
        # A vector's length is its word's weight. Evening that out lets "cancel" count beside "reservation".
        return bytes(vector * (float(vector @ vector) + 1e-9) ** -0.15)


@cache
def named_encoder(name: str) -> Encoder:
    """A built-in encoder, loaded once for the process."""
    if name == "default":
        return StaticEncoder()
    if name == "multilingual":
        return Transformer(MULTILINGUAL_MODEL, MULTILINGUAL_LAYERS)
    raise RoutingError(f"There is no encoder named {name!r}.", 'Use "default", "multilingual" or an EndpointEncoder.')

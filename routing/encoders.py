"""Encoders turn texts into vectors whose cosine says how alike they are in meaning."""

from collections.abc import Sequence
from functools import cache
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

__all__ = ["Encoder", "StaticEncoder", "named_encoder", "unit"]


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

    def encode(self, texts: Sequence[str]) -> Floats:
        rows = np.zeros((len(texts), self._vectors.shape[1]), np.float32)
        for row, text in zip(rows, texts, strict=True):
            row[:] = self._embed(text.lower())
            if english := " ".join(chain.from_iterable(glosses(text))):
                row += self._embed(english)
        return rows

    def _embed(self, text: str) -> Floats:
        tokens = list(set(self._tokenizer.encode(text, add_special_tokens=False).ids))
        vectors = self._vectors.take(tokens, axis=0).astype(np.float32)
        # A vector's length is its word's weight. Evening that out lets "cancel" count beside "reservation".
        return unit((np.vecdot(vectors, vectors) + 1e-9) ** -0.15 @ vectors)


@cache
def named_encoder(name: str) -> Encoder:
    """A built-in encoder, loaded once for the process."""
    if name == "default":
        return StaticEncoder()
    if name == "multilingual":
        return Transformer(MULTILINGUAL_MODEL, MULTILINGUAL_LAYERS)
    raise RoutingError(f"There is no encoder named {name!r}.", 'Use "default", "multilingual" or an EndpointEncoder.')

"""Sentence transformers, run in numpy so that the `multilingual` extra needs no deep-learning runtime."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from skillway.routing.arrays import Floats, unit
from skillway.routing.errors import RoutingError

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L12-v2"

_LAYERS = 12
_HEADS = 12
_WIDTH = 384
# Inner layers keep more of the wording than the last, which best aligns the languages. A mix routes better than either.
MULTILINGUAL_LAYERS = {3: 1.0, 9: 1.0, 12: 1.5}
_ENGLISH_LAYERS = {9: 1.0, 12: 1.0}
_BATCH = 32
# The English model's vocabulary also has the commonest words of other languages, but not this share of a sentence.
_ENGLISH_SHARE = 0.85
_WORD = re.compile(r"[^\W\d_]+")


class Transformer:
    """Downloads its model from the Hugging Face Hub on first use, and reads the Hub's cache after that."""

    def __init__(self, model: str, layers: Mapping[int, float]) -> None:
        """A text's vector is the sum of these layers' mean states, with these weights."""
        self._model, self._layers = model, layers
        self.name = f"{model}-{'-'.join(f'{weight}x{layer}' for layer, weight in layers.items())}"

    @cached_property
    def _tokenizer(self) -> Any:
        return Tokenizer.from_file(self._fetch("tokenizer.json")).compile()

    @cached_property
    def _weights(self) -> dict[str, Floats]:
        weights = load_file(self._fetch("model.safetensors"))
        # A request's few tokens are multiplied a quarter quicker by a matrix stored in this order.
        return {name: np.asfortranarray(part) if name.startswith("encoder") else part for name, part in weights.items()}

    def encode(self, texts: Sequence[str]) -> Floats:
        tokens = [self._tokenizer.encode(text, padding=None).ids for text in texts]
        rows = np.zeros((len(texts), _WIDTH), np.float32)
        # Texts of one length go together, so nothing needs padding or a mask.
        by_length = sorted(range(len(texts)), key=lambda at: len(tokens[at]))
        for _, group in groupby(by_length, key=lambda at: len(tokens[at])):
            members = list(group)
            for start in range(0, len(members), _BATCH):
                batch = members[start : start + _BATCH]
                rows[batch] = self._forward(np.array([tokens[at] for at in batch]))
        return rows

    def _fetch(self, filename: str) -> str:
        try:
            from huggingface_hub import hf_hub_download, try_to_load_from_cache
        except ImportError as error:
            raise RoutingError(
                "The multilingual encoder is not installed.", 'Install the extra: pip install "skillway[multilingual]"'
            ) from error
        cached = try_to_load_from_cache(self._model, filename)
        try:
            return cached if isinstance(cached, str) else hf_hub_download(self._model, filename)
        except Exception as error:  # The Hub's client lets its HTTP library's errors through.
            raise RoutingError(
                f"Could not download {self._model} ({type(error).__name__}).",
                "Check the connection and free disk space, set HF_ENDPOINT to a mirror, or use the default encoder.",
            ) from error

    def _forward(self, tokens: NDArray[np.intp]) -> Floats:
        """BERT: token ids of shape (texts, length) to one vector for each text."""
        states = (
            self._weights["embeddings.word_embeddings.weight"][tokens]
            + self._weights["embeddings.position_embeddings.weight"][: tokens.shape[1]]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        states = self._normalize(states, "embeddings")
        pooled = np.zeros((len(tokens), _WIDTH), np.float32)
        for number in range(_LAYERS):
            layer = f"encoder.layer.{number}"
            attended = self._linear(self._attend(states, layer), f"{layer}.attention.output.dense")
            states = self._normalize(states + attended, f"{layer}.attention.output")
            inner = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._normalize(states + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output")
            pooled += self._layers.get(number + 1, 0) * unit(states.mean(axis=1))
        return pooled

    def _attend(self, states: Floats, layer: str) -> Floats:
        query, key, value = (
            self._linear(states, f"{layer}.attention.self.{role}").reshape(*states.shape[:2], _HEADS, -1).swapaxes(1, 2)
            for role in ("query", "key", "value")
        )
        logits = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
        attention = np.exp(logits - logits.max(axis=-1, keepdims=True))
        mixed: Floats = attention @ value / attention.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(1, 2).reshape(states.shape)

    def _linear(self, states: Floats, name: str) -> Floats:
        flat = states.reshape(-1, states.shape[-1]) @ self._weights[f"{name}.weight"].T
        return flat.reshape(*states.shape[:2], -1) + self._weights[f"{name}.bias"]

    def _normalize(self, states: Floats, name: str) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        scaled: Floats = centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-12)
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


class EnglishTransformer(Transformer):
    """Reads only English, but routes it better than the multilingual model does."""

    def __init__(self) -> None:
        super().__init__(ENGLISH_MODEL, _ENGLISH_LAYERS)

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(filter(str.isascii, self._tokenizer.get_vocab()))

    def reads(self, text: str) -> bool:
        words = _WORD.findall(text.lower())
        return sum(word in self._words for word in words) > _ENGLISH_SHARE * len(words)


ENGLISH = EnglishTransformer()


def _gelu(x: Floats) -> Floats:
    # The tanh form, as numpy has no erf. It is within 0.001 of the exact one.
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))))

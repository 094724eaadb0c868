"""How alike two texts are, in meaning and in wording together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from skillway.routing.arrays import Floats, unit
from skillway.routing.encoders import Encoder, named_encoder
from skillway.routing.errors import RoutingError

# Any other encoder works beside the default one, with this share of the cosine.
_OTHER_ENCODER_SHARE = 0.85
_WORDING, _WORDING_BESIDE_OTHER = 0.35, 0.25
# Comparing a request with every text is bound by memory. These many directions route as well as all 256.
_DIRECTIONS = 128


@dataclass(frozen=True)
class Space:
    """Where a catalog's texts lie by meaning."""

    centre: Floats
    """What all its texts share. Taking that out puts every encoder's cosines on one scale."""
    directions: Floats
    """The principal components of the default encoder's vectors."""

    @classmethod
    def build(cls, texts: Sequence[str], encoder: Encoder) -> tuple[Self, Floats]:
        """Also gives the texts' embeddings."""
        views = _views(texts, encoder)
        centre = np.hstack([0.7 * views[0].mean(axis=0), *(view.mean(axis=0) for view in views[1:])])
        vectors = _join(views, centre)
        default = vectors[:, : views[0].shape[1]]
        return cls(centre, np.linalg.eigh(default.T @ default).eigenvectors[:, -_DIRECTIONS:].copy()), vectors

    @property
    def is_static(self) -> bool:
        """It has only the default encoder's view."""
        return len(self.centre) == len(self.directions)

    def embed(self, texts: Sequence[str], encoder: Encoder) -> Floats:
        views = _views(texts, encoder)
        if sum(view.shape[1] for view in views) != len(self.centre):
            raise RoutingError(
                f"The encoder {encoder.name} now gives vectors of another length than when the router was fitted.",
                "Delete the routing cache, or give the new model a new name.",
            )
        return _join(views, self.centre)

    def compact(self, vectors: Floats) -> Floats:
        """Shorter embeddings with nearly the same cosines."""
        if self.is_static:
            return vectors @ self.directions
        split = len(self.directions)
        return np.concatenate([vectors[..., :split] @ self.directions, vectors[..., split:]], axis=-1)

    def similarity(self, meaning: Floats, wording: Floats) -> Floats:
        """From the two cosines. The square lets a close match outweigh many loose ones."""
        share = _WORDING if self.is_static else _WORDING_BESIDE_OTHER
        blend: Floats = np.maximum(meaning, 0)
        blend *= 0.5  # in place, as the arrays are long
        blend += 0.1
        blend *= meaning
        blend += share * wording
        return blend


def _views(texts: Sequence[str], encoder: Encoder) -> list[Floats]:
    default = named_encoder("default")
    encoders = [default] if encoder is default else [default, encoder]
    return [unit(np.asarray(each.encode(texts), np.float32)) for each in encoders]


def _join(views: Sequence[Floats], centre: Floats) -> Floats:
    if len(views) == 1:
        return unit(views[0] - centre)
    default, other = views
    split = default.shape[1]
    return np.hstack(
        [
            (1 - _OTHER_ENCODER_SHARE) ** 0.5 * unit(default - centre[:split]),
            _OTHER_ENCODER_SHARE**0.5 * unit(other - centre[split:]),
        ]
    )

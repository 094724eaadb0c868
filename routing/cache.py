"""Keep fitted scorers and embeddings on disk, under a hash of all that went into them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from skillway.routing.array_files import load, save
from skillway.routing.arrays import Floats, unit
from skillway.routing.cards import SkillCard
from skillway.routing.encoders import Encoder, StaticEncoder
from skillway.routing.scorer import Scorer

_KEPT_VECTORS = 30_000


def load_or_fit(
    cards: Sequence[SkillCard], encoder: Encoder, folder: str | Path | None, chinese: bool = True
) -> Scorer:
    path = folder and Path(folder) / f"router-{_key(encoder.name, chinese, *map(vars, cards))}.npz"
    if path and (cached := load(Scorer, path)):
        return cached
    from skillway.routing.fitting import fit  # scipy is slow to import, and a warm start needs none of it

    if folder and not isinstance(encoder, StaticEncoder):
        encoder = _Remembering(encoder, Path(folder) / f"vectors-{_key(encoder.name)}.npz")
    scorer = fit(cards, encoder, chinese)
    if path:
        save(scorer, path)
    return scorer


@dataclass(frozen=True)
class _Vectors:
    digests: NDArray[np.void]
    rows: Floats


class _Remembering:
    """After a skill's text changes, a slow or paid encoder sees only what is new."""

    def __init__(self, encoder: Encoder, path: Path) -> None:
        self.name, self._encoder, self._path = encoder.name, encoder, path

    def encode(self, texts: Sequence[str]) -> Floats:
        digests = [sha256(text.encode()).digest() for text in texts]
        wanted = dict(zip(digests, texts, strict=True))
        known = self._recall(wanted)
        if new := [digest for digest in wanted if digest not in known]:
            known.update(zip(new, self._encode([wanted[digest] for digest in new]), strict=True))
            kept = list(wanted | known)[:_KEPT_VECTORS]
            save(_Vectors(np.array(kept, "V32"), np.array([known[digest] for digest in kept])), self._path)
        return np.array([known[digest] for digest in digests])

    def _recall(self, wanted: dict[bytes, str]) -> dict[bytes, Floats]:
        """The stored vectors, if one of them shows that the model has not changed under its name."""
        stored = load(_Vectors, self._path)
        known = dict(zip(stored.digests.tolist(), stored.rows, strict=True)) if stored else {}
        probe = next((digest for digest in wanted if digest in known), None)
        if probe is None:
            return {}
        (now,), before = self._encode([wanted[probe]]), known[probe]
        return known if len(now) == len(before) and unit(now) @ unit(before) > 0.999 else {}

    def _encode(self, texts: list[str]) -> Floats:
        return np.asarray(self._encoder.encode(texts), np.float32)


def _key(*contents: object) -> str:
    """Covers the router's own code and data, so that no other version's file is ever read."""
    digest = sha256(json.dumps(contents).encode())
    package = Path(__file__).parent
    for source in sorted([*package.glob("*.py"), *package.glob("data/*.txt")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:32]

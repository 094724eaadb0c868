"""semantic-router and search over descriptions, each tuned on the very requests that it is scored on.

Takes the sets' folder, the number of requests to time on MiniLM and that model's name, and prints JSON.
"""

import json
import logging
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import wordllama
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder, LocalEncoder
from vector_cache import VectorCache

FILES = ("skills.jsonl", "dev.jsonl")


class Encoder(DenseEncoder):
    name: str = "benchmark"
    vectors: Any

    def __call__(self, docs: list[str]) -> list[list[float]]:
        return self.vectors.encode(docs).tolist()


def fewest_errors(picks: list[tuple[str | None, float]], cases: list[dict]) -> int:
    """At the best threshold there is."""
    order = np.argsort([score for _, score in picks])
    wrong_if_routed = np.array([name != case["skill"] for (name, _), case in zip(picks, cases, strict=True)])[order]
    wrong_if_not = np.array([case["skill"] is not None for case in cases])[order]
    return int(wrong_if_routed.sum() + min(0, np.cumsum(wrong_if_not.astype(int) - wrong_if_routed).min()))


def milliseconds(route: Callable[[str], object], queries: list[str]) -> float:
    started = time.perf_counter()
    for query in queries:
        route(query)
    return 1000 * (time.perf_counter() - started) / len(queries)


def contest(folder: Path, vectors: VectorCache, timed: int) -> dict[str, dict[str, float]]:
    skills, cases = ([*map(json.loads, (folder / name).read_bytes().splitlines())] for name in FILES)
    queries = [case["query"] for case in cases]
    routes = [Route(name=skill["name"], utterances=[*skill["examples"], skill["description"]]) for skill in skills]
    vectors.bypassed = False
    vectors.encode([*queries, *(text for route in routes for text in route.utterances)])
    vectors.save()
    encoder = Encoder(vectors=vectors)
    descriptions = vectors.encode([skill["description"] for skill in skills])

    def search(query: str) -> tuple[str, float]:
        scores = descriptions @ vectors.encode([query])[0]
        return skills[scores.argmax()]["name"], scores.max()

    errors = []
    for aggregation in ("max", "sum"):
        router = IndexedRouter(encoder, routes, aggregation=aggregation)
        errors.append(fewest_errors([(pick.name, pick.confidence) for pick in map(router, queries)], cases))
    search_errors = fewest_errors(list(map(search, queries)), cases)
    vectors.bypassed = True
    sample = queries if vectors.name == "WordLlama" else queries[:: len(queries) // timed]
    return {
        "semantic-router": {"errors": min(errors), "ms": milliseconds(router, sample)},
        "Description search": {"errors": search_errors, "ms": milliseconds(search, sample)},
    }


logging.getLogger().setLevel(logging.WARNING)  # importing wordllama turns on a progress bar for every request
static = wordllama.WordLlama.load(cache_dir=Path(wordllama.__file__).parent, disable_download=True)
encoders = {
    "MiniLM": LocalEncoder(name=sys.argv[3]),
    "WordLlama": lambda texts: static.embed(texts, norm=True),
}
results: dict[str, dict] = {}
for path in sorted(Path(sys.argv[1]).glob("*/dev.jsonl")):
    for label, encode in encoders.items():
        for name, figures in contest(
            path.parent, VectorCache(label, encode, Path(sys.prefix)), int(sys.argv[2])
        ).items():
            results.setdefault(f"{name}, {label}", {})[path.parent.name] = figures
print(json.dumps(results))

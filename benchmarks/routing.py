"""Routing accuracy, calibration and speed: python benchmarks/routing.py DATA [--encoder multilingual]

DATA holds one folder for each set, with skills.jsonl (SkillCard rows) and dev.jsonl (cases).
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from unittest.mock import patch
from zlib import crc32

import numpy as np
from peers.contenders.vector_cache import VectorCache
from peers.environments import CACHE
from scipy.optimize import minimize
from scipy.special import softmax

from skillway import SkillLibrary
from skillway.assembly import skill_cards
from skillway.library.fingerprint import shipped_root
from skillway.routing import Route, Router, SkillCard, read_cases
from skillway.routing.calibration import RANK_WEIGHTS, rank_signals, scope_features
from skillway.routing.cases import Case
from skillway.routing.encoders import named_encoder
from skillway.routing.panel import Panel
from skillway.routing.transformer import ENGLISH
from skillway.routing.wording import plain

OFFICE = Path(__file__).parent.parent / "tests/routing"
ENCODERS = ["default", "multilingual"]
# How much each kind of catalog counts in the calibration. Kinds that are not listed are held out.
WEIGHTS = {
    "full": 4,
    "no examples": 1,
    "2 examples": 0.5,
    "a fifth without examples": 1,
    "15 skills": 1,
    "3 skills": 1,
    "3 skills, no examples": 0.7,
    "1 skill, no examples": 0.7,
    "tuning cases": 2,
    "slang": 2,
    "tools without examples": 0.5,
    "beside those tools": 2,
}
# Some labels are arbitrary, as between twin skills. A right answer counts as at least this likely, so they sway little.
NOISE = {"rank": 0.1, "scope": 0.001}
WARM_START = """
import json, sys
from skillway.routing import Router, SkillCard
cards = [SkillCard(**row) for row in json.load(open(sys.argv[1], encoding="utf-8"))]
Router(cards, encoder=sys.argv[3], cache_dir=sys.argv[2]).route("明天北京会下雨吗")
"""


@dataclass
class Trial:
    source: str
    kind: str
    cards: list[SkillCard]
    cases: list[Case]


@contextmanager
def vectors_from_disk() -> Iterator[None]:
    """Counting errors takes many minutes if the transformers see each text more than once. Time nothing inside."""
    encoders = [ENGLISH, named_encoder("multilingual")]
    caches = [VectorCache(encoder.name, encoder.encode, CACHE) for encoder in encoders]
    with patch.object(encoders[0], "encode", caches[0].encode), patch.object(encoders[1], "encode", caches[1].encode):
        yield
    for cache in caches:
        cache.save()


def calibrates(case: Case) -> bool:
    """The calibration is fitted on half of the requests."""
    return crc32(plain(case["query"] or "").encode()) % 2 == 0


def shipped_cards() -> list[SkillCard]:
    library = SkillLibrary()
    library.add_root(shipped_root())
    return skill_cards(library)


def trials(data: Path, seed: int) -> Iterator[Trial]:
    chance = random.Random(seed)
    for path in sorted(data.glob("*/skills.jsonl")):
        source, cases = path.parent.name, read_cases(path.with_name("dev.jsonl"))
        cards = [SkillCard(**json.loads(line)) for line in path.read_bytes().splitlines()]
        some = chance.sample(cases, min(700, len(cases)))
        yield Trial(source, "full", cards, cases)
        yield Trial(source, "no examples", cut(cards, 0), some)
        yield Trial(source, "2 examples", cut(cards, 2), some)
        mixed = [replace(card, examples=()) if chance.random() < 0.2 else card for card in cards]
        yield Trial(source, "a fifth without examples", mixed, some)
        for kind, size, examples, repeats in [
            ("15 skills", 15, 10, 4),
            ("3 skills", 3, 10, 20),
            ("3 skills, no examples", 3, 0, 20),
            ("1 skill, no examples", 1, 0, 20),
        ]:
            for _ in range(repeats):
                subset = chance.sample(cards, size)
                yield Trial(source, kind, cut(subset, examples), cases_for(subset, cases, chance))
    cards = shipped_cards()
    tuning, held_out, slang = (read_cases(OFFICE / f"office_{name}.jsonl") for name in ("tuning", "held_out", "slang"))
    yield Trial("shipped", "tuning cases", cards, tuning)
    yield Trial("shipped", "held-out cases", cards, held_out)
    yield Trial("shipped", "slang", cards, slang)
    tools = [json.loads(line) for line in (OFFICE / "bare_tools.jsonl").read_bytes().splitlines()]
    asked: list[Case] = [{"query": text, "skill": tool["name"]} for tool in tools for text in tool.pop("requests")]
    cards = [*cards, *(SkillCard(**tool) for tool in tools)]
    yield Trial("shipped", "tools without examples", cards, asked)
    yield Trial("shipped", "beside those tools", cards, tuning + slang)


def cut(cards: list[SkillCard], examples: int) -> list[SkillCard]:
    return [replace(card, examples=card.examples[:examples]) for card in cards]


def cases_for(subset: list[SkillCard], cases: list[Case], chance: random.Random) -> list[Case]:
    """Two thirds are for the subset; the rest are the set's own null rows and requests for skills left out."""
    names = [card.name for card in subset]
    inside = [case for name in names for case in [case for case in cases if case["skill"] == name][:14]]
    nulls = [case for case in cases if case["skill"] is None]
    others = [{**case, "skill": None} for case in cases if case["skill"] and case["skill"] not in names]
    count = max(3, len(inside) // 4)
    return inside + chance.sample(nulls, count) + chance.sample(others, count)


def accuracy(data: Path, encoder: str) -> None:
    groups: dict[tuple[str, str], list[tuple[str | None, bool, Route]]] = defaultdict(list)
    for trial in trials(data, seed=1):
        router = Router(trial.cards, encoder=encoder)
        category = {card.name: card.category for card in trial.cards}
        for case in trial.cases:
            route, skill = router.route(case["query"] or ""), case["skill"]
            row = (skill, category.get(skill or "") == route.category, route)
            groups[trial.kind, trial.source].append(row)
            if trial.kind in ("full", "slang") and not calibrates(case):
                groups[f"{trial.kind}, held-out half", trial.source].append(row)
    print("catalog | set | top-1 | top-10 | routed right | none right | overall | confidence, routed | category right")
    for (kind, source), rows in sorted(groups.items()):
        named = [(skill, [name for name, _ in route.candidates], route) for skill, _, route in rows if skill]
        shares = [
            [skill == names[0] for skill, names, _ in named],
            [skill in names for skill, names, _ in named],
            [skill == route.skill for skill, _, route in named],
            [route.skill is None for skill, _, route in rows if not skill],
            [skill == route.skill for skill, _, route in rows],
            [route.confidence for _, _, route in rows if route.skill],
            [right for _, right, route in rows if route.skill],
        ]
        print(kind, source, *(f"{100 * statistics.fmean(share):.1f}" if share else "" for share in shares), sep=" | ")


def speed(data: Path, encoder: str) -> None:
    """The large catalog repeats the sets' skills, with a word of its own in each copy of an example."""
    full = [trial for trial in trials(data, seed=1) if trial.kind == "full"]
    pool = [card for trial in full for card in trial.cards]
    large = [
        replace(card, name=f"{card.name}-{at}", examples=[f"{text} unit{at}" for text in card.examples])
        for at in range(1000)
        for card in [pool[at % len(pool)]]
    ]
    queries = [case["query"] or "" for trial in full for case in trial.cases[:300]]
    for cards in (shipped_cards(), large):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            router = Router(cards, encoder=encoder, cache_dir=folder)
            cold = time.perf_counter() - start
            requests = sorted(timed(router.route, query) for query in queries)
            catalog = Path(folder, "cards.json")
            catalog.write_text(json.dumps([asdict(card) for card in cards]))
            command = [sys.executable, "-c", WARM_START, catalog, folder, encoder]
            warm = statistics.median(timed(subprocess.check_call, command) for _ in range(5))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"{len(cards)} skills: fit {cold:.1f} s, peak {peak} MB,"
            f" warm start {warm:.2f} s, a request {1000 * statistics.fmean(requests):.2f} ms"
            f" (95% within {1000 * requests[len(requests) * 95 // 100]:.2f} ms)"
        )


def timed(function, argument) -> float:
    start = time.perf_counter()
    function(argument)
    return time.perf_counter() - start


def calibrate(data: Path) -> None:
    """Fit "which skill?" and then "does any skill serve this?", and print the weights for calibration.py."""
    seen, groups = [], []
    for trial in trials(data, seed=0):
        names = [card.name for card in trial.cards]
        for encoder in ENCODERS if trial.kind in WEIGHTS else []:
            panel = Panel(trial.cards, encoder, None)
            for case in filter(calibrates, trial.cases):
                (evidence,) = panel.weigh(query := case["query"] or "", [plain(query)])
                signals = rank_signals(evidence)
                options = np.vstack([signals, signals * evidence.sparseness]).T
                seen.append((evidence, options, case["skill"] and names.index(case["skill"])))
                groups.append((trial.kind, trial.source))
    sizes = Counter(groups)
    importance = [WEIGHTS[kind] / sizes[kind, source] for kind, source in groups]

    named = [(options, skill, weight) for (_, options, skill), weight in zip(seen, importance, strict=True)]
    rank = fit_choice([choice for choice in named if choice[1] is not None], NOISE["rank"])
    print(dict(zip(RANK_WEIGHTS, rank.reshape(2, -1).T.round(1).tolist(), strict=True)))

    served = []
    for (evidence, options, skill), weight in zip(seen, importance, strict=True):
        best = int((options @ rank).argmax())
        features = scope_features(evidence, best)
        if np.broadcast_to(evidence.excluded, len(options))[best] < 1:  # otherwise a "not for" case has a say
            served.append((np.outer([0, 1], list(features.values())), int(skill is not None), weight))
    print(dict(zip(features, fit_choice(served, NOISE["scope"]).round(2).tolist(), strict=True)))


def fit_choice(choices: list[tuple[np.ndarray, int, float]], noise: float) -> np.ndarray:
    """A conditional logit. Each choice is a row of features for each option, the right option, and its importance."""
    by_size = defaultdict(list)
    for choice in choices:
        by_size[len(choice[0])].append(choice)
    batches = [tuple(map(np.array, zip(*batch, strict=True))) for batch in by_size.values()]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 5e-5 * weights @ weights, 1e-4 * weights
        for options, right, importance in batches:
            chances, each = softmax(options @ weights, axis=1), np.arange(len(right))
            hit = chances[each, right]
            total -= importance @ np.log(noise + hit)
            pull = importance * hit / (noise + hit)
            slope += pull @ (np.einsum("co,cof->cf", chances, options) - options[each, right])
        return total, slope

    return minimize(loss, np.zeros(choices[0][0].shape[1]), jac=True).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder", default="default", choices=ENCODERS)
    parser.add_argument("--calibrate", action="store_true", help="refit the calibration, on both encoders")
    options = parser.parse_args()
    if not any(options.data.glob("*/skills.jsonl")):
        parser.error(f"{options.data} has no folder with a skills.jsonl")
    if options.calibrate:
        with vectors_from_disk():
            calibrate(options.data)
    elif options.encoder == "default":
        speed(options.data, "default")
        accuracy(options.data, "default")
    else:
        with vectors_from_disk():
            accuracy(options.data, options.encoder)


if __name__ == "__main__":
    main()

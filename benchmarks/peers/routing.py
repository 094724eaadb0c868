"""Routing errors and speed, against semantic-router and search over descriptions."""

import json
import os
import statistics
import subprocess
from argparse import Namespace
from typing import Any

from huggingface_hub import try_to_load_from_cache

from peers.environments import contender
from peers.markdown import ratio, table
from routing import Trial, timed, trials, vectors_from_disk
from skillway.routing import Router
from skillway.routing.transformer import MULTILINGUAL_MODEL

# Of each set, with a transformer. Static vectors are so quick that every request is timed.
TIMED_REQUESTS = 100
OURS = {"skillway": "default", "skillway, `multilingual`": "multilingual"}
RIVAL, QUICK_RIVAL = "semantic-router, MiniLM", "semantic-router, WordLlama"


def ours(trial: Trial, encoder: str) -> dict[str, float]:
    queries = [case["query"] for case in trial.cases]
    with vectors_from_disk():
        router = Router(trial.cards, encoder=encoder)
    for text in ("hello", "你好"):
        router.route(text)  # loads the models
    # Timed first, so that the router has seen none of these requests.
    sample = queries if encoder == "default" else queries[:: len(queries) // TIMED_REQUESTS]
    ms = 1000 * statistics.fmean(timed(router.route, query) for query in sample)
    with vectors_from_disk():
        return {"errors": sum(router.route(case["query"]).skill != case["skill"] for case in trial.cases), "ms": ms}


def measure(options: Namespace) -> dict[str, Any]:
    full = (trial for trial in trials(options.routing_data, seed=1) if trial.kind == "full")
    sets = [next(full) for _ in options.routing_data.glob("*/skills.jsonl")]
    model = MULTILINGUAL_MODEL
    command = contender("semantic-router", "with_semantic_router.py", options.routing_data, TIMED_REQUESTS, model)
    # Once the model is here, the peer asks the Hub nothing.
    offline = isinstance(try_to_load_from_cache(model, "1_Pooling/config.json"), str)
    peers = json.loads(subprocess.check_output(command, env={"HF_HUB_OFFLINE": str(int(offline)), **os.environ}))
    routers = {label: {trial.source: ours(trial, name) for trial in sets} for label, name in OURS.items()} | peers
    return {"requests": {trial.source: len(trial.cases) for trial in sets}, "routers": routers}


def totals(result: dict[str, Any], router: str) -> tuple[int, float]:
    sets = result["routers"][router].values()
    return sum(one["errors"] for one in sets), statistics.fmean(one["ms"] for one in sets)


def tables(result: dict[str, Any]) -> str:
    rows, own = [], [totals(result, label) for label in OURS]
    for router, sets in result["routers"].items():
        errors, ms = totals(result, router)
        shares = [f"{100 * sets[name]['errors'] / count:.1f}%" for name, count in result["requests"].items()]
        against = [
            "" if router in OURS else " / ".join(ratio(mine[at], theirs) for mine in own)
            for at, theirs in enumerate((errors, ms))
        ]
        rows.append([router, *shares, f"{errors:,}", against[0], f"{ms:.2f}", against[1]])
    errors_of = f"Errors in {sum(result['requests'].values()):,}"
    return table(" | ".join(["Router", *result["requests"], errors_of, "Ratio", "ms a request", "Ratio"]), rows)


def ratios(result: dict[str, Any]) -> dict[str, float]:
    default, multilingual, rival = (totals(result, router) for router in (*OURS, RIVAL))
    return {
        "Routing: time, against semantic-router": default[1] / rival[1],
        "Routing: time, against semantic-router on WordLlama": default[1] / totals(result, QUICK_RIVAL)[1],
        "Routing: errors, against semantic-router": default[0] / rival[0],
        "Routing, multilingual: errors, against semantic-router": multilingual[0] / rival[0],
    }

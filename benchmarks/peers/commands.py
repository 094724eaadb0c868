"""The commands that run no skill, on a new installation and on one with a long history and a large catalog."""

import json
import statistics
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from peers.environments import SKILLWAY
from peers.markdown import table
from peers.startup import STORED_RUNS, fill, run
from skills import write_catalog

MORE_SKILLS = 1000
REQUEST = "will it rain in Beijing tomorrow"
Result = dict[str, list[float]]


def commands(run_id: str) -> list[list[str]]:
    return [
        ["runs"],
        ["trace", run_id],
        ["resume", run_id],
        ["prune"],
        ["route", REQUEST],
        ["run", "tell me a joke"],
        ["eval"],
        ["doctor"],
        ["skills", "list"],
        ["skills", "show", "weekly_report"],
        ["skills", "check", "weekly_report"],
        ["skills", "check"],
        ["skills", "test", "weekly_report"],
        ["skills", "graph"],
        ["skills", "history", "mail_send_single"],
        ["skills", "stats"],
    ]


def seconds(command: list[str], home: Path) -> float:
    started = time.perf_counter()
    # `skills check` exits with 1 for the made-up skills' overlaps.
    run([SKILLWAY, *command], home, codes=(0, 1) if command == ["skills", "check"] else (0,))
    return time.perf_counter() - started


def measure(options: Namespace) -> Result:
    result: Result = {}
    with tempfile.TemporaryDirectory() as scratch:
        new, large = Path(scratch, "new"), Path(scratch, "large")
        fill(large)
        write_catalog(large / "skills", MORE_SKILLS)
        for home in (new, large):
            result.setdefault("route, first time", []).append(seconds(["route", REQUEST], home))
            run_id = json.loads(run([SKILLWAY, "call", "extract_keywords", "text=Hello", "--json"], home))["id"]
            for command in commands(run_id):
                name = " ".join(word for word in command if word != run_id and " " not in word)
                times = [seconds(command, home) for _ in range(1 if name == "eval" else options.repeats)]
                result.setdefault(name, []).append(statistics.median(times))
    return result


def tables(result: Result) -> str:
    rows = [[name, *(f"{time:.1f}" for time in times)] for name, times in result.items()]
    return table(f"Command | New | With {STORED_RUNS:,} runs and {MORE_SKILLS:,} more skills", rows)


def ratios(result: Result) -> dict[str, float]:
    return {}

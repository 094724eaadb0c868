"""Quick commands, against merely importing LangGraph and its OpenAI client."""

import json
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from peers.environments import SKILLWAY, python
from peers.markdown import ratio, table

STORED_RUNS = 100_000
IMPORTS = "import langgraph.graph, langchain_openai"
ID_COLUMNS = {"runs": ("id", "conversation"), "calls": ("id", "run"), "approvals": ("id", "run", "call")}


def run(command: list[str], home: Path, codes: tuple[int, ...] = (0, 3)) -> bytes:
    """The exit code 3 means that it waits for a person."""
    done = subprocess.run(command, env=os.environ | {"SKILLWAY_HOME": str(home)}, cwd=home.parent, capture_output=True)
    if done.returncode not in codes:
        raise SystemExit(f"{' '.join(command)} failed: {done.stdout.decode()}{done.stderr.decode()}")
    return done.stdout


def fill(home: Path) -> None:
    """One real approved write, copied with its call and approval; then one write left waiting."""
    mail = [SKILLWAY, "call", "mail_send_single", "to=a@example.com", "subject=Hello", "body=Hello", "--json"]
    run([SKILLWAY, "approve", json.loads(run(mail, home))["pending"][0]["id"]], home)
    with closing(sqlite3.connect(home / "skillway.db")) as database, database:
        for name, ids in ID_COLUMNS.items():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({name})")]
            copied = ", ".join("printf('%012x', n)" if column in ids else f'"{column}"' for column in columns)
            numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {STORED_RUNS})"
            database.execute(f"INSERT INTO {name} {numbers} SELECT {copied} FROM numbers, (SELECT * FROM {name})")
    run(mail, home)
    if len(json.loads(run([SKILLWAY, "pending", "--json"], home))) != 1:
        raise SystemExit("`pending` does not list the one waiting write.")


def measure(options: Namespace) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        empty, full = Path(scratch, "empty"), Path(scratch, "full")
        fill(full)
        commands = {
            IMPORTS: ([python("langchain"), "-c", IMPORTS], empty),
            "--help": ([SKILLWAY, "--help"], empty),
            "pending": ([SKILLWAY, "pending"], empty),
            f"pending, {STORED_RUNS:,} stored runs": ([SKILLWAY, "pending"], full),
            "skills list": ([SKILLWAY, "skills", "list"], empty),
            "route": ([SKILLWAY, "route", "will it rain in Beijing tomorrow"], empty),
        }
        seconds = {name: [] for name in commands}
        for _ in range(1 + 3 * options.repeats):
            for name, (command, home) in commands.items():
                started = time.perf_counter()
                run(command, home)
                seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def tables(result: dict[str, float]) -> str:
    rows = [[name, f"{seconds:.2f}", ratio(seconds, result[IMPORTS])] for name, seconds in result.items()]
    return table("Command | Seconds | Ratio", rows)


def ratios(result: dict[str, float]) -> dict[str, float]:
    names = ("--help", "pending", "skills list", "route")
    return {f"{name}: time, against the imports": result[name] / result[IMPORTS] for name in names}

"""Runs skillway and its peers side by side. Each ratio is skillway's figure over the peer's, so below 1 is a win.

    python benchmarks/compare.py [SECTION ...] [--routing-data FOLDER] [--endpoint URL]
    python benchmarks/compare.py --write-docs

With no section: agents, routing (given its data), size and startup. docs/benchmarks.md has the method.
"""

import argparse
import compileall
import json
import re
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from peers.environments import CACHE, ROOT, isolate

SECTIONS = ["agents", "routing", "size", "startup", "approvals", "real_model", "interfaces", "commands"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    add("--results", type=Path, default=CACHE / "results.json", help="each section replaces its own part of this file")
    add("--write-docs", action="store_true", help="rewrite the tables and the plot, after any sections named")
    add("--repeats", type=int, default=3, help="times are the median of this many runs")
    add("--longest-wait", type=float, default=0.05, help="agents: seconds of a reply's latency really waited out")
    add("--routing-data", type=Path, help="routing: a folder of sets, as for routing.py")
    add("--rows", type=int, nargs="+", default=[100_000, 1_000_000], help="size: the logs' rows")
    add("--faults", type=int, default=100, help="approvals: killed runs, and races of each kind")
    add("--endpoint", help="real_model: an OpenAI-compatible address")
    add("--model", default="smollm2", help="real_model: the model's name there")
    options = parser.parse_args()
    if not (options.sections or options.write_docs):
        options.sections = [name for name in SECTIONS[:4] if name != "routing" or options.routing_data]
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    if "routing" in options.sections and not (options.routing_data and any(options.routing_data.glob("*/dev.jsonl"))):
        parser.error("routing needs --routing-data, a folder of sets that each have skills.jsonl and dev.jsonl")
    if "real_model" in options.sections and not options.endpoint:
        parser.error("real_model needs --endpoint")
    return options


def stored(file: Path) -> dict[str, Any]:
    return json.loads(file.read_text()) if file.exists() else {}


def write_docs(results: dict[str, Any]) -> None:
    from peers.plot import draw

    page, ratios = ROOT / "docs/benchmarks.md", {}
    text = page.read_text(encoding="utf-8")
    for name in filter(results.__contains__, SECTIONS):
        section = import_module(f"peers.{name}")
        tables = section.tables(results[name])
        text = re.sub(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", f"{tables}\n", text)
        ratios |= section.ratios(results[name])
    page.write_text(text, encoding="utf-8")
    draw(ratios, ROOT / "docs/images/benchmarks.svg")


def main() -> None:
    options = parse_options()
    isolate()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    # pip compiles the peers' code, so an editable skillway gets the same.
    for folder in ("app", "graph", "library", "routing", "skills", "store"):
        compileall.compile_dir(ROOT / folder, quiet=2)
    for name in options.sections:
        section, started = import_module(f"peers.{name}"), time.monotonic()
        result = section.measure(options)
        options.results.write_text(json.dumps(stored(options.results) | {name: result}, indent=1))
        print(f"## {name} (took {time.monotonic() - started:.0f} s)\n\n{section.tables(result)}\n", flush=True)
    if options.write_docs:
        if not options.results.exists():
            raise SystemExit(f"There are no results in {options.results}. Run a section first.")
        write_docs(stored(options.results))


if __name__ == "__main__":
    main()

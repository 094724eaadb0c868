"""Three typed requests, against LangChain's create_agent and pydantic-ai."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice, product
from pathlib import Path
from typing import Any

from peers.environments import CACHE, contender
from peers.markdown import ratio, table
from peers.scripted_model import ScriptedModel
from peers.servers import json_server, mail_server, rainy_weather
from peers.tasks import BatchMail, Report, ReportWithDetail, Task, WeatherThenSchedule
from skillway import SkillLibrary
from skillway.graph.tools import as_tool
from skillway.settings import Settings

Row = dict[str, Any]
Entrant = tuple[str, str, bool, int]
SHIPPED = """weekly_report excel_summary extract_keywords format_markdown weather_query news_fetch schedule_add_event
    schedule_list_events order_query_list order_query_detail mail_send_single mail_send_batch""".split()  # noqa: SIM905
CASES = {
    "Report, 40 rows": (Report, 40),
    "Report, 2,000 rows": (Report, 2000),
    "Report with a detail": (ReportWithDetail, 40),
    "Weather, schedule": (WeatherThenSchedule, 0),
    "Mail, 40 orders": (BatchMail, 40),
    "Mail, 2,000 orders": (BatchMail, 2000),
}
SCRIPTS = {"skillway": "with_skillway.py", "langchain": "with_langchain.py", "pydantic-ai": "with_pydantic_ai.py"}
# For each size of catalog: a style of peer_tools.py, and whether tools are found by search.
SETUPS = {
    12: [("stock", False), ("paths", False), ("paths", True), ("one tool", False), ("one tool", True)],
    1000: [("stock", False), ("paths", True), ("one tool", True)],
}
NEW_PROCESS = "Report, new process"
NEVER_FINAL = "never final"
RIVALS = {"stock": "Stock", "paths": "Hand-tuned", "one tool": "One tool"}
FIGURES = {"prompt_tokens": "{:,.0f}", "calls": "{:.0f}", "seconds": "{:,.1f}"}
_ACTIONS = """create archive approve reject assign export import rename duplicate merge lock unlock share tag restore
    audit escalate renew suspend publish validate print translate sign transfer"""
_THINGS = """invoice ticket contract asset vendor lead quote budget payslip expense badge license server certificate
    backup dashboard survey campaign coupon warehouse pallet vehicle candidate policy claim course article video domain
    repository incident milestone receipt voucher patent lease sensor playlist recipe permit"""


def fillers(count: int) -> list[Row]:
    """Made-up office skills, with descriptions shorter than the shipped ones."""
    return [
        {
            "name": f"{thing}_{action}",
            "category": thing,
            "description": f"{action.title()} one {thing} in the company's {thing} system, by its id.",
            "examples": [f"{action} {thing} 4711", f"please {action} this {thing}", f"can you {action} our {thing}"],
            "parameters": {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
        }
        for thing, action in islice(product(_THINGS.split(), _ACTIONS.split()), count)
    ]


def catalog(size: int, settings: Row) -> Row:
    """What every contender is built from."""
    library, extra = SkillLibrary.load(settings=Settings.load(**settings)), fillers(size - len(SHIPPED))
    skills = {
        skill.name: {
            "module": f"skillway.skills.{skill.category}.{skill.name}.main",
            "fields": list(skill.fields),
            "defaults": {name: schema["default"] for name, schema in skill.fields.items() if "default" in schema},
            "settings": {name: library.settings.value(name) for name in skill.settings},
        }
        for skill in library
    }
    tools = [as_tool(library[name], chinese=False)["function"] for name in SHIPPED]
    tools += [{key: filler[key] for key in ("name", "description", "parameters")} for filler in extra]
    return {"shipped": SHIPPED, "fillers": extra, "skills": skills, "tools": tools, "settings": settings}


def attempt(process: subprocess.Popen[str], model: ScriptedModel, task: Task, who: str) -> Row:
    task.prepare()
    model.begin(task)
    print(task.request, file=process.stdin, flush=True)
    line = process.stdout.readline()
    transcript = CACHE / "transcripts" / f"{who}, {type(task).__name__} {task.rows}.json"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    transcript.write_text(json.dumps(model.requests, ensure_ascii=False), encoding="utf-8")
    if not (line and task.is_done_right()):
        raise SystemExit(f"{who} did not do the task: {line.strip() or 'it stopped'}. See {transcript}")
    return {**model.usage, "seconds": json.loads(line)["seconds"] + model.usage["owed"]}


def compete(entrant: Entrant, job: Row, folder: Path, model: ScriptedModel, mails: list, repeats: int) -> Iterator[Row]:
    name, style, search, size = entrant
    who = ", ".join(filter(None, [name, style, "search" * search, f"{size} skills"]))
    model.ends_early, repeats = style != NEVER_FINAL, 1 if style == "stock" else repeats
    file = folder.with_name("job.json")
    file.write_text(json.dumps(job | {"style": style, "search": search}))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    start = partial(subprocess.Popen, contender(name, SCRIPTS[name], file), cwd=folder, **pipes)

    def row(case: str, runs: list[Row]) -> Row:
        seconds = statistics.median(run["seconds"] for run in runs)
        return runs[0] | {"case": case, "skills": size, "who": who, "style": style, "seconds": seconds}

    def from_a_new_process() -> Row:
        started = time.perf_counter()
        with start() as process:
            run = attempt(process, model, Report(folder, 40, mails), who)
            return run | {"seconds": time.perf_counter() - started + run["owed"]}

    with start() as process:
        for case, (kind, rows) in CASES.items():
            if style == "one tool" and not issubclass(kind, Report):
                continue
            task = kind(folder, rows, mails)
            if rows < 2000:  # warms up, for the larger input too
                attempt(process, model, task, who)
            yield row(case, [attempt(process, model, task, who) for _ in range(repeats)])
    yield row(NEW_PROCESS, [from_a_new_process() for _ in range(repeats)])


def measure(options: Namespace) -> list[Row]:
    model, mails, rows = ScriptedModel(options.longest_wait), [], []
    with (
        tempfile.TemporaryDirectory() as scratch,
        json_server(model.reply) as model_url,
        json_server(rainy_weather) as weather_url,
        mail_server(mails) as smtp_url,
    ):
        folder = Path(scratch, "work")
        folder.mkdir()
        settings = {
            "home": str(folder.with_name("home")),
            "calendar_file": str(folder / "calendar.ics"),
            "orders_file": str(folder / "orders.csv"),
            "weather_url": weather_url,
            "geocoding_url": weather_url,
            "smtp_url": smtp_url,
            "mail_from": "sales@example.com",
        }
        for size, setups in SETUPS.items():
            job = catalog(size, settings) | {"url": model_url}
            peers = [(name, *setup, size) for name in ("langchain", "pydantic-ai") for setup in setups]
            for entrant in [("skillway", "", False, size), ("skillway", NEVER_FINAL, False, size), *peers]:
                rows += compete(entrant, job, folder, model, mails, options.repeats)
    return rows


def contests(rows: list[Row]) -> Iterator[tuple[Row, Row, dict[str, Row]]]:
    """For each case: skillway's figures, those with a model that never says `final`, and each style's best."""

    def place(row: Row) -> tuple[int, int]:
        return [*CASES, NEW_PROCESS].index(row["case"]), row["skills"]

    for _, group in groupby(sorted(rows, key=place), key=place):
        ours, never_final, *peers = group
        best = {
            RIVALS[style]: {name: min(row[name] for row in peers if row["style"] == style) for name in FIGURES}
            for style in dict.fromkeys(row["style"] for row in peers)
        }
        yield ours, never_final, best


def tables(rows: list[Row]) -> str:
    def own(row: Row) -> list[str]:
        return [form.format(row[name]) for name, form in FIGURES.items()]

    lines = []
    for ours, never_final, best in contests(rows):
        lines.append([ours["case"], f"{ours['skills']:,}", "skillway", *own(ours)])
        if never_final["calls"] != ours["calls"]:
            lines.append(["", "", "skillway, never `final`", *own(never_final)])
        for rival, theirs in best.items():
            shares = [ratio(ours[name], theirs[name]) for name in FIGURES]
            lines.append(
                ["", "", rival, *(f"{cell} ({share})" for cell, share in zip(own(theirs), shares, strict=True))]
            )
    return table("Task | Skills | Contender | Prompt tokens | Model calls | Seconds", lines, labels=3)


def ratios(rows: list[Row]) -> dict[str, float]:
    worst: dict[str, float] = {}
    for ours, _, best in contests(rows):
        for rival, (figure, word) in product(
            best.keys() - {"Stock"}, [("prompt_tokens", "tokens"), ("seconds", "time")]
        ):
            label = f"{re.sub(r', [0-9].*', '', ours['case'])}: {word}, against {rival.lower()}"
            worst[label] = max(worst.get(label, 0), ours[figure] / best[rival][figure])
    return dict(sorted(worst.items()))

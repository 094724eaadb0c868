"""Three typed requests, against LangChain's create_agent and pydantic-ai."""

import json
import statistics
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby, islice, product
from pathlib import Path
from typing import Any

from peers.environments import CACHE, contender
from peers.markdown import ratio, table
from peers.scripted_model import ScriptedModel
from peers.servers import json_server, mail_server, rainy_weather
from peers.tasks import BatchMail, Report, Task, WeatherThenSchedule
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
    file = folder.with_name("job.json")
    file.write_text(json.dumps(job | {"style": style, "search": search}))
    command, pipe = contender(name, SCRIPTS[name], file), subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as process:
        for case, (kind, rows) in CASES.items():
            if style == "one tool" and kind is not Report:
                continue
            task = kind(folder, rows, mails)
            if rows < 2000:  # warms up, for the larger input too
                attempt(process, model, task, who)
            runs = [attempt(process, model, task, who) for _ in range(1 if style == "stock" else repeats)]
            seconds = statistics.median(run["seconds"] for run in runs)
            yield runs[0] | {"case": case, "skills": size, "who": who, "style": style, "seconds": seconds}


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
            for entrant in [("skillway", "", False, size), *peers]:
                rows += compete(entrant, job, folder, model, mails, options.repeats)
    return rows


def contests(rows: list[Row]) -> Iterator[tuple[str, int, Row, dict[str, Row]]]:
    """Each case, with skillway's figures, and the best of each figure among the peers of each style."""

    def place(row: Row) -> tuple[int, int]:
        return list(CASES).index(row["case"]), row["skills"]

    for _, group in groupby(sorted(rows, key=place), key=place):
        ours, *peers = group
        best = {
            RIVALS[style]: {name: min(row[name] for row in peers if row["style"] == style) for name in FIGURES}
            for style in dict.fromkeys(row["style"] for row in peers)
        }
        yield ours["case"], ours["skills"], ours, best


def tables(rows: list[Row]) -> str:
    lines = []
    for case, skills, ours, best in contests(rows):
        lines.append([case, f"{skills:,}", "skillway", *(form.format(ours[name]) for name, form in FIGURES.items())])
        for rival, theirs in best.items():
            cells = [
                f"{form.format(theirs[name])} ({ratio(ours[name], theirs[name])})" for name, form in FIGURES.items()
            ]
            lines.append(["", "", rival, *cells])
    return table("Task | Skills | Contender | Prompt tokens | Model calls | Seconds", lines, labels=3)


def ratios(rows: list[Row]) -> dict[str, float]:
    worst: dict[str, float] = {}
    for case, _, ours, best in contests(rows):
        for rival, (figure, word) in product(
            best.keys() - {"Stock"}, [("prompt_tokens", "tokens"), ("seconds", "time")]
        ):
            label = f"{case.split(',')[0]}: {word}, against {rival.lower()}"
            worst[label] = max(worst.get(label, 0), ours[figure] / best[rival][figure])
    return dict(sorted(worst.items()))

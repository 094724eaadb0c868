"""The peers' tools: skillway's own skill functions and descriptions, called in the peer's process.

stock: rows go to the model and come back as arguments. paths: only file paths do. one tool: the report is one call.
"""

import csv
import json
import secrets
from asyncio import run as run_async
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import import_module
from inspect import iscoroutine, signature
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from job import JOB

INSTRUCTIONS = f"Do the user's request with the tools, then answer briefly. Now: {datetime.now(UTC):%A %Y-%m-%d %H:%M}."
SEARCH_DESCRIPTION, SEARCH_HITS = "Find tools.", 2
TEXT, ROWS = {"type": "string"}, {"type": "array", "items": {"type": "object"}}
WEEK = {"type": "string", "description": "Like 2026-W53"}
_facts_by_path: dict[str, tuple[dict, dict]] = {}


class Tool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[..., str]
    final: bool = False


class Journal(dict):
    mark = dict.__setitem__


def skill(name: str, /, **arguments: Any) -> dict[str, Any]:
    """Runs a skill, and gives its data with its message."""
    spec = JOB["skills"][name]
    run = import_module(spec["module"]).run
    context = SimpleNamespace(
        idempotency_key=secrets.token_hex(6),
        settings=spec["settings"],
        timezone="UTC",
        language="en",
        output_dir=Path.cwd(),
        journal=Journal(),
        progress=lambda *_: None,
    )
    result = run(*(spec["defaults"] | arguments, context)[: len(signature(run).parameters)])
    result = run_async(result) if iscoroutine(result) else result
    return result["data"] | {"message": result["message"]}


def feed(name: str, *sources: dict[str, Any], **arguments: Any) -> dict[str, Any]:
    """Runs a skill on those fields of earlier results that it takes."""
    taken = JOB["skills"][name]["fields"]
    return skill(
        name, **{key: value for source in sources for key, value in source.items() if key in taken} | arguments
    )


def read_log(path: str, week: str | None = None) -> tuple[dict, dict]:
    log = skill("worklog_entries", tables=[skill("excel_summary", path=path, raw=True)["tables"]], week=week)
    return log, feed("report_facts", log)


def write_report(log: dict, facts: dict, summary: str) -> str:
    keywords = skill("extract_keywords", records=facts["texts"], top_k=8, per_record=False)["keywords"]
    text = skill("report_compose", facts=facts["facts"], notes=log["notes"], keywords=keywords, model_summary=summary)
    page = skill("format_markdown", markdown_text=text["markdown"])
    saved = feed("report_save", log, text, out=".", html=page["html_code"], csv=facts["shortened"], word=False)
    return f"{text['message']}\n{saved['message']}"


def as_file(rows: list[dict[str, Any]]) -> str:
    with Path("rows.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return "rows.csv"


def as_json(**fields: Any) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=str)


def read_with_rows(path: str, week: str | None = None) -> str:
    return as_json(facts=read_log(path, week)[1]["prompt"], rows=skill("excel_summary", path=path)["all_rows"])


def read_keeping_rows(path: str, week: str | None = None) -> str:
    _facts_by_path[path] = read_log(path, week)
    return _facts_by_path[path][1]["prompt"]


def whole_report(ask_model: Callable[[str], str], files: list[str], week: str | None = None) -> str:
    log, facts = read_log(*files, week)
    return write_report(log, facts, ask_model(facts["prompt"]))


def list_orders(**arguments: Any) -> str:
    found = skill("order_query_list", **arguments)
    if JOB["style"] == "stock":
        return as_json(rows=found["all_rows"])
    return as_json(total=found["total"], columns=found["columns"], path=as_file(found["all_rows"]))


def report_tools(ask_model: Callable[[str], str], whole: dict[str, Any]) -> list[Tool]:
    def takes(**properties: Any) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [name for name in properties if name != "week"]}

    def save(summary: str, path: str = "", rows: list[dict[str, Any]] | None = None) -> str:
        return write_report(*(read_log(as_file(rows)) if rows else _facts_by_path.pop(path)), summary)

    if JOB["style"] == "one tool":
        return [Tool(*whole.values(), lambda **arguments: whole_report(ask_model, **arguments), final=True)]
    read, source = (read_with_rows, {"rows": ROWS}) if JOB["style"] == "stock" else (read_keeping_rows, {"path": TEXT})
    return [
        Tool("read_work_log", "Read a work log, for the weekly report.", takes(path=TEXT, week=WEEK), read),
        Tool("save_report", "Save a work log's weekly report, with your summary.", takes(**source, summary=TEXT), save),
    ]


def toolbox(ask_model: Callable[[str], str]) -> list[Tool]:
    def plain(name: str) -> Callable[..., str]:
        return list_orders if name == "order_query_list" else lambda **arguments: skill(name, **arguments)["message"]

    schemas = {tool["name"]: tool for tool in JOB["tools"]}
    report = report_tools(ask_model, schemas.pop("weekly_report"))
    return [*report, *(Tool(*schema.values(), plain(name)) for name, schema in schemas.items())]

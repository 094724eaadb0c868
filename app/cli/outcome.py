"""Prints a run, and at a terminal asks about its waiting writes on the spot."""

import json
import time
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from skillway.cli.arguments import typed_pairs
from skillway.cli.session import EXIT_CODES, Session, say

if TYPE_CHECKING:
    from skillway.run import Pending, Run

_SHOWN_DATA_CHARACTERS = 4000


def conclude(session: Session, run: "Run", *, ask: bool = True, with_data: bool = False) -> NoReturn:
    run = present(session, run, ask=ask, with_data=with_data)
    raise typer.Exit(EXIT_CODES[run.status])


def present(session: Session, run: "Run", *, ask: bool = True, with_data: bool = False) -> "Run":
    if ask and session.interactive:
        run = _ask_about_writes(session, run)
    if session.json:
        session.show(run.to_dict(), "")
        return run
    session.view.pause()
    answer = session.view.unsaid(run.answer)
    for item in run.pending:
        say(describe(item) + "\n")
    if with_data and run.status == "done" and run.data:
        say(_data_text(run.data))
    if answer:
        say(answer, err=run.status == "failed")
    return run


def describe(item: "Pending") -> str:
    state = "OUTCOME UNKNOWN" if item.state == "unknown" else "waits for approval"
    head = f"{item.id}  {item.skill}  {state}  (asked {age(item.created_at)} ago, run {item.run})"
    body = "\n".join(f"  | {line}" for line in item.preview.split("\n"))
    return "\n".join(filter(None, [head, item.note, body]))


def age(moment: float) -> str:
    seconds = max(0, time.time() - moment)
    units = (("d", 86_400), ("h", 3600), ("min", 60))
    return next((f"{seconds // size:.0f} {unit}" for unit, size in units if seconds >= size), f"{seconds:.0f} s")


def _data_text(data: Any) -> str:
    fields = data.items() if isinstance(data, dict) else [("data", data)]
    lines = [
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in fields
    ]
    cut = " … (all of it with --json)"
    return "\n".join(line if len(line) <= _SHOWN_DATA_CHARACTERS else line[:400] + cut for line in lines)


def _ask_about_writes(session: Session, run: "Run") -> "Run":
    from skillway.errors import AlreadyDecided, CallRefused

    later: set[str] = set()
    while item := next((item for item in run.pending if item.id not in later), None):
        session.view.pause()
        session.view.unsaid("")
        say(describe(item))
        try:
            decided = _ask(session, item)
        except AlreadyDecided as taken:
            say(str(taken), err=True)
            decided = session.agent.resume(run.id)
        except (CallRefused, typer.BadParameter) as refusal:
            say(str(refusal), err=True)
            continue
        except typer.Abort:
            return run
        if decided is None:
            later.add(item.id)
        run = decided or run
    return run


def _ask(session: Session, item: "Pending") -> "Run | None":
    agent = session.agent
    unknown = item.state == "unknown"
    question = "[h] it happened, [r] run it again, [n] give up" if unknown else "Go ahead? [y] yes, [n] no, [e] edit"
    match typer.prompt(f"{question}, [l] later", default="l", show_default=False).strip().lower():
        case "y" | "yes" | "是" if not unknown:
            return agent.approve(item.id)
        case "e" | "edit" if not unknown:
            pairs = iter(lambda: typer.prompt("KEY=VALUE (empty to finish)", default="", show_default=False), "")
            edits = typed_pairs(agent.skill_awaiting(item.id), pairs)
            return agent.approve(item.id, edits) if edits and typer.confirm("Go ahead with these changes?") else None
        case "h" if unknown:
            return agent.approve(item.id, happened=True)
        case "r" if unknown:
            return agent.approve(item.id, run_again=True)
        case "n" | "no" | "否":
            return agent.reject(item.id, typer.prompt("Reason (optional)", default="", show_default=False))
    return None

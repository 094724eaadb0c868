"""A run as a timeline, with what waits in it and the report that it made."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillway.library.harmless import harmless
from skillway.routing.markup import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    PURPLE,
    RED,
    Html,
    badge,
    bar,
    folded,
    joined,
    line,
    muted,
    table,
    tag,
    verbatim,
    view,
)
from skillway.run import Pending, Record, Run
from skillway.store.ledger import POLICY

_COLOURS = {"done": GREEN, "success": GREEN, "waiting": AMBER, "stopped": AMBER, "failed": RED, "error": RED}
_UNFOLDED_STEPS, _DATA_CHARACTERS, _PAGE_BYTES = 40, 4000, 2_000_000
# Where a saved notebook had buttons, JupyterLab writes "model not found" in their place.
_NO_DEAD_BUTTONS = (
    ".jp-OutputArea-child:has(.skillway-waiting) + .jp-OutputArea-child "
    ".jp-OutputArea-output.jupyter-widgets:not(:has(*)) {display:none}"
)
_NOTHING_FETCHED = """<!DOCTYPE html><meta http-equiv="Content-Security-Policy" \
content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">"""


@dataclass(frozen=True)
class Step:
    kind: str
    name: str
    status: str
    started_at: float | None
    duration_ms: float | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    detail: str = ""
    depth: int = 0


def steps_of(run: Run) -> list[Step]:
    """Routing, model turns, calls, decisions and alerts, in the order in which they began."""
    parents = {call.id: call.parent for call in run.calls}

    def depth(call_id: str) -> int:
        return 1 + depth(parents[call_id]) if parents.get(call_id) else 0

    steps = [step for event in run.events if (step := _event_step(event))]
    for call in run.calls:
        told = [f"arguments: {json.dumps(call.args, ensure_ascii=False)}", call.result and f"result: {call.result}"]
        detail = "\n".join(filter(None, [*told, call.get("stack")]))
        timing = {"started_at": call.started_at, "duration_ms": call.duration_ms}
        steps.append(Step("call", call.skill, call.status, **timing, detail=detail, depth=depth(call.id)))
    return sorted(steps, key=lambda step: step.started_at or float("inf"))


def _event_step(event: Record) -> Step | None:
    match event.type:
        case "route":
            offered = ", ".join(event.shortlist or event.recent) or "no skill"
            detail = f"{event.category} {event.confidence:.2f} → {offered}"
            return Step("route", f"route by the {event.by}", "", event.at, detail=detail)
        case "model":
            tokens = event.prompt_tokens, event.completion_tokens
            return Step("model", f"model: {event.purpose}", "", event.started_at, event.duration_ms, *tokens)
        case "approval":
            # The call's own row tells of the steps that no person took.
            if event.by == POLICY or not (event.by or event.note):
                return None
            detail = ": ".join(filter(None, [event.by and f"by {event.by}", event.note]))
            return Step("approval", f"approval of {event.skill}", event.state, event.at, detail=detail)
        case "edit":
            before, after = (json.dumps(values, ensure_ascii=False) for values in (event.before, event.after))
            return Step("edit", f"edit by {event.by}", "", event.at, detail=f"{before} → {after}")
    return Step(event.type, event.type, "", event.at, detail=event.get("message") or event.get("cause") or "")


def run_html(run: Run) -> Html:
    usage, steps = run.usage, steps_of(run)
    tokens = f", tokens: {usage.prompt_tokens:,} in, {usage.completion_tokens:,} out" if usage.model_calls else ""
    rows = _timeline(steps)
    header, more = ("Step", "", "", "Time", "Tokens"), rows[_UNFOLDED_STEPS:]
    page = _page(run.data)
    return view(
        line(badge(run.status, _COLOURS.get(run.status, BLUE)), " ", tag("b", _shortened(run.request, 300))),
        line(muted(f"run {run.id}, model calls: {usage.model_calls}{tokens}")),
        table(header, rows[:_UNFOLDED_STEPS]) if rows else None,
        folded(f"{len(more):,} more steps", table(header, more)) if more else None,
        verbatim(_answer(run)),
        folded(muted("data"), _code(_shortened(_as_json(run.data), _DATA_CHARACTERS))) if run.data else None,
        page,
        *map(pending_html, run.pending),
    )


def pending_html(pending: Pending) -> Html:
    card = tag(
        "div",
        line(tag("b", pending.skill), f" {pending.situation}"),
        line(pending.note) if pending.note else None,
        _code(pending.preview),
        muted(_code("\n".join(pending.commands))),
        class_="skillway-waiting",
        style=f"margin:8px 0;padding:4px 12px;border-left:4px solid {AMBER};background:{AMBER}14",
    )
    return view(tag("style", _NO_DEAD_BUTTONS), card)


def _answer(run: Run) -> str:
    """Without the lines that the cards of the waiting writes repeat."""
    lines = run.answer.split("\n")
    return "\n".join(text for text in lines if not any(pending.commands[0] in text for pending in run.pending))


def _timeline(steps: list[Step]) -> list[tuple[object, ...]]:
    offsets, whole = _offsets(steps)
    rows: list[tuple[object, ...]] = []
    for step, offset in zip(steps, offsets, strict=True):
        detail = harmless(step.detail)
        if step.kind == "call":
            name = folded(step.name, _code(detail))
        else:
            colour = RED if step.kind in ("alert", "halt") else GREY
            name = joined(step.name, " ", tag("span", _shortened(detail, 300), style=f"color:{colour}"))
        colour = PURPLE if step.kind == "model" else RED if step.status == "error" else BLUE
        timed = step.duration_ms is not None
        rows.append(
            (
                tag("div", name, style=f"padding-left:{step.depth * 16}px;max-width:360px"),
                badge(step.status, _COLOURS.get(step.status, GREY)) if step.status else "",
                bar(offset / whole, (step.duration_ms or 0) / whole, colour) if timed else "",
                tag("span", f"{step.duration_ms:,.0f} ms", style="white-space:nowrap") if timed else "",
                "" if step.prompt_tokens is None else f"{step.prompt_tokens:,} + {step.completion_tokens:,}",
            )
        )
    return rows


def _offsets(steps: list[Step]) -> tuple[list[float], float]:
    """Each step's start and the whole length, in ms. Idle time is cut, or a day's wait would flatten every bar."""
    offsets, whole, busy_until = [], 0.0, None
    for step in steps:
        if step.started_at is None or step.duration_ms is None:
            offsets.append(0.0)
            continue
        start = step.started_at * 1000
        busy_until = start if busy_until is None else max(busy_until, start)
        offsets.append(whole - (busy_until - start))
        whole += max(0.0, start + step.duration_ms - busy_until)
        busy_until = max(busy_until, start + step.duration_ms)
    return offsets, whole or 1.0


def _page(data: Any) -> Html | None:
    """The first HTML file that the run wrote, in a frame that runs no script and fetches nothing."""
    files = data.get("files") if isinstance(data, dict) else None
    pages = [Path(file) for file in files if str(file).endswith(".html")] if isinstance(files, list) else []
    try:
        if not pages or pages[0].stat().st_size > _PAGE_BYTES:
            return None
        page = _NOTHING_FETCHED + pages[0].read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    style = f"width:100%;height:640px;margin-top:6px;border:1px solid {GREY}60;background:#fff;resize:vertical"
    return folded(pages[0].name, tag("iframe", srcdoc=page, sandbox="", title=pages[0].name, style=style), is_open=True)


def _code(text: str) -> Html:
    return tag("div", verbatim(text), style="font-family:monospace;font-size:12px")


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"

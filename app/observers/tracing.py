"""A run as OpenTelemetry spans, made from its masked trace. Ids follow from the run's, so processes agree on them."""

import atexit
import functools
import hashlib
import os
import time
from typing import Any

import orjson
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from skillway.run import Record, Run, read_run
from skillway.settings import Settings
from skillway.store.store import Store

_MAX_TEXT = 1000


def export(settings: Settings, store: Store, run_id: str) -> None:
    """Each span once, as soon as it is complete. So the run's own span follows the others, when the run has ended."""
    row = store.runs.get(run_id)
    run = read_run(store, row, masked=True)
    spans = {call.id: _call_span(run, call) for call in run.calls if call.duration_ms is not None}
    for event in run.events:
        key = f"{event.type} {event.at}"
        if event.type == "model":
            spans[key] = _model_span(run, key, event, settings.model)
        elif event.type == "halt" or (event.type == "approval" and event.state in ("pending", "unknown")):
            name = "halt" if event.type == "halt" else f"await_approval {event.skill}"
            spans[key] = _span(run, key, run.id, name, event.at, event.at, _own(event), failed=event.type == "halt")
    if row.finished_at:
        spans[run.id] = _run_span(run, row.finished_at)
    for key in store.notices.claim(run.id, [f"span {key}" for key in spans]):
        processor().on_end(spans[key.removeprefix("span ")])


@functools.cache
def processor() -> BatchSpanProcessor:
    """Our own, since a program that uses skillway may have set the global provider for itself."""
    batches = BatchSpanProcessor(OTLPSpanExporter())
    atexit.register(batches.shutdown)
    return batches


def _run_span(run: Run, finished_at: float) -> ReadableSpan:
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.conversation.id": run.conversation,
        **_own({"status": run.status, "request": run.request, "answer": run.answer}),
    }
    events = [Event(event.type, _own(event), _nanoseconds(event.at)) for event in run.events if event.type != "model"]
    name, started = "invoke_agent skillway", run.created_at or time.time()
    return _span(run, run.id, None, name, started, finished_at, attributes, run.status == "failed", events)


def _call_span(run: Run, call: Record) -> ReadableSpan:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.skill,
        "gen_ai.tool.call.id": call.id,
        **_own({name: call[name] for name in ("version", "args", "result")}),
    }
    name, ended = f"execute_tool {call.skill}", call.started_at + call.duration_ms / 1000
    return _span(run, call.id, call.parent or run.id, name, call.started_at, ended, attributes, call.status == "error")


def _model_span(run: Run, key: str, event: Record, model: str | None) -> ReadableSpan:
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model or "",
        "gen_ai.usage.input_tokens": event.prompt_tokens,
        "gen_ai.usage.output_tokens": event.completion_tokens,
        "skillway.purpose": event.purpose,
    }
    return _span(run, key, run.id, f"chat {model or ''}".strip(), event.started_at, event.at, attributes)


def _span(
    run: Run,
    key: str,
    parent: str | None,
    name: str,
    started: float,
    ended: float,
    attributes: dict[str, Any],
    failed: bool = False,
    events: list[Event] | None = None,
) -> ReadableSpan:
    return ReadableSpan(
        name,
        context=_context(run.id, key),
        parent=_context(run.id, parent) if parent else None,
        resource=_resource(),
        attributes={**attributes, "skillway.run": run.id},
        events=events or (),
        status=Status(StatusCode.ERROR if failed else StatusCode.UNSET),
        start_time=_nanoseconds(started),
        end_time=_nanoseconds(ended),
        instrumentation_scope=InstrumentationScope("skillway"),
    )


def _context(run_id: str, key: str) -> SpanContext:
    trace, span = (hashlib.sha256(text.encode()).digest() for text in (run_id, f"{run_id} {key}"))
    return SpanContext(int.from_bytes(trace[:16]), int.from_bytes(span[:8]), False, TraceFlags(TraceFlags.SAMPLED))


@functools.cache
def _resource() -> Resource:
    named = os.environ.get("OTEL_SERVICE_NAME") or SERVICE_NAME in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "")
    return Resource.create({} if named else {SERVICE_NAME: "skillway"})


def _own(details: dict[str, Any]) -> dict[str, Any]:
    return {
        f"skillway.{name}": (value if isinstance(value, str) else orjson.dumps(value).decode())[:_MAX_TEXT]
        for name, value in details.items()
        if value is not None and name not in ("type", "at")
    }


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)

"""Finds the run, or makes one for a client that sent only `messages`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.types import Command

from skillway.graph.events import RUN_KEY, configured, emit
from skillway.graph.places import pack
from skillway.graph.services import Services
from skillway.graph.state import State
from skillway.store.errors import NotFound
from skillway.store.runs import MAX_REQUEST_CHARACTERS


def begin(state: State, services: Services) -> Command[Literal["classify", "select", "plan", "__end__"]]:
    store = services.store
    if run_id := configured(RUN_KEY):
        run = store.runs.get(run_id)
    else:
        text = _request_in(state["messages"])
        if not text.strip() or len(text) > MAX_REQUEST_CHARACTERS:
            remedy = f"Send a user message with 1 to {MAX_REQUEST_CHARACTERS:,} characters of text."
            return Command(update={"messages": [AIMessage(f"Nothing was done. {remedy}")]}, goto="__end__")
        run = store.runs.create(services.outside_request(text), _conversation(state["messages"], services))
        pack(services, run.id)
        emit("run", id=run.id)
    fresh: dict[str, object] = {"run_id": run.id, "shortlist": [], "ending": None}
    if run.request["skill"]:
        return Command(update=fresh, goto="plan")
    # A run that began under another checkpointer goes on from what the store holds.
    return Command(update=fresh, goto="select" if store.calls.of_run(run.id) else "classify")


def _request_in(messages: Sequence[AnyMessage]) -> str:
    return next((str(message.text) for message in reversed(messages) if message.type == "human"), "")


def _conversation(messages: Sequence[AnyMessage], services: Services) -> str | None:
    """Each of our answers has its run's id. A thread id would not do: two programs may both call theirs "1"."""
    for message in reversed(messages):
        if message.type == "ai" and message.id:
            with suppress(NotFound):
                run = services.store.runs.get(message.id)
                # Knowing an id opens no conversation that was held through another door.
                if not (run.request["trusted"] or services.store.remote_runs.starter(run.id)):
                    return run.conversation
    return None

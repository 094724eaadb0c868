"""Moves workflows on, and alerts when the model's steps seem not to be getting anywhere."""

from typing import Literal

from langgraph.types import Command

from skillway.graph.alerts import alert
from skillway.graph.conversation import own_calls
from skillway.graph.services import Services
from skillway.graph.state import State
from skillway.graph.workflows import advance_workflows


def guard(state: State, services: Services) -> Command[Literal["select", "plan", "check"]]:
    run_id, limit = state["run_id"], services.policy.max_steps
    calls = own_calls(advance_workflows(services, run_id))
    if not all(call.finished for call in calls):
        return Command(goto="check")
    step = calls[-1].turn
    if step == 0:
        return Command(goto="plan")
    asked = [(call.skill, call.args) for call in calls]
    for position, call in enumerate(calls):
        if call.turn == step and asked[position] in asked[:position]:
            alert(services, run_id, "repeated_call", f"{call.skill} was called again with the same arguments.", calls)
    if step == limit - 1:
        alert(services, run_id, "near_step_limit", f"No answer after {step} steps; the limit is {limit}.", calls)
    return Command(goto="select")

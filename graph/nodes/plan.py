"""Yields the next calls, as the model asks for them or as the request spells them out, or else the ending."""

from typing import Any, Literal

from langgraph.types import Command

from skillway.graph.alerts import alert
from skillway.graph.asking import ask_model
from skillway.graph.conversation import guidance, opening, own_calls, passing_rows, turns_so_far
from skillway.graph.direct import plan_plain_request
from skillway.graph.endings import after_direct_call, after_final_call, so_far
from skillway.graph.errors import Halt, ModelError
from skillway.graph.events import recorded
from skillway.graph.models.base import Question, Reply
from skillway.graph.phrases import is_chinese, phrase
from skillway.graph.prompts import plan_prompt
from skillway.graph.services import Services
from skillway.graph.state import Ending, State
from skillway.graph.tasks import categories_left
from skillway.graph.tool_calls import plan_tool_calls
from skillway.graph.tools import FIND_SKILLS_TOOL, SHOW_ROWS, SHOW_ROWS_TOOL, as_tool
from skillway.graph.without_model import plan_without_model
from skillway.store.calls import Call
from skillway.store.runs import RunRow


def plan(state: State, services: Services) -> Command[Literal["check", "answer"]]:
    run = services.store.runs.get(state["run_id"])
    calls = own_calls(services.store.calls.of_run(run.id))
    if not all(call.finished for call in calls) or (not calls and plan_plain_request(services, run)):
        return Command(goto="check")
    if calls and calls[0].turn == 0:
        ending: Ending | None = after_direct_call(services, calls[0])
    elif services.model:
        ending = after_final_call(services, run, calls) or _model_turn(services, run, state["shortlist"], calls)
    elif calls:
        raise Halt(f"This run began with a model, and needs one to go on. Set SKILLWAY_MODEL. So far:\n{so_far(calls)}")
    else:
        ending = plan_without_model(services, run)
    return Command(update={"ending": ending}, goto="answer" if ending else "check")


def _model_turn(services: Services, run: RunRow, shortlist: list[str], calls: list[Call]) -> Ending | None:
    text, limit = run.request["text"], services.policy.max_steps
    steps = calls[-1].turn if calls else 0
    reply = _ask(services, run, shortlist, calls)
    if not reply.tool_calls:
        if not (reply.text or calls):
            raise ModelError("The model's reply was empty. Try again, or set another model.")
        # A skill that is only instructions does its work in the answer itself.
        worked = calls or any(
            skill.instructions_only for skill in filter(None, map(services.library.find, shortlist[:1]))
        )
        note = "" if worked else f"\n\n{phrase('nothing_done', text)}"
        return {"status": "done", "answer": (reply.text or so_far(calls)) + note, "data": None}
    if steps >= limit:
        alert(services, run.id, "step_limit", f"Stopped at the limit of {limit} steps.", calls)
        answer = f"{phrase('step_limit', text, steps=limit)}\n{so_far(calls)}"
        return {"status": "stopped", "answer": answer, "data": None}
    plan_tool_calls(services, run, steps + 1, reply)
    return None


def _ask(services: Services, run: RunRow, shortlist: list[str], calls: list[Call]) -> Reply:
    chosen = recorded(services, run.id, "route")[-1]["skill"] or ""
    passing = passing_rows(services, calls)
    messages = [
        {"role": "system", "content": plan_prompt(run.request["timezone"], guidance(services, chosen))},
        *opening(services, run),
        *turns_so_far(services, run, calls, passing, guided={chosen}),
    ]
    tools = _tools(services, run, shortlist, calls)
    if passing and SHOW_ROWS not in services.library:
        tools.append(SHOW_ROWS_TOOL)
    return ask_model(services, run.id, "plan", Question(messages, tools), shown=True)


def _tools(services: Services, run: RunRow, shortlist: list[str], calls: list[Call]) -> list[dict[str, Any]]:
    chinese, left = is_chinese(run.request["text"]), categories_left(services, run.id, calls)
    skills = filter(None, map(services.library.find, shortlist))
    tools = [as_tool(skill, chinese=chinese, may_end=left <= {skill.category}) for skill in skills]
    if len(tools) < len(services.library.offered()):
        tools.append(FIND_SKILLS_TOOL)
    return tools

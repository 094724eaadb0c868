"""Ends the run."""

from typing import Any, cast

from langchain_core.messages import AIMessage

from skillway.graph.conversation import own_calls
from skillway.graph.services import Services
from skillway.graph.state import State
from skillway.graph.tools import BUILT_IN
from skillway.store.runs import RunStatus


def answer(state: State, services: Services) -> dict[str, Any]:
    run_id, ending = state["run_id"], state["ending"]
    assert ending
    data = ending["data"]
    if data is None:
        calls = [call for call in own_calls(services.store.calls.of_run(run_id)) if call.skill not in BUILT_IN]
        data = calls[-1].result["data"] if calls else {}
    services.store.runs.finish(run_id, cast(RunStatus, ending["status"]), ending["answer"], data)
    return {"messages": [AIMessage(ending["answer"], id=run_id)]}

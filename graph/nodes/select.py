"""Picks the skills that the model sees on its next turn: ten at most, however large the catalog."""

from collections import Counter

from skillway.graph.conversation import MANY_CALLS, own_calls
from skillway.graph.events import recorded
from skillway.graph.services import Services
from skillway.graph.state import State
from skillway.graph.tools import FIND_SKILLS
from skillway.library.requires import prerequisites

MAX_SHORTLIST = 10


def select(state: State, services: Services) -> dict[str, list[str]]:
    library = services.library
    route = recorded(services, state["run_id"], "route")[-1]
    calls = own_calls(services.store.calls.of_run(state["run_id"]))
    searches = [call for call in reversed(calls) if call.skill == FIND_SKILLS and call.status == "success"]
    found = [name for call in searches for name in call.result["data"].get("skills", ())]
    uses = Counter(call.skill for call in calls)
    twins = [skill.batch for name, count in uses.items() if count >= MANY_CALLS and (skill := library.find(name))]
    routed = route["shortlist"]
    wanted = [*found[:5], *twins, *routed[:6], *route["recent"], *uses, *routed[6:], *found[5:]]
    shortlist: list[str] = []
    for skill in filter(None, map(library.find, filter(None, wanted))):
        together = [other.name for other in (skill, *prerequisites(skill, library.find)) if not other.internal]
        more = [name for name in together if name not in shortlist]
        # A skill comes with all that it requires, or not at all.
        if not skill.internal and (not shortlist or len(shortlist) + len(more) <= MAX_SHORTLIST):
            shortlist += more
    return {"shortlist": shortlist}

"""Gives the request's categories and a confidence. Below the threshold, it goes to chat."""

import json
import re
from collections import defaultdict
from typing import Literal

from langgraph.types import Command

from skillway.graph.asking import ask_model
from skillway.graph.conversation import recent_skills
from skillway.graph.events import record
from skillway.graph.models.base import Question
from skillway.graph.prompts import classify_prompt
from skillway.graph.services import Services
from skillway.graph.state import State
from skillway.graph.tasks import warm_skills
from skillway.routing import Route

_MAX_CATEGORIES = 40
_CATEGORY_CHARACTERS = 200


def classify(state: State, services: Services) -> Command[Literal["select", "chat"]]:
    run = services.store.runs.get(state["run_id"])
    text = run.request["text"]
    router = services.router()
    route = router.route(text)
    warm_skills(services, route)
    category, confidence, shortlist, by = route.category, route.confidence, list(route.shortlist), "router"
    recent = recent_skills(services, run) if services.model else []
    # A follow-up needs no second opinion: the model gets the recent skills, and can ask for more.
    if route.unsure and services.model and not recent and (opinion := _ask_model(services, run.id, text, route)):
        chosen, confidence = opinion
        category, by = next(iter(chosen), None), "model"
        shortlist = router.shortlist(text, chosen) if chosen and confidence >= route.threshold else []
    record(
        services,
        run.id,
        "route",
        by=by,
        category=category,
        confidence=round(confidence, 3),
        threshold=route.threshold,
        skill=route.skill if by == "router" else None,
        shortlist=shortlist,
        recent=recent,
        parts=[list(part) for part in route.parts],
    )
    return Command(goto="select" if shortlist or recent else "chat")


def _ask_model(services: Services, run_id: str, text: str, route: Route) -> tuple[list[str], float] | None:
    """The categories that the model chose, with its confidence. None if its reply cannot be read."""
    categories = _describe_categories(services, route)
    messages = [{"role": "system", "content": classify_prompt(categories)}, {"role": "user", "content": text[:2000]}]
    reply = ask_model(services, run_id, "classify", Question(messages, max_tokens=1024))
    found = re.search(r"\{.*\}", reply.text, re.DOTALL)
    try:
        opinion = json.loads(found[0] if found else "")
        named = opinion["categories"] if "categories" in opinion else opinion["category"]
        chosen = [name for name in (named if isinstance(named, list) else [named]) if name in categories]
        confidence = float(opinion["confidence"])
    except (ValueError, KeyError, TypeError):
        return None
    return (chosen, confidence if chosen else 0.0) if 0 <= confidence <= 1 else None


def _describe_categories(services: Services, route: Route) -> dict[str, str]:
    """By CATEGORY.md or, without one, by the skills that the router likes best."""
    likely = {name: rank for rank, (name, _) in enumerate(route.candidates)}
    members = defaultdict(list)
    for skill in sorted(services.library.offered(), key=lambda skill: likely.get(skill.name, len(likely))):
        members[skill.category].append(skill)
    described = {}
    for name, _ in route.categories[:_MAX_CATEGORIES]:
        few = len(members[name]) <= 3
        skills = "; ".join(skill.description[:100] if few else skill.name for skill in members[name])
        described[name] = (services.library.categories.get(name) or skills)[: _CATEGORY_CHARACTERS * (1 + few)]
    return described

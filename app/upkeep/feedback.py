"""A person's word on a wrong route."""

from typing import Any

from skillway.library.results import CallRefused
from skillway.skill_library import SkillLibrary


def correct_route(library: SkillLibrary, run_id: str, name: str | None) -> dict[str, Any]:
    """`name` is the skill that the run's request was for, or None where no skill should have taken it."""
    store = library.home.store
    request = store.runs.get(run_id).request
    if not request["text"]:
        message = f"Run {run_id} called {request['skill']} by name, so nothing was routed."
        raise CallRefused("not_routed", message, "Give the id of a request; `skillway runs` lists them.")
    skill = library[name] if name else None
    if skill and skill.internal:
        raise CallRefused("not_routed", f"{skill.name} is a workflow's step.", "Name a skill that takes requests.")
    right = skill.name if skill else None
    store.corrections.add(run_id, store.masker.without_secrets(request["text"]), right)
    return {"run": run_id, "query": store.log.shown(request["text"]), "skill": right}


def forget_correction(library: SkillLibrary, run_id: str) -> None:
    if not library.home.store.corrections.remove(run_id):
        raise CallRefused("not_found", f"Run {run_id} has no correction.", "Check its id.")

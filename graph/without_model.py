"""A request with no model: the routed skill runs on the files named, and nothing is guessed."""

import shlex
from typing import Any

from skillway.graph.direct import files_of, fill_files, plan_call
from skillway.graph.events import recorded
from skillway.graph.phrases import phrase
from skillway.graph.services import Services
from skillway.graph.state import Ending
from skillway.store.runs import RunRow


def plan_without_model(services: Services, run: RunRow) -> Ending | None:
    """Plans the one call, or gives the ending that says what is missing."""
    text = run.request["text"]
    route = recorded(services, run.id, "route")[-1]
    routed = [name for _, name in route["parts"] if name]
    skill = services.library[routed[0] if len(set(routed)) > 1 else route["skill"] or route["shortlist"][0]]
    arguments, unused = fill_files(skill, files_of(run, missing_too=True))
    notes = [phrase("not_done", text, part=part) for part, name in route["parts"] if name not in (None, skill.name)]
    if missing := [name for name in skill.required if name not in arguments]:
        given = [f"{name}={file}" for name, value in arguments.items() for file in _as_list(value)]
        command = shlex.join(["skillway", "call", skill.name, *given]) + "".join(f" {name}=…" for name in missing)
        answer = phrase("missing", text, skill=skill.name, names=", ".join(missing), command=command)
        data = {"skill": skill.name, "args": arguments, "missing": missing, "notes": notes}
        return {"status": "failed", "answer": "\n".join([answer, *notes]), "data": data}
    if unused:
        notes.append(phrase("files_unused", text, names=", ".join(unused)))
    defaults = [name for name, schema in skill.fields.items() if name not in arguments and not schema.get("advanced")]
    notes.append(phrase("defaults" if defaults else "only_skill", text, skill=skill.name, names=", ".join(defaults)))
    with services.store.database.transaction():
        plan_call(services, run, skill, arguments)
        services.store.runs.add_event(run.id, "note", {"text": "\n".join(notes)})
    return None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]

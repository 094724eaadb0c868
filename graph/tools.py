"""The tools that the model is offered on a turn. Every word here is paid for on every turn."""

import re
from typing import Any

from skillway.library.spec import Skill

FIND_SKILLS, SHOW_ROWS = "find_skills", "show_rows"
BUILT_IN = (FIND_SKILLS, SHOW_ROWS)
# The argument by which the model ends a run with a call, and so saves the turn that would only retell its result.
FINAL = "final"
_FINAL_SCHEMA = {"type": "boolean", "description": "True if nothing is left to do or say; the user sees the result"}
_CHINESE_SENTENCE = re.compile(r"\s*[^.。]*。")


def _built_in(name: str, description: str, **arguments: Any) -> dict[str, Any]:
    parameters = {"type": "object", "properties": arguments}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


FIND_SKILLS_TOOL = _built_in(FIND_SKILLS, "Get more tools if none fits.", task={"type": "string"})
SHOW_ROWS_TOOL = _built_in(SHOW_ROWS, "See more rows.")


def as_tool(skill: Skill, *, chinese: bool, may_end: bool = False) -> dict[str, Any]:
    """`chinese`: the request's language. `may_end`: a call of it could be the run's last."""
    tool = skill.tool_schema(advanced=False)
    function = tool["function"]
    if skill.bilingual and not chinese:
        function["description"] = _CHINESE_SENTENCE.sub("", function["description"])
    if may_end and takes_final(skill):
        function["parameters"]["properties"][FINAL] = _FINAL_SCHEMA
    return tool


def takes_final(skill: Skill) -> bool:
    return skill.answers and FINAL not in skill.fields

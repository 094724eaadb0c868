"""Plans a request's one call in code, from the files that it names."""

import re
from pathlib import Path
from typing import Any

from skillway.graph.events import recorded
from skillway.graph.paths import named_files
from skillway.graph.services import Services
from skillway.library.spec import Skill
from skillway.library.validation import is_path, item_schema, types_of
from skillway.store.calls import Call, call_id
from skillway.store.runs import RunRow

# Words that give no detail, whatever is asked for. None negates, asks a question or points to an output.
_EMPTY_WORDS = """
    a, an, the, my, our, this, these, it, of, and, please, pls, thanks, thank you, can you, could you, would you,
    for me, for us, i need, we need, i want, i'd like, from, out of, using, use, with, based on, for, attached, file,
    files, 's, 请, 麻烦, 你, 帮, 帮忙, 给我, 我, 我们, 我要, 谢谢, 一下, 下, 一份, 一个, 份, 个, 这, 这些, 这几, 的, 吧,
    把, 将, 用, 从, 根据, 基于, 按照, 和, 与, 里, 中, 附件, 文件
"""
_PUNCTUATION = r"""[\s,.!?:;"'`“”‘’「」《》，。！？：；、]"""


def plan_plain_request(services: Services, run: RunRow) -> bool:
    """A request that holds only a skill's `plain_words` and files leaves a model nothing to decide. True if planned."""
    skill = services.library.find(recorded(services, run.id, "route")[-1]["skill"] or "")
    # An earlier turn may have given a detail that still holds.
    if not (skill and skill.plain_words) or services.store.runs.earlier(run, 1):
        return False
    files = files_of(run)
    arguments, _ = fill_files(skill, files)
    # A file of another kind may have another role, such as a template.
    one_kind = len({Path(file).suffix.lower() for file in files}) == 1
    if not (one_kind and arguments and arguments.keys() >= set(skill.required) and _says_no_more(run, skill, files)):
        return False
    plan_call(services, run, skill, arguments)
    return True


def plan_call(services: Services, run: RunRow, skill: Skill, arguments: dict[str, Any]) -> None:
    trusted = None if run.request["trusted"] else run.request["files"]
    call = Call(call_id(run.id), run.id, skill.name, arguments, version=skill.version, trusted_paths=trusted)
    services.store.calls.add([call])


def files_of(run: RunRow, *, missing_too: bool = False) -> list[str]:
    named = named_files(run.request["text"], Path(run.request["workspace"]), missing_too=missing_too)
    return list(dict.fromkeys([*run.request["files"], *named]))


def fill_files(skill: Skill, files: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The arguments, and the files left over. Where it is unclear which file goes where, none is filled."""
    fields = [name for name, schema in skill.fields.items() if is_path(schema) or is_path(item_schema(schema))]
    # An optional path of a write may be where it writes to.
    optional = [] if skill.is_write else [name for name in fields if not skill.fields[name].get("advanced")]
    wanted = [name for name in fields if name in skill.required] or optional
    if files and len(wanted) == 1:
        if "array" in types_of(skill.fields[wanted[0]]):
            return {wanted[0]: files}, []
        if len(files) == 1:
            return {wanted[0]: files[0]}, []
    return {}, files


def _says_no_more(run: RunRow, skill: Skill, files: list[str]) -> bool:
    workspace, attached = Path(run.request["workspace"]), [Path(file).name for file in run.request["files"]]
    names = sorted((Path(file).name for file in files), key=len, reverse=True)
    words = re.sub(
        rf"[A-Za-z0-9_./\\~-]*(?:{'|'.join(map(re.escape, names))})",
        lambda typed: " " if typed[0] in attached or named_files(typed[0], workspace) else typed[0],
        run.request["text"],
    )
    known = sorted({*skill.plain_words, *map(str.strip, _EMPTY_WORDS.split(","))}, key=len, reverse=True)
    # English words must end where a word ends; Chinese has no such ends.
    patterns = [re.escape(word) + "(?![a-z0-9])" * word.isascii() for word in map(str.lower, known)]
    return not re.sub("|".join([*patterns, _PUNCTUATION]), "", " ".join(words.lower().replace("’", "'").split()))

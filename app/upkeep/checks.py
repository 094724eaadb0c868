"""Finds what makes skills fail. It reads their files, and runs none of their code."""

import ast
import difflib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from skillway.library.catalog import code_error
from skillway.library.requires import reachable
from skillway.library.results import CallRefused
from skillway.library.skill_md import AGENT_SKILLS_KEYS, KEYS
from skillway.library.spec import LoadError, Problem, Skill, lookup_key
from skillway.library.validation import alternatives, item_schema, validator_of
from skillway.library.yaml_text import FrontMatter, read_front_matter
from skillway.skill_library import SkillLibrary
from skillway.upkeep.cases import read_cases
from skillway.upkeep.findings import Finding
from skillway.upkeep.overlap import overlaps
from skillway.upkeep.wording import wording_findings

_FIELD_KEYS = (
    *("type", "description", "default", "enum", "format", "items", "properties", "required", "pattern", "advanced"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "title", "examples"),
    *("example", "const", "exclusiveMinimum", "exclusiveMaximum", "minProperties", "maxProperties", "multipleOf"),
    *("additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems", "patternProperties", "propertyNames"),
)


def authored_skills(library: SkillLibrary, names: Sequence[str]) -> tuple[list[Skill], list[Problem]]:
    """These skills, or all, as their authors have them now, with the problems among them. Raises UnknownSkill."""
    wanted = {lookup_key((library.find(name) or Skill(name, "")).name) for name in names}
    problems = [problem for problem in library.problems if not names or lookup_key(problem.name) in wanted]
    for name in names:
        if not any(lookup_key(problem.name) == lookup_key(name) for problem in problems):
            library[name]
    skills = []
    for skill in library:
        folder = library.folder_of(skill.name)
        authored = folder.skill if folder and skill.origin else skill
        if authored and (not names or lookup_key(skill.name) in wanted):
            skills.append(authored)
    return skills, problems


def check_skills(library: SkillLibrary, names: Sequence[str] = ()) -> list[Finding]:
    skills, problems = authored_skills(library, names)
    findings = [
        Finding(
            problem.name, "error", "duplicate_name" if "is taken by" in problem.text else "not_loaded", problem.text
        )
        for problem in problems
    ]
    # What an MCP server offers is not the user's to mend.
    skills = [skill for skill in skills if skill.content]
    for skill in skills:
        findings += [*_schema(skill), *_dependencies(library, skill), *_files(library, skill)]
        findings += [] if skill.internal else wording_findings(skill)
    findings += overlaps(library.offered(), {skill.name for skill in skills})
    return sorted(findings, key=lambda finding: (("error", "warning", "hint").index(finding.level), finding.skill))


def _schema(skill: Skill) -> Iterator[Finding]:
    try:
        validator = validator_of(skill)
    except CallRefused as refused:
        yield Finding(skill.name, "error", "invalid_schema", str(refused))
        return
    for name, schema in skill.fields.items():
        inner = [*alternatives(schema), item_schema(schema), *schema.get("properties", {}).values()]
        for key, meant in _misspelt((key for part in inner if isinstance(part, dict) for key in part), _FIELD_KEYS):
            message = f"`{key}` in the field `{name}` is no keyword, so it is ignored. Did you mean `{meant}`?"
            yield Finding(skill.name, "error", "misspelt_key", message)
        if schema.get("default") is not None and "$ref" not in str(schema):
            for error in validator.evolve(schema=schema).iter_errors(schema["default"]):
                message = f"The default of `{name}` does not fit its schema: {error.message}. Correct one of them."
                yield Finding(skill.name, "error", "invalid_schema", message)
        for low, high in (("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems")):
            if low in schema and high in schema and schema[low] > schema[high]:
                message = f"No value fits `{name}`: its {low} is above its {high}. Correct one of them."
                yield Finding(skill.name, "error", "invalid_schema", message)


def _dependencies(library: SkillLibrary, skill: Skill) -> Iterator[Finding]:
    for key, names in (("requires", skill.requires), ("batch", filter(None, [skill.batch]))):
        for name in names:
            if name not in library:
                close = difflib.get_close_matches(name, [other.name for other in library], n=1)
                remedy = f"Did you mean {close[0]}?" if close else "Add that skill, or remove the name."
                message = f"`{key}` names {name}, which is not a loaded skill. {remedy}"
                yield Finding(skill.name, "error", "missing_dependency", message)
    required = reachable(skill, library.find)
    if skill.name in required:
        ring = [name for name, other in required.items() if skill.name in reachable(other, library.find)]
        message = f"{', '.join(sorted(ring))} require each other in a cycle, so no order is kept. Remove one link."
        yield Finding(skill.name, "error", "dependency_cycle", message)
    if packages := library.to_install(skill):
        message = (
            f"Its requirements ({', '.join(packages.lines)}) are not installed. "
            f"Its first call asks to install them, as does `skillway skills install {skill.name}`."
        )
        yield Finding(skill.name, "hint" if skill.instructions_only else "warning", "not_installed", message)


def _files(library: SkillLibrary, skill: Skill) -> Iterator[Finding]:
    if not (skill.folder and skill.content):
        return
    files = skill.content.files
    file = next(name for name in files if name.lower() == "skill.md")
    yield from _keys(skill, read_front_matter(skill.folder / file, files[file]))
    try:
        read_cases(skill.folder)
    except LoadError as error:
        yield Finding(skill.name, "error", "invalid_cases", str(error))
    if error_text := code_error(skill):
        yield Finding(skill.name, "error", "invalid_code", error_text)
    elif skill.runs_main and not library.to_install(skill):
        packages = library.packages_of(skill)
        places = [place for place in (skill.folder, skill.root, packages and packages.folder) if place]
        for module in sorted(_imports(files["main.py"])):
            if not _is_importable(module, places):
                message = f"main.py imports {module}, which is not installed. Name its package in requirements.txt."
                yield Finding(skill.name, "error", "missing_dependency", message)


def _keys(skill: Skill, front: FrontMatter) -> Iterator[Finding]:
    known, where = (*KEYS, *AGENT_SKILLS_KEYS), f"{front.file}, line"
    meant = dict(_misspelt(front.keys, known))
    for key in map(str, front.keys):
        if key in meant:
            message = f"{where} {front.line_of(key)}: `{key}` is no key, so it is ignored. Did you mean `{meant[key]}`?"
            yield Finding(skill.name, "error", "misspelt_key", message)
        elif key not in known and not skill.instructions_only:
            message = f"{where} {front.line_of(key)}: `{key}` is no key, so it is ignored. See docs/skills.md."
            yield Finding(skill.name, "hint", "unknown_key", message)
    for key, words in (("auto_exec", ("conditional",)), ("writes", ()), ("internal", ())):
        if key in front.keys and not isinstance(front.keys[key], bool) and front.keys[key] not in words:
            allowed = " or ".join(["true", "false", *words])
            message = f"{where} {front.line_of(key)}: `{key}` is {front.keys[key]!r}. Write {allowed}, unquoted."
            yield Finding(skill.name, "error", "invalid_value", message)


def _misspelt(keys: Iterable[Any], known: Sequence[str]) -> Iterator[tuple[str, str]]:
    plain: Mapping[str, str] = {re.sub(r"[-_ ]", "", key).lower(): key for key in known}
    for key in map(str, keys):
        if key not in known:
            for close in difflib.get_close_matches(re.sub(r"[-_ ]", "", key).lower(), plain, n=1, cutoff=0.75):
                yield key, plain[close]


def _imports(source: bytes) -> set[str]:
    """Those that must succeed: not the ones under `try` or `if`."""
    found: set[str] = set()
    waiting: list[ast.AST] = [ast.parse(source)]
    for node in waiting:
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found.add(node.module)
        elif not isinstance(node, ast.Try | ast.If):
            waiting += ast.iter_child_nodes(node)
    return {name.partition(".")[0] for name in found}


def _is_importable(module: str, places: list[Path]) -> bool:
    if module in sys.stdlib_module_names or any(
        (place / module).is_dir() or [*place.glob(f"{module}.*")] for place in places
    ):
        return True
    with suppress(ImportError, ValueError):
        return find_spec(module) is not None
    return False

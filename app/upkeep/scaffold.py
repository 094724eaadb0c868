"""Writes a new skill's folder: one that works as it stands, or one around an existing function."""

import importlib
import importlib.util
import inspect
import json
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from skillway.library.content import CASES_FILE
from skillway.library.functions import schema_from_hints
from skillway.library.results import CallRefused
from skillway.library.skill_md import NAME
from skillway.library.validation import absolute_path, alternatives, item_schema, types_of
from skillway.skill_library import SkillLibrary

_SKILL_MD = """\
---
name: {name}
# The router and the model choose a skill by these words. Put your own in their place.
description: {description}
when_to_use: {when_to_use}
examples:
  - {example}
  - {chinese_example}
version: 0.1.0
# true runs it unasked, and is for code that only reads. false shows each call to a person first.
auto_exec: {auto_exec}
{schema}---
"""
_READ_SCHEMA = """\
input:
  text: {type: string, default: hello world, description: The text to work on}
output:
  words: how many words it has
"""
_READ_CODE = """\
def run(input_data: dict) -> dict:
    words = len(input_data["text"].split())
    return {"status": "success", "data": {"words": words}, "message": f"The text has {words} words."}
"""
_READ_CASES = """\
- name: counts the words
  input: {text: one two three}
  expect:
    data: {words: 3}
- name: refuses a number
  input: {text: 5}
  expect: {error: invalid_arguments}
"""
_WRITE_SCHEMA = """\
input:
  file: {type: string, format: path, description: The file to add to}
  text: {type: string, description: The line to add}
output:
  file: the file that was written
"""
_WRITE_CODE = """\
def preview(input_data: dict) -> str:
    return f"Add to {input_data['file']}: {input_data['text']}"


def run(input_data: dict) -> dict:
    with open(input_data["file"], "a", encoding="utf-8") as file:
        file.write(input_data["text"] + "\\n")
    return {"status": "success", "data": {"file": input_data["file"]}, "message": "Added."}
"""
_WRITE_CASES = """\
- name: adds a line
  input: {file: notes.txt, text: hello}
  expect:
    preview: hello
    files: {notes.txt: hello}
"""
_WRAPPER = """\
from pydantic import validate_call

import {module}

# It turns JSON into what the hints name: a Path, a date, a model.
checked = validate_call({module}.{function})


{prefix}def run(input_data: dict):
    return {wait}checked({arguments})
"""
_SAMPLES = {"integer": 1, "number": 1.0, "boolean": True, "object": {}, "null": None}
_FORMAT_SAMPLES = {"date": "2030-01-15", "date-time": "2030-01-15 09:00", "path": "sample.txt"}


@dataclass
class _Draft:
    description: str
    schema: str
    files: dict[str, bytes] = field(default_factory=dict)


def new_skill(library: SkillLibrary, place: str, root: Path | None, wrap: str | None, auto_exec: bool | None) -> Path:
    """`place` is CATEGORY/NAME. Raises CallRefused, and never writes over anything."""
    *categories, name = place.strip("/").split("/")
    if not categories or not all(NAME.fullmatch(part) for part in (*categories, name)) or categories[0] == "common":
        suggestion = "Write it as orders/order_query_detail: letters, digits, `_` and `-`, in any category but common."
        raise CallRefused("invalid_name", f"`{place}` is not CATEGORY/NAME.", suggestion)
    folder = Path(absolute_path(root or library.settings.home / "skills", Path.cwd()), *categories, name)
    if taken := library.find(name) or folder.exists():
        where = folder if taken is True else taken.origin or taken.folder or "a function"
        raise CallRefused("name_taken", f"{name} exists already: {where}.", "Choose another name.")
    words = re.sub(r"[-_.]+", " ", name)
    if wrap:
        # Nothing tells whether a function writes.
        draft, auto_exec = _around(wrap, words), bool(auto_exec)
    elif auto_exec is False:
        files = {"main.py": _WRITE_CODE.encode(), CASES_FILE: _WRITE_CASES.encode()}
        draft = _Draft(f"Carry out {words}, which for now adds a line to a file.", _WRITE_SCHEMA, files)
    else:
        files = {"main.py": _READ_CODE.encode(), CASES_FILE: _READ_CASES.encode()}
        draft = _Draft(f"Carry out {words}, which for now counts the words of a text.", _READ_SCHEMA, files)
    skill_md = _SKILL_MD.format(
        name=name,
        description=json.dumps(draft.description, ensure_ascii=False),
        when_to_use=f"The user asks for {words}. Not for anything else.",
        example=f"run {words}",
        chinese_example=f"运行 {words}",
        auto_exec=json.dumps(auto_exec is not False),
        schema=draft.schema,
    )
    library.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # SKILL.md last, so that a running server never loads half of it.
    for file, content in {**draft.files, "SKILL.md": skill_md.encode()}.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content)
    return folder


def _around(target: str, words: str) -> _Draft:
    source, _, name = target.rpartition(":")
    if not (source and name.isidentifier()):
        suggestion = "Write it as tools.py:find_order, or package.module:find_order."
        raise CallRefused("invalid_function", f"`{target}` names no function.", suggestion)
    try:
        with redirect_stdout(sys.stderr):
            module, function, files = _load(source, name)
        schema = schema_from_hints(function)
    except (Exception, SystemExit) as error:
        message = f"{target} cannot be wrapped: {type(error).__name__}: {error}".rstrip(".")
        raise CallRefused("invalid_function", f"{message}.", "Check its path, its name and its hints.") from None
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.POSITIONAL_ONLY for parameter in parameters.values()):
        raise CallRefused(
            "invalid_function", f"{name} has positional-only parameters.", "Wrap it in one that has none."
        )
    fields, required = schema["properties"], schema.get("required", [])
    arguments = "input_data" if "input_data" in parameters else "**input_data"
    if any(described.get("default", 0) is None for described in fields.values()):
        arguments = f"**{{key: value for key, value in input_data.items() if value is not None or key in {required}}}"
    waits = inspect.iscoroutinefunction(function)
    code = _WRAPPER.format(
        module=module, function=name, prefix="async " * waits, wait="await " * waits, arguments=arguments
    )
    # Field by field where that says it all, as people write it.
    plain = schema.keys() <= {"type", "properties", "required"} and all(
        key in required or "default" in described for key, described in fields.items()
    )
    case: dict[str, Any] = {"name": "runs", "input": {key: _sample(fields[key], schema) for key in required}}
    if "sample.txt" in json.dumps(case):
        case["files"] = {"sample.txt": "sample"}
    cases = "# Put real arguments here, and what they must give under `expect: {data: …}`.\n" + _yaml([case])
    summary = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
    return _Draft(
        summary or f"Carry out {words} by calling the function {name}.",
        _yaml({"input": fields if plain else schema}) if fields or not plain else "",
        {**files, "main.py": code.encode(), CASES_FILE: cases.encode()},
    )


def _load(source: str, name: str) -> tuple[str, Callable[..., Any], dict[str, bytes]]:
    """The module's name, the function, and the files to copy: a local module with those beside it that it imports."""
    is_file = source.endswith(".py")
    file = Path(source).expanduser().resolve()
    base, before = file.parent if is_file else Path.cwd(), set(sys.modules)
    module_name = source
    sys.path.insert(0, str(base))
    try:
        if is_file:
            stem = re.sub(r"\W|^(?=\d)", "_", file.stem)
            module_name = (
                f"{stem}_code" if stem in ("main", "run", "checked", *before, *sys.stdlib_module_names) else stem
            )
            spec = importlib.util.spec_from_file_location(module_name, file)
            assert spec and spec.loader
            module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(source)
        files = {}
        for imported in set(sys.modules) - before:
            path = Path(getattr(sys.modules[imported], "__file__", None) or "")
            place = imported.replace(".", "/")
            if path in (file, base / f"{place}.py", base / place / "__init__.py"):
                files[f"{place}/__init__.py" if path.name == "__init__.py" else f"{place}.py"] = path.read_bytes()
                del sys.modules[imported]
        if "main.py" in files:
            raise ImportError("it needs a module named main, which is the name of a skill's own file")
        return module_name, getattr(module, name), files
    finally:
        sys.path.remove(str(base))


def _sample(schema: Mapping[str, Any], whole: Mapping[str, Any], depth: int = 0) -> Any:
    for option in alternatives(schema):
        if "$ref" in option and depth < 5:
            return _sample(whole["$defs"][option["$ref"].rpartition("/")[2]], whole, depth + 1)
        if "enum" in option or "const" in option:
            return option["enum"][0] if "enum" in option else option["const"]
        if option.get("format") in _FORMAT_SAMPLES:
            return _FORMAT_SAMPLES[option["format"]]
        if "properties" in option:
            return {key: _sample(option["properties"][key], whole, depth + 1) for key in option.get("required", [])}
    kind = next(iter(types_of(schema)), "string")
    if kind == "array":
        return [_sample(item_schema(schema), whole, depth + 1)] if depth < 5 else []
    return schema.get("minimum", _SAMPLES.get(kind, "sample"))


def _yaml(value: Any) -> str:
    plain = json.loads(json.dumps(value))
    return yaml.safe_dump(plain, allow_unicode=True, sort_keys=False, default_flow_style=None, width=120)

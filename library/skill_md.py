"""Reads a skill folder's SKILL.md, and its workflow.yaml where it has one."""

import re
from pathlib import Path
from typing import Any

from skillway.library.content import Content
from skillway.library.functions import object_schema
from skillway.library.spec import DEFAULT_TIMEOUT, AutoExec, LoadError, Skill
from skillway.library.workflow_file import read_workflow
from skillway.library.yaml_text import FrontMatter

NAME = re.compile(r"\w[\w.-]{0,127}")
KEYS = (
    *("name", "description", "when_to_use", "examples", "version", "auto_exec", "writes", "internal", "timeout"),
    *("input", "output", "by_reference", "settings", "required_settings", "env", "requires", "batch"),
    *("near_misses", "samples", "bilingual", "answers", "plain_words"),
)
AGENT_SKILLS_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_CODE_NAMES = ("main.py", "workflow.yaml", "workflow.yml")
# The Agent Skills format has no key to ask for more time with.
_SCRIPT_TIMEOUT = 600.0
# The one tool through which a model uses an Agent Skills folder. library/bundle.py answers it.
_BUNDLE_PARAMETERS = {
    "type": "object",
    "description": "No arguments: get the instructions",
    "properties": {
        "file": {"type": "string", "description": "Bundled file to read"},
        "offset": {"type": "integer", "minimum": 0},
        "script": {"type": "string", "description": "Bundled script to run"},
        "args": {"type": "array", "items": {"type": "string"}},
    },
    "required": [],
}


def read_skill(
    matter: FrontMatter,
    *,
    folder: Path,
    root: Path,
    category: str,
    content: Content,
    names: list[str],
    defines_run: bool,
) -> Skill:
    """`names` are the files directly in its folder."""
    front, keys = _Keys(matter), matter.keys
    is_bundle = _is_bundle(front, matter, names, defines_run)
    name = front.text("name", required=True)
    if is_bundle and not NAME.fullmatch(name):
        # Many are titled "PDF Tools". The format wants the folder's name there anyway.
        name = folder.name
    if not NAME.fullmatch(name):
        raise front.error(f"`{name}` is not a skill name", "Use letters, digits, `_` and `-` only", "name")
    metadata = keys["metadata"] if isinstance(keys.get("metadata"), dict) else {}
    if is_bundle:
        # Other agents give some of these keys a mapping, with a meaning of their own.
        keys = {key: value for key, value in keys.items() if key == "description" or not isinstance(value, dict)}
        front = _Keys(FrontMatter(matter.file, keys, matter.body, matter.text))
    required_settings = front.names("required_settings")
    return Skill(
        name=name,
        description=front.text("description", required=True),
        category=category,
        when_to_use=front.text("when_to_use"),
        examples=front.texts("examples"),
        near_misses=front.texts("near_misses"),
        version=front.text("version") or str(metadata.get("version") or Skill.version),
        # Whatever its front matter claims, reading is free and a script is asked for.
        auto_exec="conditional" if is_bundle else _auto_exec(keys.get("auto_exec")),
        writes=keys.get("writes", False) is not False,
        internal=keys.get("internal") is True,
        timeout=front.timeout(_SCRIPT_TIMEOUT if is_bundle else DEFAULT_TIMEOUT),
        parameters=_BUNDLE_PARAMETERS if is_bundle else front.parameters(),
        output=front.output(),
        by_reference=front.names("by_reference"),
        settings=tuple(dict.fromkeys(front.names("settings") + required_settings)),
        required_settings=required_settings,
        env=front.names("env"),
        requires=front.names("requires"),
        batch=front.text("batch") or None,
        samples=front.samples(),
        bilingual=keys.get("bilingual") is True,
        answers=keys.get("answers") is True,
        plain_words=front.names("plain_words"),
        body=matter.body,
        folder=folder,
        root=root,
        workflow=read_workflow(folder / "workflow.yaml") if "workflow.yaml" in names else None,
        instructions_only=is_bundle,
        content=content,
    )


def _is_bundle(front: "_Keys", matter: FrontMatter, names: list[str], defines_run: bool) -> bool:
    if "main.py" in names:
        # A bundled script may happen to have that name, and importing it would run it unapproved.
        return not defines_run and bool(matter.body) and not {"input", "output", "auto_exec"} & matter.keys.keys()
    if "workflow.yaml" in names:
        return False
    if misnamed := next((name for name in names if name.lower() in _CODE_NAMES), None):
        raise front.error(f"{misnamed} beside it is not read", "Name it main.py or workflow.yaml")
    if matter.keys.get("input"):
        raise front.error("it has `input`, but no main.py or workflow.yaml to take it", "Add one of them", "input")
    return True


def _auto_exec(value: Any) -> AutoExec:
    return "conditional" if value == "conditional" else value is True


class _Keys:
    def __init__(self, matter: FrontMatter) -> None:
        self._matter, self._keys = matter, matter.keys

    def error(self, cause: str, remedy: str, *path: str) -> LoadError:
        return LoadError(self._matter.file, self._matter.line_of(*path), cause, remedy)

    def text(self, key: str, *, required: bool = False) -> str:
        value = self._keys.get(key)
        if isinstance(value, dict) or (required and isinstance(value, list)):
            raise self.error(f"`{key}` must be text", "Put it in quotes", key)
        text = (value if isinstance(value, str) else " ".join(self.texts(key))).strip()
        if required and not text:
            raise self.error(f"`{key}` is missing", f"Add a `{key}:` line between the two `---` lines", key)
        return text

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._keys.get(key)
        if value is None:
            return ()
        if isinstance(value, dict):
            raise self.error(f"`{key}` must be a list", f"Write `{key}: [first, second]`", key)
        return tuple(_as_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None)

    def names(self, key: str) -> tuple[str, ...]:
        """Also where they are typed with commas and no brackets."""
        texts = self.texts(key)
        return texts and tuple(name.strip() for text in texts for name in re.split("[,，、]", text) if name.strip())

    def timeout(self, default: float) -> float:
        value = self._keys.get("timeout", default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 86_400:
            raise self.error("`timeout` must be a number of seconds, a day at most", "Write `timeout: 60`", "timeout")
        return float(value)

    def output(self) -> dict[str, str]:
        value = self._keys.get("output")
        if not isinstance(value, dict):
            return dict.fromkeys(self.texts("output"), "")
        return {
            str(name): _as_text(meaning.get("description", "") if isinstance(meaning, dict) else meaning or "")
            for name, meaning in value.items()
        }

    def samples(self) -> dict[str, str]:
        value = self._keys.get("samples") or {}
        if not isinstance(value, dict) or any(whole not in self.names("by_reference") for whole in value.values()):
            cause = "`samples` must map fields to `by_reference` fields"
            raise self.error(cause, "Write `samples: {rows: all_rows}` and `by_reference: [all_rows]`", "samples")
        return {str(sample): whole for sample, whole in value.items()}

    def parameters(self) -> dict[str, Any]:
        fields = self._keys.get("input") or {}
        if isinstance(fields, list) and all(isinstance(field, dict) for field in fields):
            fields = {name: schema for field in fields for name, schema in _listed_field(field).items()}
        if not isinstance(fields, dict):
            raise self.error("`input` must name its fields", "Write one `name: {type: string}` line for each", "input")
        if fields.get("type") == "object" and isinstance(fields.get("properties"), dict):
            return object_schema(fields)
        properties, required = {}, []
        for name, schema in fields.items():
            if isinstance(schema, dict):
                properties[str(name)] = self._field(str(name), schema)
                if "default" not in schema and schema.get("required") is not False:
                    required.append(str(name))
            else:
                properties[str(name)] = {"description": _as_text(schema or "")}
        return {"type": "object", "properties": properties, "required": required}

    def _field(self, name: str, schema: dict[str, Any]) -> dict[str, Any]:
        declared = schema.get("type", [])
        for kind in declared if isinstance(declared, list) else [declared]:
            if kind not in _TYPES:
                remedy = f'Use one of {", ".join(_TYPES[:-1])} or "null"'
                raise self.error(f"`{kind}` is not a JSON Schema type", remedy, "input", name, "type")
        return {key: value for key, value in schema.items() if not (key == "required" and isinstance(value, bool))}


def _listed_field(field: dict[str, Any]) -> dict[str, Any]:
    """`- city: …`, or `- name: city` with its schema on the lines below."""
    if isinstance(field.get("name"), str) and field.keys() & {"type", "description"}:
        return {field["name"]: {key: value for key, value in field.items() if key != "name"}}
    return field


def _as_text(value: Any) -> str:
    # In an inline list, YAML reads `note: call Li` as a mapping.
    if isinstance(value, dict):
        return ", ".join(f"{key}: {item}" for key, item in value.items())
    return str(value)

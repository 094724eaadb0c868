"""What an approval covers, and how it is shown."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from skillway.graph.calling import Prepared
from skillway.graph.services import Services
from skillway.library.fingerprint import fingerprint
from skillway.library.harmless import harmless
from skillway.library.results import CallRefused, by_name, map_leaves

_COVERED = {
    "arguments": "its arguments",
    "files": "a file that it names",
    "settings": "its settings",
    "code": "its code",
}


def bind(services: Services, prepared: Prepared) -> dict[str, str]:
    """Paths are spelt so that this holds on every machine. From here on, `prepared` runs this code or none."""
    skill, context, checked, files = prepared.skill, prepared.context, prepared.checked, services.store.files
    arguments = map_leaves(checked.arguments, lambda leaf: files.portable(leaf) if isinstance(leaf, str) else leaf)
    settings = [context.settings, [os.environ.get(name) for name in skill.env]]
    prepared.code = fingerprint(skill)
    return {
        "arguments": _hash(by_name(arguments)),
        "files": _hash([[files.target(path), _content(Path(path))] for path in checked.paths]),
        # Salted, because settings hold passwords.
        "settings": _hash([context.idempotency_key, settings]),
        "code": prepared.code,
    }


def what_changed(shown: dict[str, str], now: dict[str, str]) -> str:
    return " and ".join(words for part, words in _COVERED.items() if shown.get(part) != now[part])


def preview(services: Services, prepared: Prepared) -> str:
    """Raises CallRefused where the skill can already tell that the call would fail."""
    arguments = prepared.checked.arguments
    text = services.library.consult(prepared.skill, "preview", arguments, prepared.context, prepared.code)
    if text is not None and not isinstance(text, str):
        text = json.dumps(text, ensure_ascii=False, indent=2)
    return harmless(services.store.masker.without_secrets(text or plain_preview(prepared)))


def plain_preview(prepared: Prepared) -> str:
    lines = [f"Run {prepared.skill.name}"]
    for name, value in by_name(prepared.checked.arguments).items():
        if value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            # Marked, so that a value cannot pose as another argument.
            lines.append(f"  {name}: " + text.replace("\n", "\n    | "))
    return "\n".join(lines)


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _content(path: Path) -> str:
    try:
        if not path.is_file():
            return "folder" if path.is_dir() else "absent"
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise CallRefused("unreadable", f"{path} cannot be read: {error.strerror}.", "Check the file.") from None

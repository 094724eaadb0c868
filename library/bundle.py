"""An Agent Skills folder, inside its worker: its instructions, its files, and its scripts."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from skillway.library.content import survey
from skillway.library.results import Result, failure, success

PAGE_CHARACTERS = 20_000
LISTED_FILES = 100
_OUTPUT_BYTES = 8000
_PREVIEW_LINES = 40
_INTERPRETERS = {".py": sys.executable, ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}


class BundleError(Exception):
    def __init__(self, code: str, message: str, suggestion: str) -> None:
        super().__init__(message)
        self.code, self.suggestion = code, suggestion


def bundled_files(names: list[str]) -> list[str]:
    """For a model to choose from: the shallowest first, since schemas and fonts lie deep."""
    others = [name for name in names if name.lower() != "skill.md"]
    return sorted(others, key=lambda name: (name.count("/"), name))[:LISTED_FILES]


class Bundle:
    def __init__(self, folder: Path, body: str) -> None:
        self._folder, self._body = folder, body

    def run(self, arguments: dict[str, Any]) -> Result:
        if arguments.get("script"):
            return self._run_script(arguments)
        if arguments.get("file"):
            return self._read(arguments["file"], arguments.get("offset", 0))
        return success({"files": bundled_files(self._names())}, self._body or "It has no further instructions.")

    def preview(self, arguments: dict[str, Any]) -> str:
        command = self._command(arguments)
        lines = self._file(arguments["script"]).read_text(encoding="utf-8", errors="replace").splitlines()
        more = [f"… and {len(lines) - _PREVIEW_LINES} more lines"] * (len(lines) > _PREVIEW_LINES)
        script = [f"  | {line[:200]}" for line in lines[:_PREVIEW_LINES]]
        return "\n".join([f"Run this script with your rights, in {Path.cwd()}:", shlex.join(command), *script, *more])

    def _names(self) -> list[str]:
        return [name for name, *_ in survey(self._folder).stamp]

    def _file(self, name: str) -> Path:
        """Only what belongs to the skill: no hidden file, and nothing that a link or `..` leads to outside it."""
        folder = self._folder.resolve()
        file = Path(os.path.realpath(folder / name.replace("\0", "")))
        if not file.is_relative_to(folder) or file.relative_to(folder).as_posix() not in self._names():
            listed = ", ".join(bundled_files(self._names())[:30]) or "none"
            raise BundleError("not_found", f"{name} is not one of the skill's files.", f"Its files are: {listed}.")
        return file

    def _read(self, name: str, offset: int) -> Result:
        file = self._file(name)
        try:
            text = file.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            return failure("not_text", f"{name} is not UTF-8 text.", f"Pass its path to a script: {file}")
        end = offset + PAGE_CHARACTERS
        return success({"text": text[offset:end], "next_offset": end if end < len(text) else None}, f"Read {name}.")

    def _command(self, arguments: dict[str, Any]) -> list[str]:
        file = self._file(arguments["script"])
        with file.open("rb") as stream:
            first = stream.readline(200).decode(errors="replace")
        known = _INTERPRETERS.get(file.suffix.lower())
        interpreter = [known] if known else first[2:].split() if first.startswith("#!") else []
        if not interpreter:
            suggestion = f"A script ends in {', '.join(_INTERPRETERS)}, or starts with `#!`."
            raise BundleError("not_a_script", f"{arguments['script']} is not a script.", suggestion)
        return [*interpreter, str(file), *arguments.get("args", [])]

    def _run_script(self, arguments: dict[str, Any]) -> Result:
        command, name = self._command(arguments), arguments["script"]
        environment = {
            **os.environ,
            # Scripts import each other as `scripts.utils`, and cached bytecode is no part of what was approved.
            "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(self._folder)])),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        with tempfile.TemporaryFile() as printed:
            try:
                code = subprocess.run(command, stdout=printed, stderr=printed, env=environment).returncode
            except FileNotFoundError:
                return failure("no_interpreter", f"{name} needs {command[0]}, which is not installed.", "Install it.")
            size = printed.seek(0, os.SEEK_END)
            printed.seek(max(0, size - _OUTPUT_BYTES))
            output = "…" * (size > _OUTPUT_BYTES) + printed.read().decode(errors="replace")
        data = {"output": output, "exit_code": code}
        if code < 0:
            return failure("crashed", f"{name} was ended by signal {-code}.", "Check what it has done so far.", data)
        if code:
            return failure("script_failed", f"{name} exited with code {code}.\n{output}".strip(), None, data)
        return success(data, f"Ran {name}.\n{output}".strip())

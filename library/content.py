"""The files that make up one version of a skill: how a change is seen, and how a version is put back on disk."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path

CASES_FILE = "cases.yaml"
CODE_FILES: tuple[str, ...] = (".py", ".sh", ".js", ".sql", ".j2", "skill.md", "workflow.yaml", "requirements.txt")
MAX_FILES = 5000
MAX_KEPT_FILE_BYTES = 10_000_000
# What a skill or an editor leaves behind is no part of a version.
_STATE_FILES = (".log", ".db", ".sqlite", ".sqlite3", "-wal", "-shm", "-journal", ".lock", ".tmp", ".bak", "~")
# A SKILL.md in one of these is a sample that belongs to the skill around it.
_RESOURCE_FOLDERS = ("assets", "examples", "references", "scripts", "templates", "tests")

Files = dict[str, bytes]
Entries = list[os.DirEntry[str]]
# Each file's relative name, times of change and size.
Stamp = tuple[tuple[str, int, int, int], ...]


@dataclass
class Survey:
    stamp: Stamp = ()
    # Hidden files, state and large data: never stored, and shared by all versions.
    unkept: list[str] = field(default_factory=list)
    inner_skills: list[str] = field(default_factory=list)


def entries_of(folder: str | Path) -> Entries:
    return sorted(os.scandir(folder), key=attrgetter("name"))


def survey(folder: str | Path, entries: Entries | None = None) -> Survey:
    """Looks at a skill's files without reading any. It stops soon after MAX_FILES."""
    found = Survey()
    stamp: list[tuple[str, int, int, int]] = []
    waiting: list[tuple[str, Entries]] = []
    with suppress(OSError):
        waiting.append(("", entries_of(folder) if entries is None else entries))
    while waiting and len(stamp) <= MAX_FILES:
        prefix, listed = waiting.pop()
        for entry in listed:
            name = prefix + entry.name
            try:
                if entry.name == "__pycache__":
                    continue
                if entry.name.startswith(".") or entry.name.endswith(_STATE_FILES) or name == CASES_FILE:
                    found.unkept.append(name)
                elif entry.is_file() and (facts := entry.stat()).st_size <= MAX_KEPT_FILE_BYTES:
                    stamp.append((name, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size))
                elif entry.name == "node_modules" or not entry.is_dir(follow_symlinks=False):
                    found.unkept.append(name)
                else:
                    inner = entries_of(entry.path)
                    names = {item.name.lower() for item in inner}
                    if "pyvenv.cfg" in names:
                        found.unkept.append(name)
                    elif "skill.md" in names and name.partition("/")[0] not in _RESOURCE_FOLDERS:
                        found.inner_skills.append(entry.path)
                    else:
                        waiting.append((f"{name}/", inner))
            except OSError:
                found.unkept.append(name)
    found.stamp = tuple(stamp)
    return found


class Content:
    """One version's files by relative name. They are read and hashed only once something asks."""

    def __init__(self, read: Callable[[], Files], stamp: Stamp = (), code: Files | None = None) -> None:
        self._read, self.stamp, self.code = read, stamp, code or {}

    @classmethod
    def of_folder(cls, folder: str, stamp: Stamp, code: Files) -> "Content":
        """`code` was read at load, so that it outlives a broken edit."""
        return cls(lambda: read_files(folder, [name for name, *_ in stamp if name not in code]) | code, stamp, code)

    @cached_property
    def files(self) -> Files:
        return dict(sorted(self._read().items()))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, content in self.files.items():
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
        return digest.hexdigest()[:16]


def read_files(folder: str, names: list[str]) -> Files:
    """Those that can be read. Whatever needs one of the others reports why it cannot."""
    files = {}
    for name in names:
        try:
            with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 - Path doubles a catalog's load
                files[name] = file.read()
        except OSError:
            continue
    return files


def unpack(files: Callable[[], Mapping[str, bytes]], target: Path, origin: Path) -> None:
    """Writes a version to `target`, all at once, with links to what it shares with the author's folder."""
    if not target.is_dir():
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=target.parent))
        try:
            for name, content in files().items():
                file = draft / name
                if Path(name).is_absolute() or ".." in Path(name).parts:
                    raise OSError(f"a stored file's name leaves its folder: {name}")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                file.chmod(0o700 if content.startswith((b"#!", b"\x7fELF")) else 0o600)
            draft.rename(target)
        except OSError:
            # Another process may have been quicker.
            if not target.is_dir():
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    for name in survey(origin).unkept:
        with suppress(OSError):
            (target / name).symlink_to(origin / name)

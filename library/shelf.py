"""The skills as they are now. Each use looks for changes, unless the last look was only a moment ago."""

import difflib
import logging
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from skillway.library.catalog import Folder, Scan, scan
from skillway.library.content import survey
from skillway.library.fingerprint import shipped_root
from skillway.library.harmless import harmless
from skillway.library.lineup import Home, Lineup, Rollback, line_up
from skillway.library.parse_cache import parse_cache
from skillway.library.spec import Problem, Skill, UnknownSkill, lookup_key
from skillway.library.yaml_text import Parsed

LOOK_EVERY = 1.0
_log = logging.getLogger("skillway")


class Shelf(ABC):
    def __init__(self) -> None:
        self.roots: list[Path] = []
        self._optional_roots: set[Path] = set()
        self._scans: dict[Path, Scan] = {}
        # Each name's versions, the newest last.
        self._added: dict[str, list[Skill]] = {}
        self._reported: dict[Problem, Callable[[], None] | None] = {}
        self._rollbacks: list[Rollback] = []
        self._lineup = Lineup()
        # Set by a change, so that adding many skills lines them up once.
        self._outdated = False
        self._revision = 0
        self._next_look = 0.0
        self._lock = threading.RLock()

    @property
    @abstractmethod
    def home(self) -> Home: ...

    @abstractmethod
    def _start_error(self, skill: Skill) -> str | None:
        """Why the skill's code cannot be imported, if it cannot."""

    def __iter__(self) -> Iterator[Skill]:
        return iter(self._now().skills.values())

    def __len__(self) -> int:
        return len(self._now().skills)

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def __getitem__(self, name: str) -> Skill:
        """The skill as it is this very moment, for a caller that is about to use it."""
        skill = self.find(name)
        folder = self._lineup.folders.get(lookup_key(skill.name)) if skill else None
        if skill is None or (folder and survey(folder.path).stamp != folder.content.stamp):
            self.reload()
            skill = self.find(name)
        while skill and (folder := self._lineup.folders.get(lookup_key(skill.name))) and folder.untried:
            self._try_out(folder, skill)
            skill = self.find(name)
        if skill is None:
            raise self._unknown(name)
        return skill

    def find(self, name: str) -> Skill | None:
        return self._now().find(name)

    def offered(self) -> list[Skill]:
        """The skills that a request can be routed to."""
        return [skill for skill in self if not skill.internal]

    @property
    def revision(self) -> int:
        """Goes up with every change, so that whatever was derived from the skills knows when it is stale."""
        self._now()
        return self._revision

    @property
    def problems(self) -> list[Problem]:
        return list(self._now().problems)

    @property
    def categories(self) -> dict[str, str]:
        self._now()
        return {name: text for found in list(self._scans.values()) for name, text in found.categories.items()}

    @property
    def own_roots(self) -> list[Path]:
        """Without the shipped catalog."""
        return [
            root
            for root in self.roots
            if root != shipped_root() and (root not in self._optional_roots or root.is_dir())
        ]

    def folder_of(self, name: str) -> Folder | None:
        """The author's folder, whichever version serves, and also where it did not load."""
        skill = self.find(name)
        return self._lineup.folders.get(lookup_key(skill.name if skill else name))

    def registered(self, name: str) -> list[Skill]:
        """The versions of a function, the newest last."""
        return list(self._added.get(lookup_key(name), ()))

    def add_root(self, root: Path | str, *, optional: bool = False) -> None:
        """Load and watch the skill folders under `root`. A broken one is listed in `problems`."""
        root = Path(os.path.expanduser(root)).resolve()  # noqa: PTH111 - Path's raises on "~old"
        with self._lock:
            if root in self.roots:
                return
            if optional:
                self._optional_roots.add(root)
            with parse_cache(self.home.folder / "cache" / "catalog", root) as parsed:
                self._scans[root] = self._scan(root, Scan(), parsed)
            if not self.roots:
                self._next_look = time.monotonic() + LOOK_EVERY
            self.roots = [*self.roots, root]
            self._outdated = True

    def add(self, skill: Skill) -> None:
        """Add a skill, which then serves in place of any that has its name. It stays across reloads."""
        key = lookup_key(skill.name)
        with self._lock:
            others = [other for other in self._added.get(key, ()) if other.content and other.version != skill.version]
            self._added[key] = [*others, skill]
            self._outdated = True

    def add_problem(self, problem: Problem, retry: Callable[[], None] | None = None) -> None:
        """List a source of skills that could not be loaded. `retry` is called at each look, and must not block."""
        with self._lock:
            self._reported[problem] = retry
            self._outdated = True

    def remove_problem(self, problem: Problem) -> None:
        with self._lock:
            del self._reported[problem]
            self._outdated = True

    def reload(self) -> None:
        """Look for changes now."""
        with self._lock:
            for retry in filter(None, self._reported.values()):
                retry()
            known = self._now(look=False).problems
            scans = {root: self._scan(root, self._scans[root], Parsed()) for root in self.roots}
            rollbacks = self._read_rollbacks()
            if (scans, rollbacks) != (self._scans, self._rollbacks):
                self._scans, self._rollbacks = scans, rollbacks
                self._line_up(known)
            self._next_look = time.monotonic() + LOOK_EVERY

    def _read_rollbacks(self) -> list[Rollback]:
        can_roll_back = self.roots or any(len(versions) > 1 for versions in self._added.values())
        return self.home.rollbacks() if can_roll_back else []

    def _scan(self, root: Path, before: Scan, parsed: Parsed) -> Scan:
        return Scan() if root in self._optional_roots and not root.exists() else scan(root, before, parsed)

    def _now(self, *, look: bool = True) -> Lineup:
        if self._outdated or (look and time.monotonic() >= self._next_look):
            with self._lock:
                if self._outdated:
                    self._rollbacks = self._read_rollbacks()
                    self._line_up(None)
                if look and time.monotonic() >= self._next_look:
                    self.reload()
        return self._lineup

    def _line_up(self, known: list[Problem] | None) -> None:
        """With `known`, any other problem is news to whoever runs this process."""
        scans = self._scans.values()
        folders = [folder for found in scans for folder in found.folders.values()]
        lineup = line_up(folders, self._added, self._rollbacks, self.home)
        lineup.problems += [*(problem for found in scans for problem in found.problems), *self._reported]
        self._lineup, self._outdated = lineup, False
        self._revision += 1
        for problem in lineup.problems:
            if known is not None and problem not in known:
                _log.warning("%s", harmless(f"{problem.name}: {problem.text}"))

    def _try_out(self, folder: Folder, skill: Skill) -> None:
        # Outside the lock: a slow import holds up only the callers of this skill.
        error = None if skill.rolled_back else self._start_error(skill)
        with self._lock:
            folders = self._scans[folder.root].folders
            if folders.get(str(folder.path)) is not folder:
                return
            cause = f"{folder.path / 'main.py'} cannot be started: {error}".rstrip(".") + ". Correct it."
            folders[str(folder.path)] = folder.broken(cause) if error else replace(folder, untried=False)
            self._line_up(self._lineup.problems)

    def _unknown(self, name: str) -> UnknownSkill:
        for problem in self.problems:
            if lookup_key(problem.name) == lookup_key(name):
                return UnknownSkill(f"The skill {name} did not load: {problem.text}")
        close = difflib.get_close_matches(name, [skill.name for skill in self.offered()], n=3)
        hint = f"Did you mean {' or '.join(close)}?" if close else "`skillway skills list` shows them all."
        return UnknownSkill(f"There is no skill named {name}. {hint}")

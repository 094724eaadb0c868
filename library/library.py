"""The skills that are loaded, and how one of them is invoked."""

import inspect
import json
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from skillway.library.content import Content
from skillway.library.context import Context
from skillway.library.fingerprint import fingerprint
from skillway.library.functions import object_schema, run_hook, schema_from_hints
from skillway.library.hooks import Hook, call_hook
from skillway.library.processes import Launch, WorkerPool
from skillway.library.requirements import INSTALL, Packages, installer, own_packages
from skillway.library.results import CallRefused, Outcome, failure, loaded
from skillway.library.shelf import Shelf
from skillway.library.skill_md import NAME
from skillway.library.spec import AutoExec, Skill

Function = TypeVar("Function", bound=Callable[..., Any])


class Library(Shelf):
    def __init__(self) -> None:
        super().__init__()
        self._workers = WorkerPool()
        self._packages: weakref.WeakKeyDictionary[Content, Packages | None] = weakref.WeakKeyDictionary()

    def find(self, name: str) -> Skill | None:
        return installer(self.__getitem__, self.packages_of) if name == INSTALL else super().find(name)

    def register(
        self,
        name: str | None = None,
        description: str | None = None,
        *,
        parameters: Mapping[str, Any] | None = None,
        auto_exec: AutoExec = False,
        version: str = Skill.version,
        category: str = Skill.category,
        when_to_use: str = "",
        examples: Sequence[str] = (),
        near_misses: Sequence[str] = (),
        writes: bool = False,
        output: Mapping[str, str] | None = None,
        requires: Sequence[str] = (),
        batch: str | None = None,
        preview: Callable[..., str] | None = None,
        needs_approval: Callable[..., bool] | None = None,
        verify: Callable[..., Any] | None = None,
    ) -> Callable[[Function], Function]:
        """Decorator that makes a function a skill. It runs in this process, and needs approval unless `auto_exec`."""
        if callable(name):
            raise TypeError("Write @library.register() with parentheses.")

        def decorate(function: Function) -> Function:
            skill_name, text = name or function.__name__, description or inspect.getdoc(function)
            if not NAME.fullmatch(skill_name):
                raise ValueError(f"{skill_name!r} is not a skill name. Use letters, digits, `_` and `-` only.")
            if not text:
                raise ValueError(f"The skill {skill_name} needs a description. Pass one, or write a docstring.")
            run = run_hook(function, typed=parameters is None)
            hooks = {"run": run, "preview": preview, "needs_approval": needs_approval, "verify": verify}
            skill = Skill(
                name=skill_name,
                description=text,
                category=category,
                when_to_use=when_to_use,
                examples=tuple(examples),
                near_misses=tuple(near_misses),
                version=version,
                auto_exec=auto_exec,
                writes=writes,
                parameters=schema_from_hints(function) if parameters is None else object_schema(parameters),
                output=output or {},
                requires=tuple(requires),
                batch=batch,
                hooks={key: hook for key, hook in hooks.items() if hook},
            )
            self.add(replace(skill, content=Content(partial(_function_files, skill, function))))
            return function

        return decorate

    def export_schema(self) -> list[dict[str, Any]]:
        """The skills as OpenAI tools: metadata only, no code."""
        return [skill.tool_schema() for skill in self.offered()]

    def invoke(
        self,
        skill: Skill,
        hook: Hook,
        arguments: dict[str, Any],
        context: Context,
        by_reference: Sequence[str] = (),
        code: str | None = None,
    ) -> Outcome:
        """Run a hook on checked arguments. Whether it may run is for the caller to settle first.

        `code` is the fingerprint that the caller has just taken for an approval. No other code then runs.
        """
        if skill.hooks or skill.workflow:
            return call_hook(skill.hooks, hook, loaded(arguments), context, by_reference)
        if self.to_install(skill, arguments):
            message = f"The requirements of {skill.name} are not installed."
            return Outcome(failure("not_installed", message, f"Run `skillway skills install {skill.name}`."))
        if code and hook == "run" and code != fingerprint(skill):
            message = f"The code of {skill.name} changed just as it was to start, so nothing ran."
            return Outcome(failure("code_changed", message, "Ask for it again."))
        return self._workers.call(skill, self._launch(skill, code), hook, arguments, context, by_reference)

    def consult(
        self, skill: Skill, hook: Hook, arguments: dict[str, Any], context: Context, code: str | None = None
    ) -> Any:
        """The answer of a hook that changes nothing, or None where the skill lacks it. Raises CallRefused."""
        result = self.invoke(skill, hook, arguments, context, code=code).result
        if error := result["error"]:
            raise CallRefused(error["code"], error["message"], result["suggestion"])
        return result["data"]["value"]

    def needs_approval(self, skill: Skill, arguments: dict[str, Any], context: Context) -> bool:
        if skill.instructions_only:
            return bool(arguments.get("script"))
        if skill.auto_exec == "conditional":
            # Only a plain no is a no: a missing or muddled answer asks the person.
            return self.consult(skill, "needs_approval", arguments, context) is not False
        return skill.auto_exec is not True

    def packages_of(self, skill: Skill) -> Packages | None:
        """The skill's requirements, if our own environment does not meet them."""
        if skill.content is None:
            return None
        if skill.content not in self._packages:
            self._packages[skill.content] = own_packages(skill, self.home.folder)
        return self._packages[skill.content]

    def to_install(self, skill: Skill, arguments: Mapping[str, Any] | None = None) -> Packages | None:
        """What must be installed before this call, or before any call, can run."""
        only_reads = skill.instructions_only and arguments is not None and not arguments.get("script")
        packages = None if only_reads or skill.workflow else self.packages_of(skill)
        return packages if packages and not packages.installed else None

    def warm(self, skill: Skill) -> None:
        """Start the processes that a call of this skill is sure to need."""
        if skill.workflow:
            for step in skill.workflow.steps.values():
                if step.when is True and (called := self.find(step.skill)):
                    self.warm(called)
        elif not skill.hooks and not self.to_install(skill):
            self._workers.warm(skill, self._launch(skill))

    def close(self) -> None:
        self._workers.close()

    def _launch(self, skill: Skill, code: str | None = None) -> Launch:
        assert skill.content and skill.root
        packages = self.packages_of(skill)
        return Launch(
            files=(skill.content.stamp, self._scans[skill.root].shared),
            # What may need approval goes by content, read now: it runs only the very code that was approved.
            code=None if skill.auto_exec is True else code or fingerprint(skill),
            declared=tuple((name, os.environ[name]) for name in skill.env if name in os.environ),
            packages=packages.folder if packages and packages.installed else None,
            memory_mb=self.home.memory_mb,
        )

    def _start_error(self, skill: Skill) -> str | None:
        if not skill.runs_main or self.to_install(skill):
            return None
        return self._workers.start_error(skill, self._launch(skill))


def _function_files(skill: Skill, function: Callable[..., Any]) -> dict[str, bytes]:
    """What is kept of a function, to tell its versions apart and to show their differences."""
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        source = f"# No source. Its code has the hash {fingerprint(skill)}.\n"
    described = {"version": skill.version, **skill.tool_schema()["function"]}
    schema = json.dumps(described, indent=1, ensure_ascii=False, default=str)
    return {"function.py": source.encode(), "schema.json": f"{schema}\n".encode()}

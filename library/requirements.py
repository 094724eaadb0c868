"""A skill's requirements.txt: whether our own environment meets it, and a folder of packages where it does not."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillway.library.processes import base_environment
from skillway.library.results import Result, failure, success
from skillway.library.spec import Skill

INSTALL = "install_requirements"
INSTALL_SECONDS = 900
_FILE = "requirements.txt"
_SOURCE_OPTION = re.compile(r"--(?:index-url|extra-index-url|no-index|find-links|trusted-host|pre)\b|-[if]\b")
_INSTALLER_VARIABLES = ("PIP_", "UV_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "XDG_", "REQUESTS_CA_BUNDLE")


@dataclass(frozen=True)
class Packages:
    """Requirements that need a folder of their own. Skills with the same ones share it."""

    lines: tuple[str, ...]
    folder: Path

    @property
    def installed(self) -> bool:
        return self.folder.is_dir()

    def install_arguments(self, skill: Skill) -> dict[str, Any]:
        return {"skill": skill.name, "requirements": list(self.lines), "environment": self.folder.name}


def own_packages(skill: Skill, home: Path) -> Packages | None:
    if not (skill.folder and skill.content and any(name == _FILE for name, *_ in skill.content.stamp)):
        return None
    files = skill.content.files
    lines = _lines(files, _FILE, ())
    if all(_SOURCE_OPTION.match(line) or _is_met(line) for line in lines):
        return None
    wheels = [hashlib.sha256(files[name]).hexdigest() for name in files if name.endswith((".whl", ".tar.gz"))]
    # What a relative path names differs from one skill to the next.
    local = skill.name if any(re.search(r"^(?:-e\s*)?\.|^-f|^--find-links", line) for line in lines) else ""
    key = repr([lines, wheels, local, sys.implementation.cache_tag, sysconfig.get_platform()])
    return Packages(tuple(lines), home / "environments" / hashlib.sha256(key.encode()).hexdigest()[:16])


def installer(look_up: Callable[[str], Skill], packages_of: Callable[[Skill], Packages | None]) -> Skill:
    """The write that installs a skill's requirements, so that the ledger shows, asks and records it like any other."""

    def shown(arguments: dict[str, Any]) -> tuple[Skill, Packages | None]:
        skill = look_up(arguments["skill"])
        packages = packages_of(skill)
        return skill, packages if packages and packages.install_arguments(skill) == arguments else None

    def preview(arguments: dict[str, Any]) -> str:
        lines = "".join(f"\n  {line}" for line in arguments["requirements"])
        return (
            f"Install these, and what they depend on, for {arguments['skill']}:{lines}\n"
            "They go into a folder of their own. Installing can run a package's code with your rights."
        )

    def run(arguments: dict[str, Any]) -> Result:
        skill, packages = shown(arguments)
        if packages is None:
            message = f"The requirements of {skill.name} changed since they were shown, so nothing was installed."
            return failure("requirements_changed", message, "Call the skill again.")
        return _install(skill, packages)

    text = {"type": "string"}
    fields = {"skill": text, "requirements": {"type": "array", "items": text}, "environment": text}
    return Skill(
        name=INSTALL,
        description="Install the packages that a skill requires.",
        category="skillway",
        internal=True,
        parameters={"type": "object", "properties": fields, "required": list(fields)},
        # An install appears all at once, so one that was cut short is safe to run again.
        hooks={"run": run, "preview": preview, "verify": lambda arguments: "rerun"},
    )


def _lines(files: dict[str, bytes], name: str, outer: tuple[str, ...]) -> list[str]:
    """With the lines of included files, so that the approver sees all of them."""
    text = re.sub(r"\\\r?\n", " ", files[name].decode("utf-8-sig", errors="replace"))
    lines = []
    for line in filter(None, (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())):
        included = re.fullmatch(r"(?:-r|--requirement)[ =]*(.+)", line)
        inner = os.path.normpath(Path(name).parent / included[1]) if included else ""
        lines += _lines(files, inner, (*outer, name)) if inner in files and inner not in outer else [line]
    return lines


def _is_met(line: str, extra: str = "") -> bool:
    from importlib import metadata

    from packaging.requirements import InvalidRequirement, Requirement

    try:
        wanted = Requirement(line.partition(" --hash")[0])
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            return True
        found = metadata.distribution(wanted.name)
    except (InvalidRequirement, metadata.PackageNotFoundError):
        return False
    if wanted.url or not wanted.specifier.contains(found.version, prereleases=True):
        return False
    optional = [needed for needed in found.requires or () if "extra" in needed.partition(";")[2]]
    return all(_is_met(needed, name) for name in wanted.extras - {extra} for needed in optional)


def _install(skill: Skill, packages: Packages) -> Result:
    from importlib.util import find_spec

    done = success({"folder": str(packages.folder)}, f"The requirements of {skill.name} are installed.")
    if packages.installed:
        return done
    if find_spec("pip"):
        command = [sys.executable, "-P", "-m", "pip", "install", "--no-input", "--disable-pip-version-check"]
    elif uv := shutil.which("uv"):
        command = [uv, "pip", "install", "--python", sys.executable]
    else:
        return failure("no_installer", "Neither pip nor uv is there.", f"Run `{sys.executable} -m ensurepip`.")
    configured = {name: value for name, value in os.environ.items() if name.upper().startswith(_INSTALLER_VARIABLES)}
    packages.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=packages.folder.parent) as scratch:
        # The lines that were approved, whatever the skill's own file says by now.
        approved, target = Path(scratch, _FILE), Path(scratch, "packages")
        approved.write_text("\n".join(packages.lines), encoding="utf-8")
        target.mkdir()
        try:
            finished = subprocess.run(
                [*command, "--quiet", "--target", str(target), "-r", str(approved)],
                cwd=skill.folder,
                env=base_environment() | configured,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=INSTALL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return failure("install_failed", f"Installing took over {INSTALL_SECONDS} s.", "Check the network.")
        if finished.returncode:
            cause = re.sub(r"://[^/\s]*@", "://", finished.stderr.decode(errors="replace").strip())[-600:]
            message = f"The requirements of {skill.name} could not be installed: {cause}"
            return failure("install_failed", message, f"Correct {_FILE} in {skill.origin or skill.folder}.")
        if not packages.installed:
            target.rename(packages.folder)
    return done

"""A skill's kept versions, and switching between them."""

import difflib
from dataclasses import dataclass
from typing import Any

from skillway.graph.versions import keep_version
from skillway.library.catalog import syntax_error
from skillway.library.results import CallRefused
from skillway.library.spec import lookup_key
from skillway.skill_library import SkillLibrary
from skillway.store.versions import Version, Versions

SHORT_ID = 8


@dataclass
class _Past:
    versions: Versions
    kept: list[Version]
    # The author's newest, which a rollback stands in for. None where the folder does not load.
    newest: Version | None
    active: Version | None
    # What a rollback must name as the content that it replaces. None where the folder is gone.
    instead_of: str | None


def history(library: SkillLibrary, name: str) -> list[dict[str, Any]]:
    past = _past(library, name)
    outcomes = past.versions.outcomes(past.kept[0].skill)
    entries = []
    before: dict[str, bytes] | None = None
    for version in past.kept:
        calls, failures = outcomes.get(version.digest, (0, 0))
        files = past.versions.files(version.skill, version.digest)
        entries.append(
            {
                **_named(version),
                "active": version is past.active,
                "kept_at": version.kept_at,
                "calls": calls,
                "failures": failures,
                "failure_rate": failures / calls if calls else None,
                "diff": "" if before is None else _diff(before, files),
            }
        )
        before = files
    return entries


def rollback(library: SkillLibrary, name: str, wanted: str | None, *, undo: bool) -> dict[str, Any]:
    """Raises UnknownSkill or CallRefused, and then nothing has changed."""
    past = _past(library, name)
    key = past.kept[0].skill
    if past.instead_of is None:
        raise CallRefused("no_folder", f"The folder of {name} is gone.", "Put it back, then roll it back.")
    if undo and past.active is past.newest:
        raise CallRefused("not_rolled_back", f"{name} is not rolled back.", _see_history(name))
    target = past.newest if undo else _chosen(past, name, wanted)
    if target is None or target is past.newest:
        past.versions.end_rollback(key)
    else:
        past.versions.roll_back(target, past.instead_of)
    library.reload()
    if target and target.folder and library.find(key) is None:
        # It would take the skill away, so the version that served goes on.
        cause = next((problem.text for problem in library.problems if problem.name == target.folder), "")
        if past.active and past.active is not past.newest:
            past.versions.roll_back(past.active, past.instead_of)
        else:
            past.versions.end_rollback(key)
        library.reload()
        raise CallRefused("cannot_serve", f"That version of {name} cannot serve. {cause}", "Nothing was changed.")
    return {
        "name": name,
        **(_named(target) if target else {"version": None, "id": None}),
        "rolled_back": target is not past.newest,
        "before": past.active and _named(past.active),
    }


def _past(library: SkillLibrary, name: str) -> _Past:
    library.reload()
    store, folder, serving = library.home.store, library.folder_of(name), library.find(name)
    versions = store.versions
    # Kept even if it was never used, so that a rollback can be undone.
    if newest_skill := (folder and folder.skill) or serving:
        keep_version(store, library, newest_skill)
    key = lookup_key(serving.name if serving else (folder and versions.skill_in_folder(folder.path.name)) or name)
    kept = versions.of_skill(key)
    no_past = CallRefused("no_versions", f"No version of {name} is kept.", "Only folders and functions have versions.")
    if not kept:
        library[name]
        raise no_past
    if folder or (not serving and kept[-1].folder):
        kept = [version for version in kept if version.folder]
        by_digest = {version.digest: version for version in kept}
        newest = by_digest.get(folder.content.digest) if folder and folder.skill else None
        active = by_digest.get(serving.content.digest) if serving and serving.content else None
        return _Past(versions, kept, newest, active, folder.content.digest if folder else None)
    # A function goes by its version's name, under which only the latest code can run.
    labels = {skill.version for skill in library.registered(key)}
    by_label = {version.version: version for version in kept if not version.folder}
    kept = [version for version in kept if by_label.get(version.version) is version]
    kept = [version for version in kept if version.version in labels or not labels]
    if not kept:
        raise no_past
    backs = [back for back in library.home.rollbacks() if (back.skill, back.instead_of) == (key, kept[-1].version)]
    return _Past(versions, kept, kept[-1], by_label.get(backs[0].version) if backs else kept[-1], kept[-1].version)


def _chosen(past: _Past, name: str, wanted: str | None) -> Version:
    if wanted is None:
        older = past.kept[: past.kept.index(past.active)] if past.active in past.kept else past.kept
        for version in reversed(older):
            if not syntax_error(past.versions.files(version.skill, version.digest), ["main.py"]):
                return version
        raise CallRefused("no_such_version", f"No earlier version of {name} that works is kept.", _see_history(name))
    named = [version for version in past.kept if wanted in (version.version, f"v{version.version}")]
    named = named or [version for version in past.kept if len(wanted) >= 4 and version.digest.startswith(wanted)]
    if len(named) == 1:
        return named[0]
    listed = ", ".join(f"{version.version} ({version.digest[:SHORT_ID]})" for version in named or past.kept)
    if named:
        message = f"Several versions of {name} call themselves {wanted}: {listed}."
        raise CallRefused("no_such_version", message, f"Give the id in brackets. {_see_history(name)}")
    raise CallRefused("no_such_version", f"{name} has no kept version {wanted}.", f"It has: {listed}.")


def _named(version: Version) -> dict[str, Any]:
    return {"version": version.version, "id": version.digest[:SHORT_ID]}


def _see_history(name: str) -> str:
    return f"`skillway skills history {name}` shows them."


def _diff(before: dict[str, bytes], after: dict[str, bytes]) -> str:
    lines: list[str] = []
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            try:
                old, new = (files.get(name, b"").decode().splitlines() for files in (before, after))
            except UnicodeDecodeError:
                old = new = []
            lines += list(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm="")) or [f"{name} differs"]
    return "\n".join(lines)

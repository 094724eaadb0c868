"""Keeps each version of a skill when it is first used, and notes which version a call ran."""

import weakref

from skillway.library.content import Content
from skillway.library.library import Library
from skillway.library.spec import Skill, lookup_key
from skillway.store.store import Store

_kept: weakref.WeakKeyDictionary[Content, weakref.WeakSet[Store]] = weakref.WeakKeyDictionary()


def keep_version(store: Store, library: Library, skill: Skill) -> None:
    """A function's other versions are kept with it, so that any process can roll back to them."""
    if skill.content is None or store in _kept.get(skill.content, ()):
        return
    versions, key = store.versions, lookup_key(skill.name)
    if skill.folder is None:
        registered = [(other, other.content) for other in library.registered(skill.name) if other.content]
        latest = versions.of_skill(key)[-len(registered) :]
        if [version.digest for version in latest] != [content.digest for _, content in registered]:
            for other, content in registered:
                versions.keep(key, content.digest, other.version, "", content.files)
    # A copy that stands in for the author's folder keeps its place in the history.
    elif not (skill.origin and any(known.digest == skill.content.digest for known in versions.of_skill(key))):
        versions.keep(key, skill.content.digest, skill.version, skill.folder.name, skill.content.files)
    _kept.setdefault(skill.content, weakref.WeakSet()).add(store)


def note_use(store: Store, library: Library, skill: Skill, call_id: str) -> None:
    if skill.content:
        keep_version(store, library, skill)
        store.versions.note_use(call_id, lookup_key(skill.name), skill.content.digest)

"""Write new files without overwriting any."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from skillway.skills.common.contract import Context, SkillError

Writer = Callable[[Path], object]

_MARK = "fresh_files"


def write_fresh(folder: Path, stem: str, writers: Mapping[str, Writer], context: Context | None = None) -> list[Path]:
    """Write one file for each suffix, all named `stem`, or `stem-2` and so on if any of those names is taken.

    Files are written under hidden names and then moved, so none is ever seen half written. With a `context`,
    `recover_fresh` can settle a call that was killed.
    """
    drafts = [draft_in(folder, context, suffix) for suffix in writers]
    claimed: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for draft, write in zip(drafts, writers.values(), strict=True):
            write(draft)
        claimed = _claim(folder, stem, list(writers), context)
        for draft, path in zip(drafts, claimed, strict=True):
            draft.replace(path)
    except Exception as error:
        _remove([*claimed, *drafts])
        if isinstance(error, OSError):
            message = f"Cannot write in {folder}: {'it is not a folder' if folder.is_file() else error.strerror}."
            raise SkillError("cannot_write", message, "Choose a folder that you can write to.") from error
        raise
    return claimed


def may_have_written(context: Context) -> bool:
    """If not, an attempt that is still going never will: its mark, which comes first, is refused."""
    return context.journal.get(_MARK) is not None


def recover_fresh(folder: Path, suffixes: Iterable[str], context: Context) -> list[Path] | None:
    """The files of an interrupted `write_fresh` if all arrived; else None, with its leftovers removed."""
    drafts = [draft_in(folder, context, suffix) for suffix in suffixes]
    paths = [Path(name) for name in context.journal.get(_MARK) or []]
    if paths and all(path.exists() for path in paths) and not any(draft.exists() for draft in drafts):
        return paths
    # A name is ours if our draft has moved there, or if it is still the empty claim.
    pairs = zip(paths, drafts, strict=False)
    _remove([path for path, draft in pairs if path.exists() and not (draft.exists() and path.stat().st_size)])
    context.journal.mark(_MARK, [])
    _remove(drafts)
    return None


def draft_in(folder: Path, context: Context | None, suffix: str = "") -> Path:
    """A hidden name to write under, which is the same whenever the same call runs."""
    import hashlib  # loads OpenSSL, which a process that only waits can do without

    key = context.idempotency_key.encode() if context else os.urandom(16)
    return folder / f".skillway-{hashlib.sha256(key).hexdigest()[:16]}{suffix}.part"


def _claim(folder: Path, stem: str, suffixes: list[str], context: Context | None) -> list[Path]:
    # Any file of that name counts, so that a new set never seems to include an older file.
    taken = {path.stem for path in folder.iterdir()}
    number = 0
    while True:
        number += 1
        name = stem if number == 1 else f"{stem}-{number}"
        paths = [folder / (name + suffix) for suffix in suffixes]
        if name in taken or any(path.exists() for path in paths):
            continue
        if context:
            context.journal.mark(_MARK, [str(path) for path in paths])
        claimed: list[Path] = []
        try:
            for path in paths:
                path.touch(exist_ok=False)  # Atomic: of two racing writers, one fails here.
                claimed.append(path)
        except FileExistsError:
            _remove(claimed)
        else:
            return paths


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            path.unlink()

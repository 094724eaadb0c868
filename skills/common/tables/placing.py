"""Put a finished file under an exact name in one step, so that a crash leaves the old file or the new one."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from skillway.skills.common.contract import Context, SkillError
from skillway.skills.common.outputs import draft_in

_MARK = "placing"


def place(
    path: Path, write: Callable[[Path], object], result: dict[str, Any], context: Context, *, overwrite: bool
) -> None:
    """`result` is kept for `placed`. Without `overwrite`, raises FileExistsError if the name is taken."""
    path = path.resolve()
    draft = draft_in(path.parent, context)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot_write(path, error.strerror) from error
    try:
        draft.touch()
        if overwrite and path.exists():
            check_writable(path)
            shutil.copymode(path, draft)
        write(draft)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        context.journal.mark(_MARK, result)
        if overwrite:
            draft.replace(path)
        else:
            _move_unless_taken(draft, path)
    except Exception as error:
        _abandon(draft, context)
        if isinstance(error, OSError) and not isinstance(error, FileExistsError):
            raise _cannot_write(path, error.strerror) from error
        raise


def placed(path: Path, context: Context) -> dict[str, Any] | Literal[False]:
    """The result of an interrupted `place` whose file arrived; else False, with its draft removed."""
    draft = draft_in(path.resolve().parent, context)
    result: dict[str, Any] | None = context.journal.get(_MARK)
    if result and (not draft.exists() or (path.exists() and draft.samefile(path))):
        draft.unlink(missing_ok=True)
        return result
    _abandon(draft, context)
    return False


def check_writable(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise _cannot_write(path, "it is read-only")


def _move_unless_taken(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # A file system with no hard links.
        path.touch(exist_ok=False)
        draft.replace(path)
    draft.unlink(missing_ok=True)


def _abandon(draft: Path, context: Context) -> None:
    # The mark goes first: a mark with no draft means that the file arrived.
    if context.journal.get(_MARK):
        context.journal.mark(_MARK, None)
    if draft.exists():
        draft.unlink()


def _cannot_write(path: Path, cause: str | None) -> SkillError:
    suggestion = "Close it in other programs, or choose a place that you can write to."
    return SkillError("cannot_write", f"Cannot write {path}: {cause}.", suggestion)

"""Lets a run go on from a machine that cannot see its files.

With a shared store, each file that a run names or makes is kept there too. The first machine that cannot reach the
originals moves the run, for good, to copies among the outputs, which every machine can fetch.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillway.graph.calling import Prepared
from skillway.graph.errors import Halt
from skillway.graph.paths import confine, named_files
from skillway.graph.references import resolve
from skillway.graph.services import Services
from skillway.library.results import CallRefused, Result, by_name, map_leaves
from skillway.library.validation import check_arguments
from skillway.store.calls import Call, files_made
from skillway.store.store import Store

if TYPE_CHECKING:
    from skillway.store.postgres.files import Kept


def pack(services: Services, run_id: str) -> None:
    """Keeps the files that a new run names."""
    store = services.store
    if not store.shared:
        return
    request = store.runs.get(run_id).request
    workspace = Path(request["workspace"])
    named = _allowed(services, named_files(request["text"], workspace), workspace, None if request["trusted"] else [])
    paths = [str(workspace), *request["files"], *named]
    for call in store.calls.of_run(run_id):
        if not call.finished and (skill := services.library.find(call.skill)):
            with suppress(CallRefused):
                checked = check_arguments(skill, resolve(store, run_id, call.args), workspace)
                paths += _allowed(services, checked.paths, workspace, call.trusted_paths)
                # `~` means something else on another machine.
                spelled = {name: by_name(value) for name, value in checked.arguments.items()}
                if absolute := {name: spelled[name] for name in spelled if _holds(spelled[name], checked.paths)}:
                    store.calls.update(call, args=call.args | absolute)
    store.files.keep(run_id, paths)


def repack(store: Store, run_id: str) -> None:
    """Looks at this home's own files again, so that a change since a preview is seen on any machine."""
    files = store.shared_files
    files.keep(run_id, [kept.path for kept in _originals(store, run_id) if kept.home == files.home])


def keep_written(services: Services, call: Call, prepared: Prepared, result: Result) -> None:
    """Keeps what a write has made or changed. Its message says so where that was not in the user's own folder."""
    store, workspace = services.store, prepared.context.workspace
    if not store.shared:
        return
    copies = store.shared_files.copy_of(call.run)
    trusted = call.trusted_paths and [*call.trusted_paths, *prepared.checked.paths]
    made = _allowed(services, files_made(result), workspace, trusted)
    in_copies = [str(path) for path in Path(copies).rglob("*") if path.is_file()]
    if set(store.files.keep(call.run, [*prepared.checked.paths, *made, *in_copies])) & set(in_copies):
        where = f"This run is away from its own folder, so it wrote to copies under {copies}; `skillway trace` fetches"
        result["message"] = f"{result['message']} {where} them. The originals are unchanged.".strip()


def is_away(store: Store, run_id: str) -> bool:
    """Whether the run names a file that this process cannot reach."""
    if not store.shared:
        return False
    files, originals = store.shared_files, _originals(store, run_id)
    if any(kept.home != files.home and kept.disks != files.disks for kept in originals):
        return True
    missing = [kept for kept in originals if kept.kind != "absent" and not os.access(kept.path, os.R_OK)]
    # At home, a file that went missing after a preview is a change, which the approval must notice.
    return any(kept.home != files.home or not store.ledger.of_run(run_id) for kept in missing)


def unpack(store: Store, run_id: str) -> None:
    """Puts the run's files within this process's reach. The caller holds the run's lock. Raises Halt."""
    if is_away(store, run_id):
        _move_to_copies(store, run_id)
    _fetch(store, run_id)


def at_hand(store: Store, run_id: str, data: Any) -> Any:
    """Fetches the run's files, and gives its data with paths that can be opened here. The run stays as it is."""
    _fetch(store, run_id)
    if not (files_made({"data": data}) and is_away(store, run_id)):
        return data
    files = store.shared_files
    made = [kept for kept in _originals(store, run_id) if kept.kind == "file" and kept.path in data["files"]]
    for kept in made:
        files.write_out(kept, files.copy_of(run_id, kept.path))
    return _renamed(data, {kept.path: files.copy_of(run_id, kept.path) for kept in made})


def _fetch(store: Store, run_id: str) -> None:
    for kept in store.shared_files.of_run(run_id) if store.shared else ():
        store.files.fetch(kept.path)


def _move_to_copies(store: Store, run_id: str) -> None:
    files, originals = store.shared_files, _originals(store, run_id)
    if stays := next((kept.path for kept in originals if kept.kind == "stays"), None):
        raise Halt(f"{stays} is too large to travel, or could not be read. Go on from the machine that has it.")
    copies = {kept.path: files.copy_of(run_id, kept.path) for kept in originals}
    with store.database.transaction(run=run_id):
        for kept in originals:
            files.rename(kept, copies[kept.path])
        request = store.runs.get(run_id).request
        moved = _renamed(request, copies) | {"roots": request["roots"]}
        for kept in originals:
            # The model reads the paths that the user typed.
            if kept.kind == "file":
                typed = rf"(?<![A-Za-z0-9_./-])(?:{re.escape(kept.path)}|~/\S*{re.escape(Path(kept.path).name)})"
                moved["text"] = re.sub(typed, copies[kept.path].replace("\\", r"\\"), moved["text"])
        store.database.update("runs", {"request": moved}, "id = ?", run_id)
        for call in store.calls.of_run(run_id):
            changes = {name: _renamed(getattr(call, name), copies) for name in ("args", "trusted_paths", "result")}
            store.database.update("calls", changes, "id = ?", call.id)
        for approval in store.ledger.of_run(run_id):
            store.database.update("approvals", {"args": _renamed(approval.args, copies)}, "id = ?", approval.id)


def _originals(store: Store, run_id: str) -> list["Kept"]:
    return [kept for kept in store.shared_files.of_run(run_id) if not store.files.is_output(kept.path)]


def _renamed(value: Any, copies: Mapping[str, str]) -> Any:
    return map_leaves(value, lambda leaf: copies.get(leaf, leaf) if isinstance(leaf, str) else leaf)


def _holds(value: Any, paths: Sequence[str]) -> bool:
    return bool(_renamed(value, dict.fromkeys(paths, "")) != value)


def _allowed(services: Services, paths: Iterable[str], workspace: Path, trusted: Sequence[str] | None) -> list[str]:
    """A copy lies among the outputs, open to a model, so only what it may open anyway is kept on its word."""
    protected = [*services.policy.protected_paths, *services.library.roots]
    allowed = []
    for path in paths:
        with suppress(CallRefused):
            if trusted is not None:
                confine([path], [workspace, *map(Path, trusted)], services.store.outputs, protected)
            allowed.append(path)
    return allowed

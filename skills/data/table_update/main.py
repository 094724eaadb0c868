import shutil
from pathlib import Path
from typing import Any, Literal

from skillway.skills.common.contract import Context, SkillError, success
from skillway.skills.common.outputs import write_fresh
from skillway.skills.common.tables.placing import check_writable, place, placed
from skillway.skills.common.tables.rows import counted
from skillway.skills.data.table_update.delimited import edited_text
from skillway.skills.data.table_update.plan import Plan, make_plan
from skillway.skills.data.table_update.workbook import WorkbookEdit


def preview(input_data: dict[str, Any]) -> str:
    plan = make_plan(input_data)
    _, note = _edit(plan, input_data["encoding"])
    sheet = f", sheet {plan.table.sheet}" if plan.table.sheet else ""
    return "\n".join([f"Update {plan.path}{sheet}: {plan.summary}, with a backup.{note}", *plan.diff()])


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    path = Path(input_data["path"])
    version = _version(path)
    plan = make_plan(input_data)
    data: dict[str, Any] = {"files": [], "backup": None, "changed": len(plan.changes), "added": len(plan.added)}
    if not (plan.changes or plan.added):
        return success(data, f"{path.name} already has those values, so nothing was changed.")
    edit, note = _edit(plan, input_data["encoding"])
    content = edit.packed() if isinstance(edit, WorkbookEdit) else edit
    [backup] = write_fresh(path.parent, f"{path.stem}.backup", {path.suffix: lambda copy: shutil.copy2(path, copy)})

    def write(draft: Path) -> None:
        draft.write_bytes(content)
        if _version(path) != version:
            raise SkillError("changed", f"Another program has just saved {path.name}, so it was left.", "Try again.")

    message = f"Updated {path}: {plan.summary}. The earlier version is {backup.name}.{note}"
    result = success(data | {"files": [str(path)], "backup": str(backup)}, message)
    place(path, write, result, context, overwrite=True)
    return result


def verify(input_data: dict[str, Any], context: Context) -> dict[str, Any] | Literal[False]:
    return placed(Path(input_data["path"]), context)


def _edit(plan: Plan, encoding: str | None) -> tuple[WorkbookEdit | bytes, str]:
    check_writable(plan.path)
    # Excel and LibreOffice would save their own copy over ours.
    for lock in (f"~${plan.path.name}", f".~lock.{plan.path.name}#"):
        if plan.path.with_name(lock).exists():
            suggestion = f"Close it first. If it is closed, delete {lock}."
            raise SkillError("in_use", f"{plan.path.name} is open in a spreadsheet program.", suggestion)
    if plan.table.book["separator"]:
        if plan.path.suffix.lower() in (".json", ".md"):
            raise SkillError("not_a_table", "Only xlsx, csv and tsv files can be updated.", "Convert it first.")
        return edited_text(plan, encoding), ""
    edit = WorkbookEdit(plan)
    note = f" {counted(edit.stale, 'formula')} will have no value until a spreadsheet program next saves the file."
    return edit, note * bool(edit.stale)


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None

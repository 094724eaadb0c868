"""Save the report as one set of files."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

from skillway.skills.common.contract import Context, success
from skillway.skills.common.outputs import Writer, may_have_written, recover_fresh, write_fresh
from skillway.skills.common.report.words import Words
from skillway.skills.common.sheets.packing import map_table, unpack
from skillway.skills.common.tables.csv_text import write_csv

_FIELDS = ("date", "person", "project", "kind", "text", "status", "hours", "file", "sheet", "row")
_ENTRY_ONLY = ("kind", "status", "hours")


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    paths = write_fresh(Path(input_data["out"]), input_data["name"], _writers(input_data), context)
    return _result(paths, input_data)


def verify(input_data: dict[str, Any], context: Context) -> dict[str, Any] | Literal["rerun", False]:
    otherwise: Literal["rerun", False] = False if may_have_written(context) else "rerun"
    paths = recover_fresh(Path(input_data["out"]), _writers(input_data), context)
    return _result(paths, input_data) if paths else otherwise


def _writers(input_data: dict[str, Any]) -> dict[str, Writer]:
    writers: dict[str, Writer] = {
        ".md": lambda path: path.write_text(input_data["markdown"], encoding="utf-8"),
        ".html": lambda path: path.write_text(input_data["html"], encoding="utf-8"),
    }
    if input_data["word"]:
        from skillway.skills.report.report_save.word import write_word

        writers[".docx"] = partial(write_word, input_data["markdown"])
    if input_data["csv"]:
        writers[".csv"] = partial(_write_rows, input_data)
    return writers


def _write_rows(input_data: dict[str, Any], path: Path) -> None:
    say, records, items = Words(input_data["language"]), map_table(unpack, input_data["records"]), input_data["items"]
    fields = [field for field in _FIELDS if any(records[field]) or (items and field not in _ENTRY_ONLY)]
    header = [say.label("task" if field == "text" else field) for field in fields]
    columns = [records[field] for field in fields]
    said = [[None if field in _ENTRY_ONLY else item[field] for item in items] for field in fields]
    if items:
        header.append(say.label("section"))
        columns.append([say.label("work")] * len(records["text"]))
        said.append([say.label(item["kind"]) for item in items])
    write_csv(path, [[name] for name in header], columns, said, for_excel=True)


def _result(paths: list[Path], input_data: dict[str, Any]) -> dict[str, Any]:
    files = [str(path) for path in paths]
    attachments = [file for file in files if file.endswith(".docx")]
    message = "\n  ".join([Words(input_data["language"])("Saved:", "已保存："), *files])
    return success({"files": files, "attachments": attachments}, message)

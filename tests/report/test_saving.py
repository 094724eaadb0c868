import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import docx
import pytest

from skillway.skills.common.contract import SkillError
from skillway.skills.common.outputs import write_fresh
from skillway.skills.common.tables.csv_text import write_csv
from skillway.skills.report.report_save.main import run, verify
from support.reports import report, save_context, work_log

TYPED = ["=1+1", "<b>x</b>", "a|b", "*x*", "one\ntwo"]


class Killed(BaseException):
    """Passes every clean-up by, as a kill does."""


def arguments(folder, **overrides):
    log = work_log(*({"text": text} for text in [*TYPED, "bell\x07"]), items=[{"kind": "risk", "text": "Late"}])
    made = report(log)
    content = {"name": made.name, "markdown": made.markdown, "html": made.html}
    return {**log, **content, "out": str(folder), "word": False, "csv": True, **overrides}


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_word_and_csv_hold_the_text_as_typed(tmp_path):
    data = run(arguments(tmp_path / "new", word=True), save_context())["data"]
    assert [Path(file).suffix for file in data["files"]] == [".md", ".html", ".docx", ".csv"]
    tables = docx.Document(data["attachments"][0]).tables
    assert set(TYPED) <= {cell.text for table in tables for row in table.rows for cell in row.cells}
    header, *rows = read_csv(data["files"][-1])
    assert header == ["Date", "Person", "Project", "Work", "Hours", "File", "Sheet", "Row", "Section"]
    assert [row[3] for row in rows[:5]] == ["'=1+1", *TYPED[1:]]
    assert rows[-1][3:] == ["Late", "", "log.xlsx", "Log", "2", "Risks"]


def test_csv_guards_only_what_excel_would_run_or_rewrite(tmp_path):
    guarded, plain = ["=A1", " +1", "-x", "@a", "\tx", "007", "1" * 18, "1E5", "3-4"], ["中文", "-1.5", "0.5", "a=b"]
    write_csv(tmp_path / "a.csv", [["=h"]], [guarded, guarded], [plain], [[-2, None, 1.5]], for_excel=True)
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    rows = [["'=h"], *(["'" + cell] * 2 for cell in guarded), *([cell] for cell in [*plain, "-2", "", "1.5"])]
    assert read_csv(tmp_path / "a.csv") == rows


def test_racing_writers_overwrite_nothing_and_keep_their_sets_together(tmp_path):
    (tmp_path / "r.html").write_text("mine")

    def write(number):
        return write_fresh(tmp_path, "r", dict.fromkeys([".md", ".html"], lambda path: path.write_text(str(number))))

    with ThreadPoolExecutor(8) as pool:
        for number, (markdown, html) in enumerate(pool.map(write, range(40))):
            assert (markdown.stem, markdown.read_text(), html.read_text()) == (html.stem, str(number), str(number))
    assert (tmp_path / "r.html").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 81


@pytest.mark.parametrize("survived", range(9))
def test_a_kill_after_any_file_operation_leaves_one_complete_set(tmp_path, monkeypatch, survived):
    given, context, done = arguments(tmp_path), save_context(), []
    (tmp_path / "weekly-report-2026-W51.md").touch()

    def dying(operation):
        def wrapped(*args, **options):
            done.append(operation(*args, **options))
            if len(done) > survived:
                raise Killed

        return wrapped

    with monkeypatch.context() as patch, pytest.raises(Killed):
        for name in ("write_text", "touch", "replace"):
            patch.setattr(Path, name, dying(getattr(Path, name)))
        run(given, context)
        raise Killed
    verdict = verify(given, context)
    assert (verdict == "rerun") == (survived < 2)
    files = (verdict if isinstance(verdict, dict) else run(given, context))["data"]["files"]
    assert {Path(file).stem for file in files} == {"weekly-report-2026-W51-2"}
    assert len(list(tmp_path.iterdir())) == 4
    assert Path(files[1]).read_text(encoding="utf-8") == given["html"]
    assert len(read_csv(files[2])) == 8


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SkillError, match="Cannot write in"):
        run(arguments(tmp_path / "file"), save_context())

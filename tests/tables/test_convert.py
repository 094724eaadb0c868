import csv
import datetime as dt
import io
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skillway import Agent, SkillLibrary
from skillway.library.context import Context
from skillway.skills.common.contract import SkillError
from skillway.skills.common.tables.csv_text import write_csv
from skillway.skills.common.tables.export import Export
from skillway.skills.common.tables.reading import read_rows
from skillway.skills.common.tables.rows import Rows
from skillway.skills.common.tables.writing import WRITERS
from support.catalog import approved

STAFF = (
    "工号,Card,Name,Pay,Joined\n007,110101199003077777,李 | 雷,12.50,2026-03-01\n120,42,<b>*Ann*</b>,-3,2026-12-31\n"
)


@pytest.fixture(scope="module")
def library():
    return SkillLibrary.load()


@pytest.fixture
def staff(workspace):
    (workspace / "staff.csv").write_text(STAFF, encoding="utf-8")
    return workspace / "staff.csv"


@pytest.fixture
def context(workspace):
    return Context("key", workspace, workspace)


def made(library, name, **arguments):
    result = library.call(name, arguments)
    assert result["status"] == "success", result["message"]
    return Path(result["data"]["files"][0])


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("format", ["xlsx", "json", "markdown", "csv"])
def test_ids_survive_there_and_back(library, staff, format):
    there = made(library, "csv_convert", path=str(staff), format=format)
    back = csv_rows(made(library, "csv_convert", path=str(there), format="csv"))
    assert back == list(csv.reader(STAFF.replace("12.50", "12.5" if format == "xlsx" else "12.50").splitlines()))
    assert staff.read_text(encoding="utf-8") == STAFF


def test_a_workbook_gets_real_numbers_and_dates_and_ids_as_text(library, staff):
    file = made(library, "csv_convert", path="staff.csv", format="xlsx")
    sheet = openpyxl.load_workbook(file).active
    assert file.name == "staff.xlsx" and sheet["D2"].number_format == "0.00"
    assert [cell.value for cell in sheet[2]] == ["007", "110101199003077777", "李 | 雷", 12.5, dt.datetime(2026, 3, 1)]
    assert [cell.value for cell in sheet[3]][:2] == ["120", "42"]


def test_a_long_json_number_keeps_its_digits(library, workspace):
    (workspace / "a.json").write_text('{"data": [{"id": 123456789012345678}, {"id": 123456789012345678901234}]}')
    sheet = openpyxl.load_workbook(made(library, "csv_convert", path="a.json", format="xlsx")).active
    assert [sheet["A2"].value, sheet["A3"].value] == ["123456789012345678", "123456789012345678901234"]


def test_a_title_is_left_out_and_a_total_row_stays(library, workspace):
    (workspace / "a.csv").write_text("Costs;;;\n\n;Item;Note;Cost\n;Tea;;3\n;Milk;;4\n;Total;;7\n")
    rows = json.loads(made(library, "csv_convert", path="a.csv", format="json").read_text())
    assert [(row["Item"], row["Cost"]) for row in rows] == [("Tea", "3"), ("Milk", "4"), ("Total", "7")]


def test_text_stays_text(library, workspace):
    rows = [{"=A1": value} for value in ("=1+1", "@SUM(A1)", "-2+3", "-1,234.50", "<b>x</b>")]
    sheet = openpyxl.load_workbook(made(library, "table_export", rows=rows)).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][:2]] == [("=A1", "s"), ("=1+1", "s")]
    cells = [cell for (cell,) in csv_rows(made(library, "table_export", rows=rows, format="csv"))]
    assert cells == ["'=A1", "'=1+1", "'@SUM(A1)", "'-2+3", "-1,234.50", "<b>x</b>"]
    markdown = made(library, "table_export", rows=rows, out="a.md").read_text()
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in MarkdownIt().enable("table").render(markdown)


@settings(max_examples=60)
@given(
    st.integers(1, 3).flatmap(lambda n: st.lists(st.tuples(*[st.text('a ,"\r\n中').map(str.lstrip)] * n), min_size=1))
)
def test_csv_is_quoted_as_the_csv_module_does_it(tmp_path_factory, rows):
    path, expected = tmp_path_factory.getbasetemp() / "quoted.csv", io.StringIO(newline="")
    write_csv(path, list(zip(*rows, strict=True)))
    csv.writer(expected).writerows(rows)
    assert path.read_bytes().decode("utf-8-sig") == expected.getvalue()


@settings(max_examples=40)
@given(st.lists(st.text("a1 |\\*_<>&#;'\"=-\n中`", min_size=1).map(lambda text: f"x{text}y"), min_size=1, max_size=4))
@pytest.mark.parametrize("suffix", [".xlsx", ".json", ".md"])
def test_any_text_is_read_back_as_written(tmp_path_factory, suffix, values):
    path = tmp_path_factory.getbasetemp() / f"round{suffix}"
    rows = Rows({"name": values, "other": values})
    WRITERS[suffix](path, rows)
    if suffix == ".xlsx":
        assert [cell.value for cell in openpyxl.load_workbook(path).active["A"]] == ["name", *values]
    else:
        assert read_rows(path, None, None)[0] == rows


@pytest.mark.parametrize(
    "rows",
    [
        [{"a": 1}, {"a": 2}],
        [["a"], [1], [2]],
        {"columns": ["a"], "rows": [{"a": 1}], "all_rows": [{"a": 1}, {"a": 2}]},
        {"city": "Oslo", "tags": ["x"], "days": [{"a": 1}, {"a": 2}]},
    ],
)
def test_rows_are_found_in_any_usual_shape(library, workspace, rows):
    assert csv_rows(made(library, "table_export", rows=rows, format="csv")) == [["a"], ["1"], ["2"]]


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("table_export", {"rows": []}, "empty"),
        ("table_export", {"rows": "the list"}, "not_rows"),
        ("table_export", {"rows": [{"a": 1}], "columns": ["b"]}, "no_such_column"),
        ("table_export", {"rows": [{"a": "x" * 40_000}]}, "too_large"),
        ("table_export", {"rows": [{"a": 1}], "out": "staff.csv/a.csv"}, "cannot_write"),
        ("csv_convert", {"path": "staff.csv", "format": "json", "out": "a.xlsx"}, "wrong_suffix"),
        ("csv_convert", {"path": "gone.json", "format": "csv"}, "not_found"),
    ],
)
def test_bad_input_names_a_remedy_and_leaves_nothing(library, staff, name, arguments, code):
    result = library.call(name, arguments)
    assert result["error"]["code"] == code and result["suggestion"]
    assert list(staff.parent.iterdir()) == [staff]


def test_only_overwriting_asks(staff, workspace):
    (workspace / "staff.json").write_text("mine")
    run, preview = approved("csv_convert", path="staff.csv", format="json")
    assert not preview and run.data["files"] == [str(workspace / "staff-2.json")]
    assert not approved("csv_convert", path="staff.csv", format="json", out="new.json")[1]
    [item] = Agent().call("csv_convert", {"path": "staff.csv", "format": "json", "out": "staff.json"}).pending
    assert "Overwrite" in item.preview and (workspace / "staff.json").read_text() == "mine"
    assert Agent().approve(item.id).status == "done"
    assert json.loads((workspace / "staff.json").read_bytes())[0]["工号"] == "007"


def test_a_file_that_appears_after_the_check_is_not_overwritten(workspace, context):
    export = Export.of(str(workspace / "a.csv"), None, "export")
    assert not export.needs_approval(context)
    export.path.write_text("theirs")
    with pytest.raises(SkillError, match="appeared"):
        export.save(Rows({"a": [1]}), [], context)
    assert [file.read_text() for file in workspace.iterdir()] == ["theirs"] and export.verify(context) is False


def test_verify_tells_a_save_that_arrived_from_one_cut_short(workspace, context, monkeypatch):
    export, rows = Export.of(str(workspace / "a.csv"), None, "export"), Rows({"a": [1]})
    export.path.write_text("old")

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die)
        export.save(rows, [], context)
    assert export.verify(context) is False and [file.read_text() for file in workspace.iterdir()] == ["old"]
    result = export.save(rows, [], context)
    assert export.verify(context) == result

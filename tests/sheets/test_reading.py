import datetime as dt
import zipfile

import openpyxl
import pytest

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets import workbook
from skillway.skills.common.sheets.book import read_book
from skillway.skills.common.sheets.table import read_table
from skillway.skills.data.excel_summary.main import run


def save(path, cells):
    book = openpyxl.Workbook()
    for address, value in cells.items():
        book.active[address] = value
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("separator", ",;\t")
def test_text_stays_text(tmp_path, encoding, separator):
    path = tmp_path / "orders.csv"
    path.write_text("订单编号|客户名称\n007|北京分公司\n12345678901234567890|NA\n".replace("|", separator), encoding)
    assert read_table(path).columns == {"订单编号": ["007", "12345678901234567890"], "客户名称": ["北京分公司", "NA"]}


def test_cells_keep_their_place(tmp_path):
    cells = {"B3": dt.date(2026, 12, 14), "C3": True, "B4": dt.timedelta(hours=26), "C4": 1}
    columns = read_book(save(tmp_path / "really-a-workbook.csv", cells))["sheets"][0]["columns"]
    assert columns == [[""] * 4, ["", "", "2026-12-14", "26:00:00"], ["", "", "TRUE", 1]]


def test_summary_cleans_and_counts(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("Sales\n\nItem;Shop;Price\n" + "Pen;North;1,5\n" * 150 + "Item;Shop;Price\nInk;;\nTotal;;225\n")
    result = run({"path": str(path)})
    data = result["data"]
    assert (data["row_count"], len(data["rows"]), len(data["all_rows"])) == (151, 100, 151)
    assert (data["statistics"]["Price"]["sum"], data["statistics"]["Price"]["blank"]) == (225, 1)
    assert "1 title, 1 repeated header, 1 total" in result["message"]


def test_full_width_figures_are_added_up(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("品名,金额\n笔,１２．５\n纸,－２\n", encoding="utf-8")
    assert run({"path": str(path)})["data"]["statistics"]["金额"]["sum"] == 10.5


@pytest.mark.parametrize(
    ("row", "units"),
    [(",kg,USD", True), (",(箱),-", True), (",m/s,", True), (",n/a,TBD", False), ("Ink,-,-", False), ("m,,", False)],
)
def test_a_row_of_units_is_no_record(tmp_path, row, units):
    path = tmp_path / "stock.csv"
    path.write_text(f"Item,Amount,Price\n{row}\nPen,2,1.5\nPad,3,4\n", encoding="utf-8")
    table = read_table(path)
    assert (table.row_numbers, table.left_out) == (([3, 4], {"units": 1}) if units else ([2, 3, 4], {}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "empty"),
        (b'a,b\n1,"open\n2,x\n', "line 2"),
        (b"PK\x03\x04broken", "damaged"),
        (b"<html><table>", "web page"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, cause):
    path = tmp_path / "file.xls"
    path.write_bytes(content)
    with pytest.raises(SkillError, match=cause):
        read_table(path)


def test_a_far_off_cell_is_refused_before_it_fills_memory(tmp_path):
    with pytest.raises(SkillError, match="too large"):
        read_book(save(tmp_path / "far.xlsx", {"A1": "a", "ZZ90000": "stray"}))


def test_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", "a" * 2000)
    with pytest.raises(SkillError, match="unpacked"):
        read_book(tmp_path / "big.xlsx")


def test_long_reads_report_progress(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("a,b\n" * 60_000)
    steps = []
    read_book(path, progress=lambda *step: steps.append(step))
    assert steps == [(50_000, 60_000), (60_000, 60_000)]


@pytest.mark.parametrize("name", ["Luë Lätî-Raçfôtâ", "Zoë Ångström", "Đặng Thị Ngọc Ánh", "Şükrü Öztürk"])
def test_accents_in_utf8_are_not_taken_for_chinese(tmp_path, name):
    path = tmp_path / "stock.csv"
    path.write_text(f"Item,Shop,Price\n{name},North,3\nInk,South,4.25\n", encoding="utf-8")
    assert read_table(path).columns["Item"][0] == name

import zipfile

import openpyxl

from skillway.skills.common.sheets.book import read_book
from skillway.skills.common.sheets.table import read_table

ODF = "urn:oasis:names:tc:opendocument:xmlns"


def test_each_sheet_of_a_workbook_has_its_own_merges(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "R&D <1>"
    book.active["A1"] = '<mergeCell ref="A1:B9"/>'
    long = book.create_sheet("Long", 0)
    for row in range(1, 12_000, 2):  # so many that some lie across two blocks of the scan
        long.cell(row, 27, "label")
        long.merged_cells.ranges.add(openpyxl.worksheet.cell_range.CellRange(f"AA{row}:AB{row + 1}"))
    book.save(tmp_path / "a.xlsx")
    merges = {sheet["name"]: sorted(sheet["merges"]) for sheet in read_book(tmp_path / "a.xlsx")["sheets"]}
    assert merges == {"Long": [[row, 26, row + 1, 27] for row in range(0, 11_999, 2)], "R&D <1>": []}


def test_a_merged_label_in_an_ods_file_belongs_to_each_of_its_rows(tmp_path):
    def cell(text, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        cell("Shop") + cell("Sold"),
        cell("North", 'table:number-rows-spanned="2" table:number-columns-spanned="1"') + cell("1"),
        "<table:covered-table-cell/>" + cell("2"),
    ]
    spaces = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Sales">'
        f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>'
        + "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    assert read_table(tmp_path / "a.ods").columns == {"Shop": ["North", "North"], "Sold": ["1", "2"]}

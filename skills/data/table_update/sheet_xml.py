"""One worksheet's XML, changed as text so that all else in it stays as it was."""

import html
import re
from collections.abc import Iterator, Mapping

from skillway.skills.common.sheets.cells import column_index
from skillway.skills.data.table_update.formulas import Formula
from skillway.skills.data.table_update.plan import Place

_ROW_NUMBER = re.compile(r'<row\b[^>]*?\sr="(\d+)"')
_ROW_TAG = re.compile(r"([^>]*?)/?>")
_CELL = re.compile(r'(<c\b[^>]*?\sr="([A-Z]+)\d+"[^>]*?(?:/>|>.*?</c>))', re.DOTALL)
_FORMULA = re.compile(r'<c\b[^>]*?\br="([A-Z]+)(\d+)"[^>]*>\s*<f\b([^>]*?)(?:/>|>([^<]*)</f>)')
_RESULT = re.compile(r"<v\b[^>]*?(?:/>|>[^<]*</v>)")


class UnusualXml(Exception):
    """Valid perhaps, but not as spreadsheet programs write it."""


def attribute(tag: str, name: str) -> str:
    """Of the first tag in the text; "" if it has none."""
    found = re.match(rf'[^>]*?\s{name}="([^"]*)"', tag)
    return html.unescape(found[1]) if found else ""


def formulas_in(xml: str, sheet: str) -> Iterator[Formula]:
    shared: dict[str, tuple[str, int, int]] = {}
    for letters, digits, attributes, written in _FORMULA.findall(xml) if "<f" in xml else ():
        row, column = int(digits), column_index(letters)
        source = (html.unescape(written), row, column)
        if "si=" in attributes:
            source = shared.setdefault(attribute(attributes, "si"), source)
        yield Formula((sheet.lower(), row, column), source[0], row - source[1], column - source[2])


def without_result(cell: str) -> str:
    return re.sub(r'^(<c\b[^>]*?) t="\w+"', r"\1", _RESULT.sub("", cell))


class SheetXml:
    def __init__(self, xml: str) -> None:
        start, end = xml.find("<sheetData>"), xml.rfind("</sheetData>")
        if start < 0:
            raise UnusualXml
        start += len("<sheetData>")
        self.head, self.tail = xml[:start], xml[end:]
        # Each row from after its "<row".
        rows = xml[start:end].split("<row")[1:]
        self._rows = dict(zip(map(int, _ROW_NUMBER.findall(xml, start, end)), rows, strict=False))
        if len(self._rows) != len(rows):
            raise UnusualXml

    def cells(self, row: int) -> dict[int, str]:
        """The XML of each cell, by column."""
        xml = self._rows.get(row, "")
        cells = {column_index(letters): cell for cell, letters in _CELL.findall(xml)}
        if len(cells) != xml.count("<c ") + xml.count("<c>"):
            raise UnusualXml
        return cells

    def put(self, row: int, cells: Mapping[int, str]) -> None:
        """These become all of the row's cells."""
        tag = _ROW_TAG.match(self._rows.get(row, ""))
        # `spans` is only a hint, and may no longer hold.
        attributes = re.sub(r' spans="[^"]*"', "", tag[1]) if tag else f' r="{row}"'
        self._rows[row] = f"{attributes}>{''.join(cells[column] for column in sorted(cells))}</row>"

    def drop_results(self, places: list[Place]) -> None:
        for row, column in places:
            cells = self.cells(row)
            self.put(row, cells | {column: without_result(cells[column])})

    def __str__(self) -> str:
        return "<row".join([self.head, *(self._rows[row] for row in sorted(self._rows))]) + self.tail

"""Merged ranges. calamine has none for ods, and for xlsx it parses the whole sheet a second time to find them."""

import re
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from skillway.skills.common.sheets.archive import blocks
from skillway.skills.common.sheets.cells import column_index

ODS_CONTENT = "content.xml"

# By sheet name, each as in `Sheet`.
Merges = dict[str, list[list[int]]]

_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def xlsx_merges(path: Path, parts: dict[str, str]) -> Merges:
    def ranges(part: str) -> list[list[int]]:
        found = (merge for block in blocks(archive, part) if b"mergeCell" in block for merge in _MERGE.findall(block))
        return [
            [int(top) - 1, column_index(left.decode()), int(bottom) - 1, column_index(right.decode())]
            for left, top, right, bottom in dict.fromkeys(found)
        ]

    with ZipFile(path) as archive:
        return {name: ranges(part) for name, part in parts.items()}


def ods_merges(path: Path) -> Merges:
    merges: Merges = {}
    with ZipFile(path) as archive:
        if not any(b"-spanned=" in block for block in blocks(archive, ODS_CONTENT)):
            return merges
        top, ranges = 0, []
        for _, element in ElementTree.iterparse(archive.open(ODS_CONTENT)):
            if element.tag == f"{_TABLE}table-row":
                left = 0
                for cell in element:
                    rows, columns = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
                    if rows * columns > 1:
                        ranges.append([top, left, top + rows - 1, left + columns - 1])
                    left += _number(cell, "columns-repeated")
                top += _number(element, "rows-repeated")
                element.clear()
            elif element.tag == f"{_TABLE}table":
                merges[element.get(f"{_TABLE}name", "")] = ranges
                top, ranges = 0, []
    return merges


def _number(element: ElementTree.Element, of: str) -> int:
    written = element.get(f"{_TABLE}number-{of}", "")
    return int(written) if written.isdecimal() else 1

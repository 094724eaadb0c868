"""The parts of an xlsx or ods file, which is a zip archive of XML."""

import posixpath
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

WORKBOOK = "xl/workbook.xml"


def blocks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """The part in pieces, which overlap so that each short tag is whole in one of them."""
    with archive.open(part) as stream:
        block = b""
        while more := stream.read(2**17):
            block = block[-200:] + more
            yield block


def links(archive: ZipFile, part: str) -> dict[str, str]:
    """The parts that this one refers to, by the id that it knows them by."""
    folder, name = posixpath.split(part)
    return {
        link.get("Id", ""): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
        for link in _elements(archive, f"{folder}/_rels/{name}.rels", "Relationship")
        if link.get("TargetMode") != "External"
    }


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """The part of each sheet of an xlsx file, by its name. Empty for any other archive."""
    targets, present = links(archive, WORKBOOK), set(archive.namelist())
    return {
        sheet.get("name", ""): targets[value]
        for sheet in _elements(archive, WORKBOOK, "sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and targets.get(value) in present
    }


def _elements(archive: ZipFile, part: str, tag: str) -> list[ElementTree.Element]:
    try:
        return ElementTree.fromstring(archive.read(part)).findall(f".//{{*}}{tag}")
    except (KeyError, ElementTree.ParseError):
        return []

"""Edit a csv file. Its encoding, separator and line ends stay, and so does every byte of the other cells."""

import codecs
import csv
import io
import re

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import height
from skillway.skills.common.sheets.delimited import SEPARATOR_LINE, guess_text, is_spaced
from skillway.skills.common.tables.csv_text import field_writer
from skillway.skills.common.tables.rows import text
from skillway.skills.data.table_update.plan import Plan, address


def edited_text(plan: Plan, encoding: str | None) -> bytes:
    original = plan.path.read_bytes()
    codec = _codec(original, encoding)
    content = original.decode(codec)
    mark = "\ufeff" * content.startswith("\ufeff")
    separator = plan.table.book["separator"]
    records = _records(content.removeprefix(mark), separator)
    # A "sep=" line is no row.
    lead = records.pop(0) if SEPARATOR_LINE.match(records[0]) else ""
    if len(records) != height(plan.table.source) or content.encode(codec) != original:
        cause = f"{plan.path.name} has stray quotes or characters, so its other cells could not be kept as they are."
        raise SkillError("cannot_keep", cause, "Save it again from a spreadsheet program.")
    line_end = "\r\n" if "\r\n" in content[:100_000] else "\n" if "\n" in content else "\r"
    field = re.compile(rf'{re.escape(separator)}((?: *"(?:[^"]|"")*")?[^{re.escape(separator)}]*)')

    written = field_writer(separator)

    def fields(record: str) -> list[str]:
        body = record.rstrip("\r\n")
        return field.findall(separator + body) if '"' in body else body.split(separator)

    for (row, column), value in plan.changes.items():
        if row > len(records):
            raise SkillError("outside", f"{address(row, column)} is below the file's end.", "Use `add` for new rows.")
        record = records[row - 1]
        cells = fields(record)
        cells += [""] * (column + 1 - len(cells))
        cells[column] = written(text(value))
        records[row - 1] = separator.join(cells) + record[len(record.rstrip("\r\n")) :]
    if plan.added:
        records[plan.last_row - 1] += line_end * (not records[plan.last_row - 1].endswith(("\r", "\n")))
        columns = range(len(plan.table.source["columns"]))
        lines = [separator.join(written(text(row.get(column))) for column in columns) for row in plan.added]
        records[plan.last_row : plan.last_row] = [line + line_end for line in lines]
    try:
        return "".join([mark, lead, *records]).encode(codec)
    except UnicodeEncodeError as error:
        cause = f"{plan.path.name} is in the encoding {codec}, which has no {error.object[error.start]!r}."
        raise SkillError("encoding", cause, "Convert it with csv_convert first.") from error


def _codec(content: bytes, encoding: str | None) -> str:
    """One that reads a byte order mark as a character, so that it is written back."""
    match = None if encoding else guess_text(content)
    name = codecs.lookup(encoding or (match.encoding if match else "utf-8")).name
    if name == "utf-16":
        return "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return name.removesuffix("-sig")


def _records(content: str, separator: str) -> list[str]:
    """Each row as it is in the file. A quoted cell may span lines."""
    lines = io.StringIO(content, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_spaced(content, separator))
    ends = [reader.line_num for _ in reader]
    return ["".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]

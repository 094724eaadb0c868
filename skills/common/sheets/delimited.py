"""csv and tsv files. Every cell stays text, so leading zeros and long ids survive."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.cells import BookOf, Progress, SheetOf
from skillway.skills.common.sheets.gather import gather
from skillway.skills.common.sheets.limits import MAX_FILE_BYTES, MAX_ROWS, check_size
from skillway.skills.common.sheets.packing import Packed

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


def read_delimited(path: Path, encoding: str | None, progress: Progress) -> BookOf[Packed]:
    csv.field_size_limit(MAX_FILE_BYTES)
    text = _decode(path, encoding).removeprefix("\ufeff")
    declared = SEPARATOR_LINE.match(text)
    text = text[declared.end() :] if declared else text
    total = text.count("\n") + text.count("\r") - text.count("\r\n") + (not text.endswith(("\n", "\r")))
    check_size(path, "lines", total, MAX_ROWS)
    separator = declared[1] if declared else _find_separator(list(islice(_lines(text), 200)))
    columns, widths = gather(path, _records(path, text, separator), total, progress)
    sheet = SheetOf(name="", columns=columns, merges=[], widths=widths if len(set(widths) - {0}) > 1 else [])
    return BookOf(path=str(path), separator=separator, date1904=False, sheets=[sheet])


def guess_text(data: bytes) -> CharsetMatch | None:
    # The best match, but UTF-8 before all: accented names score as tidier when read as GB18030.
    matches = from_bytes(data, cp_isolation=_ENCODINGS)
    return min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)


def is_spaced(text: str, separator: str) -> bool:
    """Whether a space stands between the separator and a quoted cell."""
    return f'{separator} "' in text


def _decode(path: Path, encoding: str | None) -> str:
    remedy = "Name its encoding with --encoding, such as gbk, big5 or cp1252, or save it as xlsx or CSV UTF-8."
    data = path.read_bytes()
    if encoding:
        try:
            return data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise SkillError("encoding", f"{path.name} cannot be read as {encoding}: {error}.", remedy) from error
    match = guess_text(data)
    if match is None:
        raise SkillError("encoding", f"{path.name} is neither a workbook nor a text table in a known encoding.", remedy)
    return str(match)


def _lines(text: str) -> Iterator[str]:
    """A piece at a time: all the lines at once would take several times the memory of the text."""
    fenced, start = text.startswith("```"), 0
    while start < len(text):
        end = text.find("\n", start + 2**16) + 1 or len(text)
        lines = io.StringIO(text[start:end], newline="")
        yield from ("\n" if line.startswith("```") else line for line in lines) if fenced else lines
        start = end


def _find_separator(lines: list[str]) -> str:
    def fit(separator: str) -> float:
        # Splitting many rows counts for more than splitting a few of them finely.
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        return max(
            (sum(n for w, n in widths.items() if w >= width) * (width - 1) ** 0.3 for width in widths), default=0
        )

    best = max("\t;,|", key=fit)
    if fit(best):
        return best
    return "，" if all("，" in line for line in lines if line.strip()) else ","


def _records(path: Path, text: str, separator: str) -> Iterator[list[str]]:
    spaced, line = is_spaced(text, separator), ""
    reader = csv.reader(
        (line := read for read in _lines(text)), delimiter=separator, skipinitialspace=spaced, strict=True
    )
    start = 0
    while True:
        try:
            for record in reader:
                yield record
                start = reader.line_num
        except csv.Error as error:
            # A quote that runs on would swallow the rows below it. One that closes on its own line is just text.
            if reader.line_num > start + 1 or line.count('"') % 2:
                raise SkillError(
                    "bad_quote",
                    f"{path.name}, line {start + 1}: a quotation mark opens a cell and does not close it.",
                    "Close or remove that quotation mark.",
                ) from error
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=spaced))
            start = reader.line_num
        else:
            return

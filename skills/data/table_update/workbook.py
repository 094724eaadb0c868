"""Edit an xlsx file in place of rebuilding it: charts, macros, comments and all other parts are copied unread."""

import html
import io
import re
import zipfile
from collections import defaultdict

from skillway.skills.common.contract import SkillError
from skillway.skills.common.sheets.archive import WORKBOOK, links, sheet_parts
from skillway.skills.common.sheets.cells import column_letter
from skillway.skills.common.tables.rows import Value, text
from skillway.skills.common.tables.xlsx import MAX_SHEET_ROWS, PLAIN_NUMBER, serial, text_cell, value_cell
from skillway.skills.data.table_update.formulas import Formula, shifted, stale
from skillway.skills.data.table_update.plan import Place, Plan, address, parse_address
from skillway.skills.data.table_update.sheet_xml import SheetXml, UnusualXml, attribute, formulas_in

# The elements that the schema puts after calcPr.
_AFTER_CALCULATION = re.compile(
    r"<(?:oleSize|customWorkbookViews|pivotCaches|smartTag|webPublish|fileRecoveryPr|extLst|/workbook>)"
)
_RANGE = re.compile(r'(<(?:table|autoFilter)\b[^>]*?\sref="[A-Z]+\d+:[A-Z]+)(\d+)"')
_ARRAY = re.compile(r'<f\b(?=[^>]*\bt="(?:array|dataTable)")[^>]*>')


class WorkbookEdit:
    """Raises SkillError for whatever it cannot do without harm to the rest."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._parts: dict[str, str] = {}
        self.stale = 0
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(plan.path.read_bytes()))
            if any(name.startswith("_xmlsignatures/") for name in self._archive.namelist()):
                raise self._refusal("is digitally signed, and a change would void that", "Edit an unsigned copy.")
            self._edit()
        except (zipfile.BadZipFile, KeyError, UnicodeError, UnusualXml) as error:
            cause = "is not an ordinary xlsx workbook, so its other parts could not be kept"
            raise self._refusal(cause, "Open it in a spreadsheet program and save it as xlsx.") from error

    def packed(self) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in self._archive.namelist():
                archive.writestr(name, self._parts.get(name) or self._archive.read(name))
        return packed.getvalue()

    def _edit(self) -> None:
        plan, workbook = self._plan, self._read(WORKBOOK)
        parts = sheet_parts(self._archive)
        own = parts[plan.table.sheet]
        xml = self._read(own)
        sheet = SheetXml(xml)
        tables = [part for part in links(self._archive, own).values() if "/tables/" in part]
        formulas = [formula for name, part in parts.items() for formula in formulas_in(self._read(part), name)]
        own_formulas = {f.spot[1:]: f for f in formulas if f.spot[0] == plan.table.sheet.lower()}
        new = {(row, c): v for row, cells in enumerate(plan.added, plan.last_row + 1) for c, v in cells.items()}
        new = {place: value for place, value in new.items() if text(value)}
        self._check(xml, tables, own_formulas, plan.changes | new)
        written = self._write(sheet, own_formulas, plan.changes | new)
        if plan.added:
            sheet.tail = self._stretched(sheet.tail)
            self._parts |= {part: self._stretched(self._read(part)) for part in tables}
        outdated = stale(formulas, [(plan.table.sheet.lower(), *place) for place in written])
        for name, part in parts.items():
            places = [(row, column) for where, row, column in outdated if where == name.lower()]
            if places or part == own:
                edited = sheet if part == own else SheetXml(self._read(part))
                edited.drop_results(places)
                self._parts[part] = str(edited)
        self.stale = len(outdated) + len(written) - len(plan.changes | new)
        if self.stale:
            self._parts[WORKBOOK] = _recalculating(workbook)

    def _check(self, xml: str, tables: list[str], formulas: dict[Place, Formula], values: dict[Place, Value]) -> None:
        plan = self._plan
        protection = re.search(r"<sheetProtection\b[^>]*>", xml)
        if protection and attribute(protection[0], "sheet") in ("1", "true"):
            raise self._refusal("has this sheet protected", "Lift the protection in your spreadsheet program first.")
        columns = range(len(plan.table.source["columns"]))
        for row in range(plan.last_row + 1, plan.last_row + len(plan.added) + 1):
            filled = any(plan.old(row, c) != "" and (row, c) not in formulas for c in columns)
            if filled or row > MAX_SHEET_ROWS or any((row, c) in plan.changes for c in columns):
                raise self._no_room(row)
        for (row, column), formula in formulas.items() if plan.added else ():
            adds_up = rf"\b{column_letter(column)}\$?\d+:|SUBTOTAL\("
            if plan.last_row <= row <= plan.last_row + len(plan.added) and re.search(adds_up, formula.text):
                raise self._no_room(row)
        fixed = dict.fromkeys(formulas, "holds a formula")
        for tag in _ARRAY.findall(xml) if formulas else ():
            fixed |= dict.fromkeys(_places(attribute(tag, "ref")), "holds a formula")
        for top, left, bottom, right in plan.table.source["merges"]:
            covered = _places(f"{address(top + 1, left)}:{address(bottom + 1, right)}")[1:]
            fixed |= dict.fromkeys(covered, f"is merged into {address(top + 1, left)}")
        for part in tables:
            area = re.search(r'<table\b[^>]*?\sref="([A-Z]+)(\d+):([A-Z]+)', self._read(part))
            header = _places(f"{area[1]}{area[2]}:{area[3]}{area[2]}") if area else []
            fixed |= dict.fromkeys(header, "is the header of an Excel table")
        if place := min(values.keys() & fixed.keys(), default=None):
            cause = f"{address(*place)} in {plan.path.name} {fixed[place]}, so nothing was changed."
            raise SkillError("cannot_keep", cause, "Leave that cell out, or change it in your spreadsheet program.")

    def _write(self, sheet: SheetXml, formulas: dict[Place, Formula], values: dict[Place, Value]) -> list[Place]:
        plan = self._plan
        by_row: dict[int, dict[int, Value]] = defaultdict(dict)
        for (row, column), value in values.items():
            by_row[row][column] = value
        above = sheet.cells(plan.last_row)
        samples = {column: self._sample(sheet, column) for column in {column for _, column in values}}
        written = list(values)
        for row, given in by_row.items():
            present = sheet.cells(row)
            cells = dict(present)
            if plan.last_row < row <= plan.last_row + len(plan.added):
                # A new row looks like the one above it, and its formulas are filled down.
                for column in above.keys() - given.keys() - {c for c in above if (row, c) in formulas}:
                    content = "/>"
                    formula = formulas.get((plan.last_row, column))
                    if formula and not formula.right and not _ARRAY.search(above[column]):
                        moved = shifted(formula.text, formula.down + row - plan.last_row)
                        content = f"><f>{html.escape(moved, quote=False)}</f></c>"
                        written.append((row, column))
                    cells[column] = _opening(row, column, present.get(column) or above[column]) + content
                present = above | present
            for column, value in given.items():
                own = present.get(column, "")
                old = plan.old(row, column)
                like = (own, text(old)) if old != "" else samples[column]
                cells[column] = self._cell(row, column, value, own, *like)
            sheet.put(row, cells)
        last = address(
            max(len(plan.table.source["columns"][0]), *by_row, 1),
            max([len(plan.table.source["columns"]) - 1, *samples]),
        )
        sheet.head = re.sub(r'(<dimension ref=")[^"]*', rf"\g<1>A1:{last}", sheet.head)
        return written

    def _sample(self, sheet: SheetXml, column: int) -> tuple[str, str]:
        """The XML and the text of the column's last value, which shows what kind of values it takes."""
        row = next((row for row in reversed(self._plan.table.row_numbers) if self._plan.old(row, column) != ""), 0)
        return (sheet.cells(row).get(column, ""), text(self._plan.old(row, column))) if row else ("", "")

    def _cell(self, row: int, column: int, value: Value, own: str, like: str, like_text: str) -> str:
        """Text becomes a date or a number where the cell that it is `like` is one."""
        if isinstance(value, str) and value:
            if like and attribute(like, "t") in ("", "n"):
                if serial(like_text) is None:
                    if PLAIN_NUMBER.fullmatch(value):
                        return f"{_opening(row, column, own or like)}><v>{value}</v></c>"
                elif days := serial(value + ":00" * (len(value) == 16), self._plan.table.book["date1904"]):
                    return _opening(row, column, like) + value_cell(days)
            return _opening(row, column, own) + text_cell(value)
        return _opening(row, column, own) + value_cell(value)

    def _stretched(self, xml: str) -> str:
        """Tables and filters that ended with the last row take in the new ones."""
        last, end = self._plan.last_row, self._plan.last_row + len(self._plan.added)
        return _RANGE.sub(lambda area: f'{area[1]}{end}"' if last <= int(area[2]) < end else area[0], xml)

    def _read(self, part: str) -> str:
        return self._archive.read(part).decode()

    def _no_room(self, row: int) -> SkillError:
        cause = f"has no room for new rows: row {row} is in use, and moving it could break formulas"
        return self._refusal(cause, f"Insert the rows above row {row} in your spreadsheet program.")

    def _refusal(self, cause: str, suggestion: str) -> SkillError:
        return SkillError("cannot_keep", f"{self._plan.path.name} {cause}. Nothing was changed.", suggestion)


def _opening(row: int, column: int, styled_like: str) -> str:
    style = attribute(styled_like, "s")
    return f'<c r="{address(row, column)}"' + f' s="{style}"' * bool(style)


def _places(area: str) -> list[Place]:
    (top, left), (bottom, right) = parse_address(area.split(":")[0]), parse_address(area.split(":")[-1])
    return [(row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)]


def _recalculating(workbook: str) -> str:
    if "<calcPr" in workbook:
        return re.sub(r'\sfullCalcOnLoad="\w+"', "", workbook).replace("<calcPr", '<calcPr fullCalcOnLoad="1"', 1)
    return _AFTER_CALCULATION.sub(r'<calcPr fullCalcOnLoad="1"/>\g<0>', workbook, count=1)

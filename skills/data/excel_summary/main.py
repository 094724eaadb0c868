from pathlib import Path
from typing import Any

from skillway.skills.common.contract import Context, success
from skillway.skills.common.sheets.book import read_packed_book
from skillway.skills.common.sheets.cells import records_of
from skillway.skills.common.sheets.memory import collector_paused
from skillway.skills.common.sheets.table import read_table
from skillway.skills.data.excel_summary.column_facts import describe

PREVIEW_ROWS = 100


def run(input_data: dict[str, Any], context: Context | None = None) -> dict[str, Any]:
    path, encoding = Path(input_data["path"]), input_data.get("encoding")
    progress = context.progress if context else None
    if input_data.get("raw"):
        book = read_packed_book(path, encoding, progress)
        return success(
            {"sheets": [sheet["name"] for sheet in book["sheets"]], "tables": book},
            f"Read {path.name}.",
        )

    table = read_table(path, input_data.get("sheet"), encoding, progress)
    with collector_paused():
        records = records_of(table.columns)
        statistics = {name: describe(cells) for name, cells in table.columns.items()}
    where = f"{path.name}, sheet {table.sheet} (of {len(table.sheets)})" if len(table.sheets) > 1 else path.name
    lines = [f"{where}: {len(records):,} rows, {len(table.columns)} columns."]
    lines += [f"- {name}: {_in_words(facts)}" for name, facts in list(statistics.items())[:30]]
    if table.left_out:
        lines.append("Rows left out: " + ", ".join(f"{n} {cause}" for cause, n in table.left_out.items()) + ".")
    data = {
        "sheets": table.sheets,
        "sheet": table.sheet,
        "columns": list(table.columns),
        "row_count": len(records),
        "statistics": statistics,
        "rows": records[:PREVIEW_ROWS],
        "all_rows": records,
    }
    return success(data, "\n".join(lines))


def _in_words(facts: dict[str, Any]) -> str:
    wording = {
        "number": "sum {sum:,.15g}, mean {mean:,.2f}, from {min:,.15g} to {max:,.15g}",
        "date": "from {min} to {max}",
        "text": "{distinct:,} distinct",
        "empty": "empty",
    }
    gaps = [f"{facts[key]:,} {key.replace('_', ' ')}" for key in ("blank", "not_numbers") if facts.get(key)]
    return ", ".join([wording[facts["type"]].format(**facts), *gaps])

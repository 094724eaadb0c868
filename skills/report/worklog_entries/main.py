from typing import Any

from skillway.skills.common.contract import success
from skillway.skills.common.sheets.packing import map_table, pack, unpack_book
from skillway.skills.common.worklog.collect import read_work_log


def run(input_data: dict[str, Any]) -> dict[str, Any]:
    log = read_work_log(
        # No name holds the cells, so that they are gone once the entries are found.
        list(map(unpack_book, input_data["tables"])),
        input_data.get("week"),
        input_data.get("columns"),
        input_data.get("date_order"),
    )
    message = f"{log['entries']:,} entries" + (f" in {log['week']}." if log["week"] else ".")
    return success({**log, "records": map_table(pack, log["records"])}, message)

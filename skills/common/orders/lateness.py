"""Which orders are late: past their due date and still owed, or marked late in the sheet."""

import datetime as dt
from dataclasses import dataclass

from skillway.skills.common.contract import Context, worded
from skillway.skills.common.orders.dates import days
from skillway.skills.common.orders.roles import means_arrival
from skillway.skills.common.orders.source import Orders
from skillway.skills.common.orders.stages import Stage, is_set, stage_of
from skillway.skills.common.sheets.cells import each
from skillway.skills.common.tables.rows import counted, texts


@dataclass
class Lateness:
    # By row index, for the late rows only. None where the sheet says late but no date shows by how much.
    days: dict[int, int | None]
    rule: str


def find_late(orders: Orders, now: dt.datetime, date_order: str | None, context: Context) -> Lateness:
    roles, today = orders.roles, now.date()
    size = len(next(iter(orders.columns.values())))

    def ticked(role: str) -> list[bool]:
        return each(is_set, texts(orders.column(role))) if role in roles else [False] * size

    def happened(role: str) -> list[bool]:
        """A date still to come is a plan."""
        dates = days(orders, role, now, date_order) if role in roles else [None] * size
        return [day <= today if day else tick for day, tick in zip(dates, ticked(role), strict=True)]

    statuses = texts(orders.column("status")) if "status" in roles else [""] * size
    stages = each(stage_of, statuses)
    if "fulfilment" in roles:
        stages = list(map(_further, stages, each(stage_of, texts(orders.column("fulfilment")))))
    by_date = "due" in roles or not ("late" in roles or "late" in stages)
    due = days(orders, "due", now, date_order) if by_date else [None] * size
    # Where nothing records arrival, a shipping date is all that the sheet knows of an order's end.
    must_arrive = by_date and means_arrival(roles["due"]) and ("status" in roles or "delivered" in roles)
    late: dict[int, int | None] = {}
    undated = 0
    rows = zip(stages, due, ticked("late"), happened("shipped"), happened("delivered"), strict=True)
    for index, (stage, day, flagged, shipped, delivered) in enumerate(rows):
        if delivered or stage in ("cancelled", "delivered"):
            continue
        owed = must_arrive or stage == "open" or not (shipped or stage == "shipped")
        if flagged or stage == "late" or (owed and day and day < today):
            late[index] = (today - day).days if day and day < today else None
        elif owed and by_date and not day:
            undated += 1

    rule = worded(context, "Late means marked so in the sheet.", "逾期以表中的标记为准。")
    if by_date:
        ending = worded(context, "delivered", "送达") if must_arrive else worded(context, "shipped", "发货")
        rule = worded(
            context,
            f"Late means {roles['due']} before {today} and not {ending} or cancelled, or marked late.",
            f"逾期指“{roles['due']}”早于 {today} 且未{ending}、未取消，或已标记为逾期。",
        )
    if by_date and not roles.keys() & {"status", "shipped", "delivered"}:
        rule += " No column tells which orders are done, so all count as open."
    if unknown := sorted({statuses[index] for index in late if stages[index] == "unknown"} - {""}):
        rule += f" Taken as open: {', '.join(unknown[:10])}."
    if undated:
        rule += f" Not judged, for want of a readable due date: {counted(undated, 'open row')}."
    return Lateness(late, rule)


def _further(status: Stage, fulfilment: Stage) -> Stage:
    return status if status in ("cancelled", "delivered", "late") or fulfilment == "unknown" else fulfilment

import datetime as dt
from collections.abc import Callable, Iterator
from typing import Any
from zoneinfo import ZoneInfo

from skillway.skills.common.contract import Context, SkillError, success, worded
from skillway.skills.common.orders.dates import days
from skillway.skills.common.orders.lateness import find_late
from skillway.skills.common.orders.source import Orders, load_orders
from skillway.skills.common.orders.stages import stage_of
from skillway.skills.common.sheets.cells import each
from skillway.skills.common.tables.rows import Rows, Value, counted, folded, text, texts

SHOWN = 10
_BRIEF = ("id", "customer", "status", "due", "amount")


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    orders = load_orders(context.settings, input_data["columns"], input_data["encoding"])
    now = dt.datetime.now(ZoneInfo(context.timezone))
    status = input_data["status"]
    # Few sheets have a status that says late, and none has it on every late order.
    if status and folded(status) in ("late", "overdue", "逾期", "已逾期", "超期"):
        input_data = input_data | {"status": None, "late": True}
    indexes = list(range(len(Rows(orders.columns))))
    for keep in _filters(orders, input_data, now):
        indexes = [index for index in indexes if keep[index]]
    notes, extra = [], {}
    if input_data["late"]:
        lateness = find_late(orders, now, input_data["date_order"], context)
        indexes = [index for index in indexes if index in lateness.days]
        extra["days_late"] = [lateness.days[index] or "" for index in indexes]
        notes.append(lateness.rule)
    if status and not indexes and "status" in orders.roles:
        notes.append(f"The statuses are: {', '.join(sorted(set(texts(orders.column('status'))))[:20])}.")

    rows = orders.rows(indexes)
    rows.columns |= {name: cells for name, cells in extra.items() if name not in rows.columns}
    records = rows.records()
    brief = [orders.roles[role] for role in _BRIEF if role in orders.roles]
    brief = [*(brief if len(brief) > 2 else list(orders.columns)[:6]), *extra]
    first = [{name: record[name] for name in brief} for record in records[:SHOWN]]
    total = _order_count(rows.columns[orders.roles["id"]]) if "id" in orders.roles else len(records)
    lines = [" ".join([_headline(total, len(records), input_data["late"], context), *notes])]
    lines += [" | ".join(brief)] * bool(first)
    lines += [" | ".join(" ".join(text(value).split()) for value in order.values()) for order in first]
    data = {"total": total, "columns": list(rows.columns), "all_rows": records, "orders": first}
    return success(data, "\n".join(lines))


def _filters(orders: Orders, input_data: dict[str, Any], now: dt.datetime) -> Iterator[list[bool]]:
    if status := input_data["status"]:
        yield _with_status(texts(orders.column("status")), status)
    if customer := input_data["customer"]:
        yield each(_holds(customer), texts(orders.column("customer")))
    if search := input_data["search"]:
        hits = [each(_holds(search), texts(column)) for column in orders.columns.values()]
        yield list(map(any, zip(*hits, strict=True)))
    if input_data["since"] or input_data["until"]:
        since = dt.date.fromisoformat(input_data["since"] or "0001-01-01")
        until = dt.date.fromisoformat(input_data["until"] or "9999-12-31")
        if since > until:
            raise SkillError("invalid_arguments", f"`since` ({since}) is after `until` ({until}).", "Swap them.")
        yield [bool(day and since <= day <= until) for day in days(orders, "ordered", now, input_data["date_order"])]


def _with_status(statuses: list[str], wanted: str) -> list[bool]:
    """The status as the sheet spells it; failing that, those that mean the same."""
    exact = each(lambda status: folded(status) == folded(wanted), statuses)
    stage = stage_of(wanted)
    if any(exact) or stage == "unknown":
        return exact
    # "Unpaid" and "on hold" are open too, but not every open order is one of them.
    broad = ("open", "pending", "unshipped", "not shipped", "未发货", "待发货", "未完成", "待处理")
    if stage in ("placed", "open") and folded(wanted) not in broad:
        return each(lambda status: stage_of(status) == stage and _holds(wanted)(status), statuses)
    stages = ("placed", "open", "late") if stage == "open" else (stage,)
    return each(lambda status: stage_of(status) in stages, statuses)


def _holds(wanted: str) -> Callable[[str], bool]:
    part = folded(wanted)
    return lambda cell: part in folded(cell)


def _order_count(ids: list[Value]) -> int:
    """An order may take a row for each of its items."""
    names = texts(ids)
    return len(set(names) - {""}) + names.count("")


def _headline(total: int, rows: int, late: bool, context: Context) -> str:
    found = counted(total, "late order" if late else "order") + (f" in {rows:,} rows" if rows != total else "")
    chinese = f"共 {total} 个{'逾期' if late else ''}订单" + (f"（{rows} 行）" if rows != total else "")
    if rows > SHOWN:
        return worded(context, f"{found}; the first {SHOWN} are below.", f"{chinese}，以下是前 {SHOWN} 行。")
    return worded(context, f"{found}.", f"{chinese}。")

"""The three agent tasks: their input, what a competent model does for each, and the check of what came out."""

import csv
import json
import re
from abc import ABC, abstractmethod
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar

from report_size import write_log

Call = tuple[str, dict[str, Any]]
Results = dict[str, str]
Tools = dict[str, dict[str, Any]]


def summary_from(facts: str) -> str:
    total = re.search(r"Total: ([^\n\\]+)", facts)[1]
    projects = [f"{name} ({hours})" for name, hours in re.findall(r"Project ([^\n\\(]+) \(([\d.,]+ hours)\):", facts)]
    return f"This week the team logged {total}. Most of the time went to {', '.join(projects)}."


def field(result: str, name: str) -> Any:
    """A field of a JSON result, at the top or under `data`."""
    parsed = json.loads(result)
    return parsed.get("data", parsed).get(name)


class Task(ABC):
    request: str
    answer: str
    categories: tuple[str, ...]
    last_tool: str
    # What the model asks a tool search for, and the tools that would satisfy each query.
    needs: ClassVar[dict[str, set[str]]]

    def __init__(self, folder: Path, rows: int, mails: list[tuple[str, str]]) -> None:
        self.folder, self.rows, self.mails = folder, rows, mails

    @abstractmethod
    def prepare(self) -> None:
        """Writes the input, and clears what an earlier run left."""

    @abstractmethod
    def next_call(self, results: Results, tools: Tools) -> Call | None: ...

    @abstractmethod
    def is_done_right(self) -> bool: ...


class Report(Task):
    request = "Make the weekly report from worklog.xlsx"
    answer = "The weekly report for 2026-W51 is saved as weekly-report-2026-W51.md and weekly-report-2026-W51.html."
    categories = ("report",)
    last_tool = "weekly_report"
    needs: ClassVar = {"work log weekly report": {"weekly_report", "save_report"}}

    def prepare(self) -> None:
        write_log(self.folder / "worklog.xlsx", self.rows, "en")
        for file in self.folder.glob("weekly-report-*"):
            file.unlink()

    def next_call(self, results: Results, tools: Tools) -> Call | None:
        if results.keys() & {"weekly_report", "save_report"}:
            return None
        if "weekly_report" in tools:
            return "weekly_report", {"files": ["worklog.xlsx"]}
        if not (log := results.get("read_work_log")):
            return "read_work_log", {"path": "worklog.xlsx"}
        source = {"rows": field(log, "rows")} if "rows" in tools["save_report"] else {"path": "worklog.xlsx"}
        return "save_report", {**source, "summary": summary_from(log)}

    def is_done_right(self) -> bool:
        files = [self.folder / f"weekly-report-2026-W51.{suffix}" for suffix in ("md", "html")]
        wanted = f"This week the team logged {self.rows} entries"
        return all(file.exists() and wanted in file.read_text(encoding="utf-8") for file in files)


class ReportWithDetail(Report):
    """Only a model can read the week from these words."""

    request = "Make the weekly report for the third week of December from worklog.xlsx"

    def next_call(self, results: Results, tools: Tools) -> Call | None:
        call = super().next_call(results, tools)
        return call and (call[0], call[1] | {"week": "2026-W51"} if "week" in tools[call[0]] else call[1])


class WeatherThenSchedule(Task):
    request = "If it rains in Beijing tomorrow, put an indoor meeting on my calendar at 3 pm"
    answer = "Rain is forecast for Beijing tomorrow, so I added an indoor meeting at 15:00."
    categories = ("api", "schedule")
    last_tool = "schedule_add_event"
    needs: ClassVar = {"weather forecast": {"weather_query"}, "add meeting to calendar": {"schedule_add_event"}}

    def prepare(self) -> None:
        self.tomorrow = datetime.now(UTC).date() + timedelta(1)
        (self.folder / "calendar.ics").unlink(missing_ok=True)

    def next_call(self, results: Results, tools: Tools) -> Call | None:
        if "weather_query" not in results:
            return "weather_query", {"city": "Beijing", "date": str(self.tomorrow)}
        if "schedule_add_event" not in results and "90" in results["weather_query"]:
            return "schedule_add_event", {"title": "Indoor meeting", "start_time": f"{self.tomorrow} 15:00"}
        return None

    def is_done_right(self) -> bool:
        file = self.folder / "calendar.ics"
        return file.exists() and len(re.findall(rf"DTSTART.*{self.tomorrow:%Y%m%d}T1500", file.read_text())) == 1


class BatchMail(Task):
    """One order in ten is late."""

    request = "Email every customer whose order is late to apologise"
    answer = "I sent an apology to each customer with a late order."
    categories = ("order", "message")
    last_tool = "mail_send_batch"
    needs: ClassVar = {"list late orders": {"order_query_list"}, "send email to everyone in list": {"mail_send_batch"}}

    def prepare(self) -> None:
        self.mails.clear()
        with (self.folder / "orders.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["Order ID", "Customer", "Email", "Product", "Amount", "Due date", "Status"])
            for n in range(self.rows):
                status = "Delivered" if n % 10 else "Processing"
                table.writerow(
                    [f"SO-{n}", f"Shop {n}", f"shop{n}@example.com", "Desk lamp", 90 + n, "2024-03-15", status]
                )

    def next_call(self, results: Results, tools: Tools) -> Call | None:
        if not (found := results.get("order_query_list")):
            return "order_query_list", {"late": True}
        if "mail_send_batch" in results:
            return None
        path = field(found, "path")
        source = {"path": path} if path else {"rows": field(found, "all_rows") or field(found, "rows")}
        body = "Dear {Customer},\nWe are sorry that your order {Order ID} is late. It will ship soon."
        return "mail_send_batch", {**source, "subject": "Your order is late", "body": body}

    def is_done_right(self) -> bool:
        late = {f"shop{n}@example.com": f"order SO-{n} is late" for n in range(0, self.rows, 10)}
        return sorted(to for to, _ in self.mails) == sorted(late) and all(late[to] in text for to, text in self.mails)

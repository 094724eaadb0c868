"""A log long enough for its columns to be packed between the steps."""

import csv
from pathlib import Path

from skillway import Agent


def test_a_long_log_gives_every_row(tmp_path):
    rows = [[f"2026-12-1{4 + n % 5}", f"Person {n % 50}", f'Fix: "{n}", again', "1.5"] for n in range(3_000)]
    with (tmp_path / "log.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Date", "Name", "Task", "Hours"], *rows, ["2026-12-18", "", "Total:", "4500"]])
    with Agent() as agent:
        run = agent.report(tmp_path / "log.csv", out=str(tmp_path))
        assert (run.data["entries"], run.data["hours"], len(run.data["people"])) == (3_000, 4_500, 50)
        assert list(run.to_pandas("records").text) == [row[2] for row in rows]
    with Path(run.data["files"][-1]).open(encoding="utf-8-sig", newline="") as file:
        assert [row[:4] for row in csv.reader(file)][1:] == rows

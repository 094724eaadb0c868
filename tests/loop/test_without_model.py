from pathlib import Path

import pytest

from skillway.graph.paths import named_files
from support.commands import skillway

SAMPLE = Path(__file__).parents[2] / "examples" / "worklog.csv"


@pytest.fixture
def log(workspace):
    (workspace / "team log.csv").write_bytes(SAMPLE.read_bytes())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["Make the weekly report from team log.csv in French."], "No model is set"),
        (["用team log.csv生成上周周报"], "未设置模型"),
        (["write the weekly report", "--file", "team log.csv"], "week"),
    ],
)
def test_named_or_attached_files_fill_file_arguments(log, arguments, words):
    run = skillway("run", *arguments, "--json").json
    assert run["status"] == "done" and run["data"]["entries"] > 0 and words in run["answer"]


def test_what_is_missing_is_named_and_nothing_is_guessed(log):
    failed = skillway("run", "send an email to li@example.com that the demo moved", "--json")
    assert (failed.code, failed.json["data"]["missing"], failed.json["calls"]) == (1, ["to", "subject", "body"], [])
    assert "files" in skillway("run", "write the weekly report", "--json").json["answer"]
    assert "absent.csv" in skillway("run", "write the weekly report from absent.csv", "--json").json["answer"]


def test_the_part_that_was_not_done_is_named(log):
    run = skillway(
        "run", "Summarise the columns of team log.csv, then email my manager that I am off sick", "--json"
    ).json
    assert [call["skill"] for call in run["calls"]] == ["excel_summary"]
    assert "Not done" in run["answer"] and "email my manager" in run["answer"]


def test_names_are_found_whole(workspace):
    for name in ("log.csv", "日志.xlsx", "a.b.txt"):
        (workspace / name).touch()
    found = named_files("把日志.xlsx和 'a.b.txt' 合并, not backlog.csv, old/log.csv or me@log.csv", workspace)
    assert found == [str(workspace / "日志.xlsx"), str(workspace / "a.b.txt")]


def test_route_and_eval_commands(workspace):
    route = skillway("route", "write the weekly report", "--json").json
    assert route["skill"] == route["candidates"][0][0] == "weekly_report"
    assert "below the threshold" in skillway("route", "good morning").out
    (workspace / "cases.jsonl").write_text('{"query": "write the weekly report", "skill": "weekly_report"}\n')
    assert skillway("eval", "cases.jsonl", "--json").json["totals"]["overall"] == 1
    assert "RECALL" in skillway("eval").out


def test_an_attached_name_that_starts_with_a_tilde_is_a_name(workspace):
    refused = skillway("run", "summarise this table", "--file", "~$a.xlsx")
    assert refused.code == 1 and "does not exist" in refused.err


def test_a_message_that_tells_the_outcome_is_not_buried_under_data(log):
    assert skillway("run", "Which columns does team log.csv have?").out.startswith("team log.csv: ")

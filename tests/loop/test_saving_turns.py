"""Where a model is asked less, or sent less, and where it must not be."""

import json
import shutil
from pathlib import Path

import pytest

from skillway import Agent
from support.model_server import calls, results, tool_names

EXAMPLES = Path(__file__).parents[2] / "examples"
LATE = "Email every customer whose order is late to apologise"
MEETING = {"title": "Review", "start_time": "2031-03-04 15:00"}


@pytest.fixture
def agent(model, workspace, monkeypatch):
    for name in ("log.csv", "log 2.csv", "本周.csv"):
        shutil.copy(EXAMPLES / "worklog.csv", workspace / name)
    (workspace / "layout.md").write_text("# {{ title }}")
    rows = [f"SO-{number},Shop {number},shop{number}@example.com,2020-01-02,New" for number in range(30)]
    (workspace / "orders.csv").write_text("\n".join(["Order,Customer,Email,Due date,Status", *rows]))
    monkeypatch.setenv("SKILLWAY_ORDERS_FILE", str(workspace / "orders.csv"))
    with Agent() as agent:
        yield agent


def tool(request, name):
    return next(tool["function"] for tool in request["tools"] if tool["function"]["name"] == name)


def test_a_plain_request_for_the_report_asks_the_model_only_for_the_summary(agent, model, workspace):
    model.default = "The team worked."
    for text, files in [
        ("Make this week's report from log.csv", []),
        (f"Could you please turn {workspace}/log 2.csv into a weekly report? Thanks!", []),
        ("帮我根据本周.csv和log.csv生成一份周报。", []),
        ("weekly report please", ["log.csv"]),
    ]:
        run = agent.run(text, files)
        assert (run.status, run.data.get("entries"), run.usage.model_calls) == ("done", 23, 1), text
        assert run.data["files"][0] in run.answer
    assert not any(map(tool_names, model.requests))


def test_any_detail_or_doubt_in_a_request_for_the_report_goes_to_the_model(agent, model):
    model.default, model.classification = "Which?", '{"categories": ["report"], "confidence": 1}'
    for text in [
        "Make last week's report from log.csv",
        "Make the weekly report from log.csv for week 50",
        "Make the weekly report from log.csv in Chinese",
        "Make the weekly report from log.csv as Word",
        "Make the weekly report from log.csv and mail it to li@example.com",
        "Make the weekly report from log.csv using layout.md",
        "Make the weekly report from log.csv and missing.csv",
        "Make the weekly report from log.csv and old/log.csv",
        "Don't make the weekly report from log.csv",
        "Did you make the weekly report from log.csv?",
        "Make the weekly report",
        "用log.csv生成上周的周报",
        "用log.csv生成下周周报",
        "用log.csv生成英文周报",
        "别用log.csv生成周报",
    ]:
        assert not agent.run(text).calls, text


def test_an_earlier_turn_may_hold_a_detail_so_the_model_plans(agent, model):
    model.default = "Noted."
    first = agent.run("hello")
    assert not agent.run("Make the weekly report from log.csv", conversation=first.conversation).calls


def test_a_final_call_ends_the_run_with_the_skills_own_words(smtp, agent, model):
    letter = {"subject": "Sorry", "body": "{Order} is late.", "final": True}
    model.script = [
        calls(("order_query_list", {"late": True})),
        lambda request: calls(("mail_send_batch", {"rows": results(request)[0]["data"]["orders"]["all"], **letter})),
    ]
    [waiting] = agent.run(LATE).pending
    run = agent.approve(waiting.id)
    assert (run.status, run.usage.model_calls, run.data["sent"]) == ("done", 2, 30) and "final" not in waiting.args
    assert run.answer.startswith("30 late orders") and run.answer.endswith("Sent 30 of 30 mails.")
    offered = ["final" in tool(request, "mail_send_batch")["parameters"]["properties"] for request in model.requests]
    assert offered == [False, True]


def test_a_chinese_request_ends_early_only_in_chinese(agent, model):
    past = {**MEETING, "start_time": "2020-03-04 15:00", "final": True}
    model.script = [
        calls(("schedule_add_event", {**MEETING, "final": True})),
        calls(("schedule_add_event", past)),
        "好了",
    ]
    assert agent.run("帮我在日历上添加一个下午三点的会议").answer.startswith("已添加日程：")
    assert agent.run("帮我在日历上添加一个下午三点的会议").answer == "好了"


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("add a meeting at 3 pm to my calendar", {**MEETING, "final": False}),
        ("add a meeting at 3 pm to my calendar", {**MEETING, "start_time": "soon", "final": True}),
        ("add a meeting at 3 pm to my calendar", {**MEETING, "guests": ["Li"], "final": True}),
        ("add a meeting at 3 pm to my calendar, then send an email to li@example.com", {**MEETING, "final": True}),
    ],
)
def test_the_model_has_the_last_word_unless_all_went_as_asked(agent, model, text, arguments):
    model.script = [calls(("schedule_add_event", arguments)), "My own words."]
    assert agent.run(text).answer == "My own words."


def test_a_rejected_final_call_goes_back_to_the_model(agent, model):
    letter = {"to": "li@example.com", "subject": "Hi", "body": "Hi", "final": True}
    model.script = [calls(("mail_send_single", letter)), "Not sent."]
    [waiting] = agent.run("send an email to li@example.com").pending
    assert agent.reject(waiting.id).answer == "Not sent."


def test_rows_on_their_way_to_another_skill_are_shown_only_on_request(agent, model):
    model.script = [calls(("order_query_list", {"late": True})), calls(("show_rows", {})), "Seen."]
    assert agent.run(LATE).data["total"] == 30
    first, more = results(model.requests[2])
    assert "show_rows" not in tool_names(model.requests[0]) and "show_rows" in tool_names(model.requests[1])
    assert json.dumps(first).count("SO-") == 1 and len(more["results"][0]["data"]["orders"]) == 10


def test_rows_that_are_the_answer_are_sent_once(agent, model):
    model.script = [calls(("order_query_list", {"late": True, "region": "north"})), "Thirty."]
    agent.run("which orders are late")
    [result] = results(model.requests[1])
    assert len(result["data"]["orders"]) == json.dumps(result).count("SO-") == 10
    assert "Late means" in result["message"] and "region" in result["message"]


def test_only_a_chinese_request_is_sent_the_chinese_half_of_a_description(agent, model):
    model.default = "Which city?"
    agent.run("what is the weather tomorrow")
    agent.run("明天天气怎么样")
    english, both = (tool(request, "weather_query")["description"] for request in model.requests)
    assert english.isascii() and "Not for past weather" in english and "不用于历史天气" in both

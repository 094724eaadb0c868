import asyncio
import json
import threading
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from skillway import Agent
from skillway.graph.digest import MAX_CHARACTERS, digest
from skillway.library.results import success
from skillway.store.calls import Call
from support.commands import finish, skillway, start
from support.model_server import ModelServer, Raw, calls, results, tool_names

WEATHER = "what is the weather in Paris"
SAMPLE = Path(__file__).parents[2] / "examples" / "worklog.csv"


def weather(city):
    return "weather", {"city": city}


def test_the_model_sees_a_shortlist_and_today(library, model, monkeypatch):
    monkeypatch.setenv("SKILLWAY_TIMEZONE", "Pacific/Kiritimati")
    model.script = [calls(weather("Paris")), "Rain."]
    run = Agent(library).run(WEATHER)
    assert (run.status, run.answer, run.data, run.usage.model_calls) == (
        "done",
        "Rain.",
        {"city": "Paris", "rain": 80},
        2,
    )
    assert tool_names(model.requests[0])[0] == "weather" and "orders" not in tool_names(model.requests[0])
    system = model.requests[0]["messages"][0]["content"]
    assert f"{datetime.now(ZoneInfo('Pacific/Kiritimati')):%Y-%m-%d}" in system and "Pacific/Kiritimati" in system


def test_small_talk_gets_no_tools_and_cannot_claim_an_action(agent, model):
    model.script = ["I have sent it."]
    run = agent.run("tell me a joke about cats")
    assert "tools" not in model.requests[0] and not run.calls
    assert run.answer.endswith("nothing was done.)")


@pytest.mark.parametrize(("confidence", "offered"), [(0.9, True), (0.5, False)])
def test_where_the_router_cannot_tell_the_model_classifies_under_the_same_threshold(agent, model, confidence, offered):
    model.classification = f'```json\n{{"categories": ["outdoors"], "confidence": {confidence}}}\n```'
    model.script = ["…"]
    agent.run("Будет ли завтра дождь в Москве?")
    assert len(model.classifications) == 1 and ("weather" in tool_names(model.requests[0])) == offered


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("weather", '{"city": "Par'), "not a valid JSON"),
        (("weather", "[1]"), "not a valid JSON"),
        (("weather", {"city": "Paris", "days": "3"}), "not of type 'integer'"),
        (("weather", {}), "required"),
        (("wether", {}), "no skill named"),
        (weather("Atlantis"), "no such city"),
        (("count", {"rows": "ref:0123456789ab"}), "Nothing is stored"),
    ],
)
def test_a_faulty_call_goes_back_with_a_suggestion(agent, model, call, words):
    model.script = [calls(call), calls(weather("Paris")), "Rain."]
    assert agent.run(WEATHER).status == "done"
    [result] = results(model.requests[1])
    assert result["status"] == "error" and words in result["message"] and result["suggestion"]
    json.loads(model.requests[1]["messages"][-2]["tool_calls"][0]["function"]["arguments"])


def test_parallel_reads_run_in_parallel(library, model):
    together = threading.Barrier(4, timeout=20)
    library.register(name="meet", description="Wait for the others.", auto_exec=True)(lambda who: together.wait())
    model.script = [calls(*[("meet", {"who": number}) for number in range(4)]), "Met."]
    assert [call.status for call in Agent(library).run(WEATHER).calls] == ["success"] * 4


def test_rows_travel_by_reference_and_the_model_can_ask_for_more_skills(agent, model):
    model.script = [
        calls(("orders", {})),
        calls(("find_skills", {"task": "count these rows"})),
        lambda request: calls(("count", {"rows": results(request)[0]["data"]["rows"]["all"]})),
        "50,000.",
    ]
    assert agent.run("list my orders").data == {"count": 50_000}
    assert "count" not in tool_names(model.requests[0]) and "count" in tool_names(model.requests[2])
    assert results(model.requests[1])[0]["data"]["rows"]["total"] == 50_000
    assert max(len(json.dumps(request)) for request in model.requests) < 7000


def test_a_sample_of_rows_is_not_offered_as_all_of_them():
    data = {"rows": [["x" * 50]] * 100, "all_rows": "ref:0123456789ab.all_rows"}
    shown = digest(Call("0123456789ab", "run", "skill", {}, result=success(data)))["data"]["rows"]
    assert shown["all"] == data["all_rows"] and "total" not in shown


NESTED = st.recursive(
    st.integers(-9, 9) | st.text(max_size=5) | st.just("长" * 5000),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: items * 6) | st.dictionaries(st.text(max_size=5), inner)
    ),
    max_leaves=6,
)


@given(NESTED)
def test_a_digest_is_bounded(data):
    shown = digest(Call("0123456789ab", "run", "skill", {}, result=success(data, "m" * 5000)))
    assert len(json.dumps(shown, ensure_ascii=False, separators=(",", ":"))) < MAX_CHARACTERS + 1000


def test_the_guard_alerts_after_the_fourth_step_and_stops_at_the_limit(library, model, monkeypatch, home):
    with ModelServer() as hook:
        received = []
        hook.reply = lambda body: received.append(body) or Raw({})
        monkeypatch.setenv("SKILLWAY_ALERT_WEBHOOK", hook.url)
        model.script = [calls(weather(f"City {number}")) for number in range(9)]
        events = list(Agent(library).stream(WEATHER))
    run = events[-1].run
    assert (run.status, len(run.calls), run.data["city"]) == ("stopped", 5, "City 4")
    expected = [("near_step_limit", 4), ("step_limit", 5)]
    for alerts in (run.alerts, received, [event for event in events if event.type == "alert"]):
        assert [(alert["kind"], alert["step"]) for alert in alerts] == expected
    assert run.alerts[0].skills == ["weather"] * 4 and run.alerts[0].state["request"] == WEATHER
    assert "near_step_limit" in (home / "logs" / "skillway.log").read_text()
    assert "weather_many" in results(model.requests[3])[2]["hint"] and "weather_many" in tool_names(model.requests[3])


def test_a_repeated_call_raises_an_alert(agent, model):
    model.script = [calls(weather("Paris")), calls(weather("Paris")), "Rain."]
    assert [alert.kind for alert in agent.run(WEATHER).alerts] == ["repeated_call"]


def test_a_follow_up_keeps_the_conversation_and_its_skills(agent, model):
    model.script = [calls(weather("Paris")), "Rain in Paris.", calls(weather("Shanghai")), "Rain there too."]
    first = agent.run(WEATHER)
    assert agent.run("and Shanghai?", conversation=first.conversation).data["city"] == "Shanghai"
    assert "weather" in tool_names(model.requests[2]) and "Rain in Paris." in json.dumps(model.requests[2])


def test_chat_reads_requests_line_by_line_and_streams_each_answer_once(model):
    model.script = ["Hello there.", "You said hello."]
    process = start("chat", stdin=-1)
    process.stdin.write("hello\n\nwhat did I say?\nexit\n")
    finished = finish(process)
    assert finished.code == 0 and finished.out.count("Hello there.") == 1 and "You said hello." in finished.out
    assert model.requests[1]["stream"] and "Hello there." in json.dumps(model.requests[1])


def test_answers_stream_in_an_event_loop(agent, model):
    model.script = [calls(weather("Paris")), "It will rain in Paris."]

    async def collect():
        return [event async for event in agent.astream(WEATHER)]

    events = asyncio.run(collect())
    tokens = [event.text for event in events if event.type == "token"]
    assert len(tokens) > 1 and "".join(tokens) == events[-1].run.answer
    assert [event.type for event in events if event.type in ("route", "call", "result")] == ["route", "call", "result"]
    assert events[-1].run.usage.prompt_tokens > 0


def test_any_langchain_model_will_do(library):
    class Fake(GenericFakeChatModel):
        def bind_tools(self, tools):
            return self

    replies = [
        AIMessage("", tool_calls=[{"name": "weather", "args": {"city": "Paris"}, "id": "1"}]),
        AIMessage("Rain."),
    ]
    run = Agent(library, model=Fake(messages=iter(replies))).run(WEATHER)
    assert (run.answer, run.data["city"]) == ("Rain.", "Paris")


def test_a_model_chooses_paths_only_in_the_workspace_or_where_the_user_pointed(
    library, model, workspace, tmp_path, monkeypatch
):
    @library.register(description="Read a file.", auto_exec=True)
    def read(file: Path):
        return {"text": file.read_text()}

    monkeypatch.setenv("SKILLWAY_HOME", str(workspace / "home"))
    for name in ("workspace/mine.txt", "workspace/.env", "secret.txt", "named one.txt", "attached.txt"):
        (tmp_path / name).write_text(name)
    (workspace / "link.txt").symlink_to(tmp_path / "secret.txt")
    allowed = ["mine.txt", str(tmp_path / "named one.txt"), "../attached.txt"]
    refused = ["../secret.txt", str(tmp_path / "secret.txt"), "link.txt", ".env", "home/skillway.db"]
    model.script = [calls(*[("read", {"file": file}) for file in allowed + refused]), "Read."]
    run = Agent(library).run(f"北京明天天气怎么样，看{tmp_path}/named one.txt吧", [tmp_path / "attached.txt"])
    assert [call.status for call in run.calls] == ["success"] * 3 + ["error"] * 5
    assert all("workspace" in result["suggestion"] for result in results(model.requests[1])[3:])


def test_a_model_plans_a_report_with_details(model, workspace):
    (workspace / "log.csv").write_bytes(SAMPLE.read_bytes())
    model.script = [calls(("weekly_report", {"files": ["log.csv"], "lang": "en", "final": True})), "The team worked."]
    run = skillway("run", "Make this week's report from log.csv in English", "--json").json
    assert (run["status"], run["usage"]["model_calls"], run["alerts"]) == ("done", 2, [])
    assert all(Path(file).parent == workspace for file in run["data"]["files"])


def test_with_a_key_but_no_model_set_none_is_called(model, monkeypatch):
    monkeypatch.delenv("SKILLWAY_MODEL")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-lying-around")
    assert "nothing was done" in Agent().run("tell me a joke").answer
    assert not model.headers

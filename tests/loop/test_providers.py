"""Each provider's quirks, played by a server on loopback."""

import json
import time
from types import SimpleNamespace

import pytest

from skillway import Agent
from support.mail_server import free_port
from support.model_server import Raw, calls, refusal

WEATHER = "what is the weather in Paris"
PARIS = ("weather", {"city": "Paris"})


def run(agent, streamed=False):
    return list(agent.stream(WEATHER))[-1].run if streamed else agent.run(WEATHER)


def chunk(delta, **choice):
    return {"choices": [{"delta": delta, **choice}]}


@pytest.mark.parametrize("streamed", [False, True])
def test_nothing_is_sent_that_some_provider_refuses(library, model, monkeypatch, streamed):
    """Temperature (Kimi), tool_choice (DeepSeek, GLM, Qwen), json_schema, logprobs; no Responses API for `codex`."""
    monkeypatch.setenv("SKILLWAY_MODEL", "gpt-5-codex")
    model.script = [calls(PARIS), "Rain."]
    assert run(Agent(library), streamed).answer == "Rain."
    assert all(set(request) <= {"model", "messages", "tools", "stream", "stream_options"} for request in model.requests)


@pytest.mark.parametrize("streamed", [False, True])
def test_deepseek_and_kimi_get_their_reasoning_back(agent, model, streamed):
    model.script = [
        calls(PARIS, reasoning_content="The user wants weather."),
        {"content": "Rain.", "reasoning_content": "So."},
    ]
    assert run(agent, streamed).answer == "Rain."
    assert model.requests[1]["messages"][-2]["reasoning_content"] == "The user wants weather."


def test_qwen_is_asked_for_parallel_calls_and_streams_when_it_must(library, model, monkeypatch):
    monkeypatch.setenv("SKILLWAY_MODEL", "qwq-plus")
    model.script = [refusal(400, "This model only support stream mode"), calls(PARIS), "Rain."]
    assert run(Agent(library)).answer == "Rain."
    assert [bool(request.get("stream")) for request in model.requests] == [False, True, True]
    assert model.requests[0]["parallel_tool_calls"] is True


def test_vendor_switches_pass_through(library, model, monkeypatch):
    monkeypatch.setenv("SKILLWAY_MODEL_OPTIONS", '{"thinking": {"type": "disabled"}}')
    model.script = ["Which day?"]
    run(Agent(library))
    assert model.requests[0]["thinking"] == {"type": "disabled"}


def test_the_length_cap_is_max_tokens_for_ollama_and_renamed_for_openai(root, model):
    root.add("ask", workflow="steps:\n  a: {prompt: Hi, max_tokens: 50}\noutput: {text: $a.text}")
    model.script = [refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."), "Hello"]
    assert Agent().call("ask").data == {"text": "Hello"}
    assert (model.requests[0]["max_tokens"], model.requests[1]["max_completion_tokens"]) == (50, 50)


def test_thoughts_from_vllm_and_ollama_are_not_the_answer(agent, model):
    model.script = [calls(PARIS, reasoning="Hmm."), {"content": "<think>Hmm.</think>\nRain.", "reasoning": "Hmm."}]
    assert run(agent).answer == "Rain."


def test_streamed_calls_that_share_an_index_or_lack_ids_stay_apart(agent, model):
    def call(identity, city):
        function = {"name": "weather", "arguments": json.dumps({"city": city})}
        return {"index": 0, "id": identity, "function": function}

    usage = {"prompt_tokens": 11, "completion_tokens": 3}
    stream = [chunk({"tool_calls": [call("a", "Paris")]}), chunk({"tool_calls": [call("b", "Oslo")]}, usage=usage)]
    model.script = [
        Raw(stream),
        Raw({"choices": [{"message": {"tool_calls": [call("", "Rome"), call("", "Bern")]}}]}),
        "Rain.",
    ]
    done = run(agent, streamed=True)
    assert [call.args["city"] for call in done.calls] == ["Paris", "Oslo", "Rome", "Bern"]
    assert len({message["tool_call_id"] for message in model.requests[2]["messages"] if message["role"] == "tool"}) == 4
    assert next(event for event in done.events if event.type == "model").prompt_tokens == 11


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ([refusal(401, "Incorrect API key: sk-my-secret-key")], "OPENAI_API_KEY"),
        ([refusal(429, "slow down")] * 3, "rate limit"),
        ([refusal(500, "oops sk-my-secret-key")] * 3, "Try again later"),
        ([refusal(404, "no such model")], "SKILLWAY_MODEL"),
        ([refusal(400, '"auto" tool choice requires --enable-auto-tool-choice')], "Start vLLM"),
        ([Raw("<html>Sign in</html>")], "OPENAI_BASE_URL"),
        ([Raw({"choices": []})], "OPENAI_BASE_URL"),
        ([Raw({"choices": [{"message": {"content": ""}, "finish_reason": "sensitive"}]})], "refused this content"),
        ([Raw({"choices": [{"message": {"content": "Ra"}, "finish_reason": "network_error"}]})], "Try again"),
        ([Raw({"choices": [{"message": {}, "finish_reason": "model_context_window_exceeded"}]})], "too long"),
    ],
)
def test_a_failure_is_a_plain_message_and_the_run_resumes(library, model, monkeypatch, replies, words, home):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-my-secret-key")
    model.script = [calls(PARIS), *replies, "Rain."]
    agent = Agent(library)
    failed = run(agent)
    assert failed.status == "failed" and words in failed.answer and f"skillway resume {failed.id}" in failed.answer
    resumed = agent.resume(failed.id)
    assert (resumed.answer, len(resumed.calls)) == ("Rain.", 1)
    agent.close()
    assert not [file for file in home.rglob("*") if file.is_file() and b"sk-my-secret-key" in file.read_bytes()]


def test_a_passing_429_is_retried(agent, model):
    model.script = [refusal(429, "slow down"), "Which day?"]
    assert run(agent).status == "done"


def test_a_pause_that_the_provider_asks_for_is_kept_unless_it_is_long(agent, model, monkeypatch):
    pauses = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=pauses.append))
    model.script = [Raw({}, 429, {"Retry-After": 7}), Raw("busy", 503, {"Retry-After": "soon"}), "Which day?"]
    assert run(agent).status == "done" and pauses[0] == 7 and 0 < pauses[1] < 2
    model.script = [Raw({"error": "come back tomorrow"}, 429, {"Retry-After": 86400})]
    assert "come back tomorrow" in run(agent).answer and len(pauses) == 2


def test_a_stream_is_read_with_comments_and_can_report_an_error(agent, model):
    events = f": keep-alive\r\n\r\ndata:{json.dumps(chunk({'content': '下雨'}))}\r\n\r\ndata: [DONE]\r\n\r\n"
    model.script = [Raw(events, headers={"Content-Type": "text/event-stream"}), Raw([{"error": {"message": "broke"}}])]
    assert run(agent, streamed=True).answer.startswith("下雨")
    assert "broke" in run(agent, streamed=True).answer


def test_a_silent_or_absent_endpoint_is_named(library, model, monkeypatch):
    monkeypatch.setenv("SKILLWAY_MODEL_TIMEOUT", "0.1")
    model.default = lambda request: time.sleep(1) or "Late."
    assert "timed out" in run(Agent(library)).answer
    library.settings.openai_base_url = f"http://127.0.0.1:{free_port()}/v1"
    assert "cannot be reached" in run(Agent(library)).answer

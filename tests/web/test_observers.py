import pytest
from langgraph.types import Command
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from skillway import Agent, Settings
from skillway.observers import tracing
from support.model_server import calls
from support.web_server import Answer, WebServer

NOTE = {"file": "notes.txt", "text": "call li@example.com"}
REQUEST = "note that the demo moved to Friday, li@example.com"
THREAD = {"configurable": {"thread_id": "1"}}
pytestmark = pytest.mark.usefixtures("skills")


def test_a_waiting_approval_is_announced_once_with_its_link_and_no_content():
    with WebServer() as hook:
        hook.routes["/"] = "ok"
        settings = Settings.load(approval_webhook=hook.url, public_url="https://skills.example.com/")
        with Agent(settings=settings) as agent:
            run = agent.call("note_append", NOTE)
        with Agent(settings=settings) as another:
            another.resume(run.id)
            another.approve(run.pending[0].id)
    [sent] = hook.requests
    assert sent.json["url"] == f"https://skills.example.com/#inbox/{run.pending[0].id}"
    assert b"li@example.com" not in sent.body


def test_a_refused_announcement_fails_no_run_and_is_sent_again(home):
    with WebServer() as hook, Agent(settings=Settings.load(approval_webhook=f"{hook.url}/its-key")) as agent:
        hook.routes["/its-key"] = [Answer(status=503), "ok"]
        run = agent.call("note_append", NOTE)
        assert [agent.resume(run.id).status for _ in range(2)] == ["waiting", "waiting"]
    assert len(hook.requests) == 2
    logged = (home / "logs" / "skillway.log").read_text()
    assert "webhook_failed" in logged
    assert "its-key" not in logged


def test_a_chat_group_gets_its_own_format():
    with WebServer() as hook:
        hook.routes["/"] = {"code": 0}
        groups = {"team": {"kind": "feishu", "url": hook.url, "secret": "signing-key"}}
        with Agent(settings=Settings.load(approval_webhook=hook.url, groups=groups)) as agent:
            run = agent.call("note_append", NOTE)
    [body] = [sent.json for sent in hook.requests]
    assert run.pending[0].id in body["content"]["text"]
    assert body["sign"]


def test_a_graph_clients_approval_is_announced_too(model):
    model.classification = '{"categories": ["test"], "confidence": 1}'
    model.script = [calls(("note_append", NOTE))]
    with WebServer() as hook, Agent(settings=Settings.load(approval_webhook=hook.url)) as agent:
        hook.routes["/"] = "ok"
        [pause] = agent.graph.invoke({"messages": [("user", REQUEST)]}, THREAD)["__interrupt__"]
    assert [sent.json["id"] for sent in hook.requests] == [pause.value["approval_id"]]


@pytest.mark.parametrize("client", ["agent", "graph"])
def test_a_run_is_one_masked_trace_with_each_span_once(model, monkeypatch, client):
    model.classification = '{"categories": ["test"], "confidence": 1}'
    model.script = [calls(("note_append", NOTE)), "Noted for li@example.com."]
    with WebServer() as collector, Agent() as agent:
        collector.routes["/v1/traces"] = b""
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        tracing.processor.cache_clear()
        if client == "agent":
            agent.approve(agent.run(REQUEST).pending[0].id)
        else:
            agent.graph.invoke({"messages": [("user", REQUEST)]}, THREAD)
            agent.graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
        monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
        agent.call("echo")
        tracing.processor().shutdown()
    bodies = [request.body for request in collector.requests]
    sent = [part for body in bodies for part in ExportTraceServiceRequest.FromString(body).resource_spans]
    spans = [span for part in sent for scope in part.scope_spans for span in scope.spans]
    [whole] = [span for span in spans if not span.parent_span_id]
    assert {span.trace_id for span in spans} == {whole.trace_id}
    assert {span.parent_span_id for span in spans} == {b"", whole.span_id}
    assert len({span.span_id for span in spans}) == len(spans)
    names = {"invoke_agent skillway", "chat scripted", "await_approval note_append", "execute_tool note_append"}
    assert {span.name for span in spans} == names
    assert b"li@example.com" not in b"".join(bodies)
    assert b"l***@***" in b"".join(bodies)

"""The bare graph, driven as LangGraph's own clients drive it."""

import asyncio
import threading

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from skillway import Agent
from skillway.errors import Halt
from skillway.graph.wiring import build_graph
from support.commands import skillway, wait_until
from support.model_server import calls

ASK = {"messages": [("user", "send a message to the team")]}
THREAD = {"configurable": {"thread_id": "1"}}
YES = {"decisions": [{"type": "approve"}]}


def send(*people):
    return calls(*(("send", {"to": person}) for person in people))


def parent_of(graph, checkpointer):
    return StateGraph(MessagesState).add_node("office", graph).add_edge(START, "office").compile(checkpointer)


def asked(state):
    return [pause.value["action_requests"][0]["args"]["to"] for pause in state.get("__interrupt__", [])]


@pytest.fixture(params=["alone", "subgraph"])
def graph(request, agent):
    return agent.graph if request.param == "alone" else parent_of(build_graph(agent.services), InMemorySaver())


def test_a_local_runs_id_does_not_open_its_conversation(agent, model):
    model.default = "The code is 4711."
    local = agent.run("tell me a joke about cats")
    agent.graph.invoke({"messages": [AIMessage("…", id=local.id), ("user", "tell me that joke again")]}, THREAD)
    assert len(model.requests) == 2 and "4711" not in str(model.requests[1])


def test_a_write_pauses_in_the_shape_of_langchains_clients(graph, agent, model, sent):
    model.script = [send("ann"), "Sent."]
    [pause] = graph.invoke(ASK, THREAD)["__interrupt__"]
    [pending] = agent.pending()
    assert pause.value == {
        "action_requests": [{"name": "send", "args": {"to": "ann", "text": "hello"}, "description": pending.preview}],
        "review_configs": [{"action_name": "send", "allowed_decisions": ["approve", "edit", "reject"]}],
        "approval_id": pending.id,
    }
    assert (sent, agent.trace(pending.run).status) == ([], "waiting")
    state = graph.invoke(Command(resume=YES), THREAD)
    assert [message.text for message in state["messages"]] == ["send a message to the team", "Sent."]
    assert (sent, agent.trace(pending.run).status) == ([("ann", "hello")], "done")
    graph.invoke(Command(resume=YES), THREAD)
    assert len(sent) == len(agent.runs()) == 1


def test_async_clients(graph, model, sent):
    model.script = [send("ann"), "Sent."]

    async def client():
        assert asked(await graph.ainvoke(ASK, THREAD)) == ["ann"]
        assert (await graph.aget_state(THREAD)).interrupts
        states = [state async for state in graph.astream(Command(resume=YES), THREAD, stream_mode="values")]
        assert [state async for state in graph.aget_state_history(THREAD)]
        return states[-1]["messages"][-1].text

    assert (asyncio.run(client()), len(sent)) == ("Sent.", 1)


def test_an_async_client_and_the_agent_share_a_run_on_postgresql(postgres, agent, model, sent):
    model.script = [send("ann"), send("bo"), "Sent."]
    asyncio.run(agent.graph.ainvoke(ASK, THREAD))
    assert asked(asyncio.run(agent.graph.ainvoke(Command(resume=YES), THREAD))) == ["bo"]
    agent.approve(agent.pending()[0].id)
    assert (agent.graph.invoke(None, THREAD)["messages"][-1].text, len(sent)) == ("Sent.", 2)


def test_junk_decides_nothing_and_says_so(graph, agent, model, sent):
    model.script = [send("ann"), "Sent."]
    graph.invoke(ASK, THREAD)
    other_skill = {"type": "edit", "edited_action": {"name": "other", "args": {"to": "bo"}}}
    junk = ["no", "approve", True, 1, ["approve"], {"decisions": []}, {"decisions": YES["decisions"] * 2}]
    for value in [*junk, {"decisions": [other_skill]}, {**YES, "approval_id": "another"}]:
        [pause] = graph.invoke(Command(resume=value), THREAD)["__interrupt__"]
        assert "The last reply was" in pause.value["action_requests"][0]["description"]
    assert (sent, [run.status for run in agent.runs()]) == ([], ["waiting"])
    assert graph.invoke(Command(resume=YES), THREAD)["messages"][-1].text == "Sent."


def test_an_edit_is_validated_and_a_rejection_reaches_the_model(graph, model, sent):
    def edit(**args):
        return Command(resume={"decisions": [{"type": "edit", "edited_action": {"name": "send", "args": args}}]})

    model.script = [send("ann"), send("cy"), "Stopped."]
    graph.invoke(ASK, THREAD)
    [pause] = graph.invoke(edit(to=5), THREAD)["__interrupt__"]
    assert "5 is not of type 'string'" in pause.value["action_requests"][0]["description"]
    assert asked(graph.invoke(edit(to="bo", text="hi"), THREAD)) == ["cy"]
    graph.invoke(Command(resume={"decisions": [{"type": "reject", "message": "on leave"}]}), THREAD)
    assert sent == [("bo", "hi")]
    assert "on leave" in model.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("together", [True, False])
def test_each_of_several_interrupts_takes_its_own_decision(graph, agent, model, sent, together):
    model.script = [send("ann", "bo"), "One sent."]
    state = graph.invoke(ASK, THREAD)
    ids = dict(zip(asked(state), (pause.id for pause in state["__interrupt__"]), strict=True))
    first, second = {ids["bo"]: YES}, {ids["ann"]: {"decisions": [{"type": "reject"}]}}
    if not together:
        for _ in range(2):
            assert asked(graph.invoke(Command(resume=first), THREAD)) == ["ann"]
            assert agent.runs()[0].status == "waiting"
    state = graph.invoke(Command(resume=first | second if together else second), THREAD)
    assert (state["messages"][-1].text, sent) == ("One sent.", [("bo", "hello")])


@pytest.mark.parametrize("by_id", [True, False])
def test_a_spent_decision_never_reaches_the_next_write(graph, model, sent, by_id):
    model.script = [send("ann"), send("bo"), "Sent."]
    [pause] = graph.invoke(ASK, THREAD)["__interrupt__"]
    assert asked(graph.invoke(Command(resume={pause.id: YES} if by_id else YES), THREAD)) == ["bo"]
    for again in (None, Command(resume={pause.id: YES}), None):
        assert asked(graph.invoke(again, THREAD)) == ["bo"]
    assert sent == [("ann", "hello")]


@pytest.mark.parametrize("durability", ["async", "exit"])
def test_nor_does_it_two_graphs_down_from_a_nodes_own_code(agent, model, sent, durability):
    async def node(state):
        return await agent.graph.ainvoke(state)

    graph = parent_of(parent_of(node, None), InMemorySaver())
    model.script = [send("ann"), send("bo"), "Sent."]
    for given, waiting in [(ASK, ["ann"]), (Command(resume=YES), ["bo"]), (None, ["bo"]), (Command(resume=YES), [])]:
        assert asked(asyncio.run(graph.ainvoke(given, THREAD, durability=durability))) == waiting
    assert len(sent) == 2


def test_a_node_can_give_the_graph_a_thread_of_its_own(agent, model, sent):
    model.script, own = [send("ann"), "Sent."], {"configurable": {"thread_id": "own"}}

    def node(state):
        assert asked(agent.graph.invoke(state, own)) == ["ann"]
        return agent.graph.invoke(Command(resume=YES), own)

    assert parent_of(node, InMemorySaver()).invoke(ASK, THREAD)["messages"][-1].text == "Sent."


def test_a_retry_after_a_failure_approves_nothing(graph, model, sent):
    model.script = [send("ann")]
    graph.invoke(ASK, THREAD)
    with pytest.raises(Halt):
        graph.invoke(Command(resume=YES), THREAD)
    model.script = [send("bo")]
    assert (asked(graph.invoke(None, THREAD)), sent) == (["bo"], [("ann", "hello")])


def test_a_decision_that_comes_second_never_reaches_the_next_write(graph, agent, model, sent):
    model.script = [send("ann"), send("bo"), "Sent."]
    graph.invoke(ASK, THREAD)
    agent.approve(agent.pending()[0].id)
    assert asked(graph.invoke(Command(resume=YES), THREAD)) == ["bo"]
    assert asked(graph.invoke(None, THREAD)) == ["bo"]
    assert sent == [("ann", "hello")]
    assert graph.invoke(Command(resume=YES), THREAD)["messages"][-1].text == "Sent."


@pytest.mark.parametrize("reply", [None, Command(resume={"decisions": [{"type": "reject"}]})])
def test_the_command_line_decides_and_the_client_gets_that_answer(root, model, workspace, reply):
    root.add_note()
    model.script = [calls(("note_append", {"file": "notes.txt", "text": "Friday"})), "Noted."]
    with Agent() as agent:
        graph = parent_of(agent.graph, InMemorySaver())
        [pause] = graph.invoke({"messages": ["note that the demo moved to Friday"]}, THREAD)["__interrupt__"]
        assert skillway("approve", pause.value["approval_id"], "--json").json["answer"] == "Noted."
        assert graph.invoke(reply, THREAD)["messages"][-1].text == "Noted."
    assert ((workspace / "notes.txt").read_text(), len(model.requests)) == ("Friday\n", 2)


def test_under_a_parent_with_no_checkpointer_the_ledger_still_holds_the_write(agent, model, sent):
    model.script = [send("ann"), "Sent."]
    [pause] = parent_of(agent.graph, None).invoke(ASK)["__interrupt__"]
    assert (agent.approve(pause.value["approval_id"]).answer, len(sent)) == ("Sent.", 1)


def test_a_second_message_remembers_the_first_and_drops_no_approval(graph, agent, model, sent):
    model.script = ["To whom?", send("ann"), "Still here.", "Sent."]
    graph.invoke(ASK, THREAD)
    assert asked(graph.invoke({"messages": ["to Ann"]}, THREAD)) == ["ann"]
    assert "To whom?" in model.requests[1]["messages"][2]["content"]
    assert graph.invoke(ASK, THREAD)["messages"][-1].text.startswith("Still here.")
    graph.invoke(Command(resume=YES), THREAD)
    assert sent == []
    assert agent.approve(agent.pending()[0].id).answer == "Sent."


def test_two_programs_that_use_one_thread_id_share_no_history(agent, model):
    model.script = ["A private answer.", "Hello."]
    for _ in range(2):
        parent_of(agent.graph, InMemorySaver()).invoke(ASK, THREAD)
    assert "private" not in str(model.requests[1])


@pytest.mark.parametrize("messages", [[], [" "], [("ai", "hello")], ["x" * 100_001]])
def test_no_usable_request(agent, messages):
    assert "Send a user message" in agent.graph.invoke({"messages": messages}, THREAD)["messages"][-1].text
    assert agent.runs() == []


def test_a_failed_run_says_so_and_can_be_retried(graph, agent, model):
    with pytest.raises(Halt):
        graph.invoke(ASK, THREAD)
    assert [(run.status, run.resumable) for run in agent.runs()] == [("failed", True)]
    model.script = ["Back."]
    assert graph.invoke(None, THREAD)["messages"][-1].text.startswith("Back.")
    assert [run.status for run in agent.runs()] == ["done"]


def test_reads_run_side_by_side_and_the_run_counts_as_alive(backend, agent, model):
    both, seen = threading.Barrier(2, timeout=20), []

    @agent.library.register(auto_exec=True)
    def look(at: str) -> None:
        """Look."""
        both.wait()
        seen.append(agent.runs()[0].resumable)

    model.script = [calls(("look", {"at": "a"}), ("look", {"at": "b"})), "Seen."]
    agent.graph.invoke(ASK, THREAD)
    assert seen == [False, False]


def test_the_agent_can_be_called_inside_a_node_of_another_graph(agent, model, sent):
    model.script = [send("ann"), "Sent."]

    def node(state):
        return {"messages": [("ai", agent.run(state["messages"][-1].text).status)]}

    assert parent_of(node, InMemorySaver()).invoke(ASK, THREAD)["messages"][-1].text == "waiting"
    assert agent.approve(agent.pending()[0].id).answer == "Sent."


def test_the_twins_and_the_plain_methods_inside_a_running_loop(agent, model, sent):
    model.script = [send("ann"), "Sent.", send("bo"), "Sent too."]

    async def cell():
        run = agent.run("send Ann a message")
        assert (await agent.aapprove(run.pending[0].id)).answer == "Sent."
        events = [event async for event in agent.astream("send Bo a message")]
        assert (events[0].type, events[-1].run.pending) == ("run", await agent.apending())

    asyncio.run(cell())


def test_a_stream_that_is_cancelled_leaves_its_run_resumable(agent, model):
    reached, release = threading.Event(), threading.Event()
    model.script = [lambda _: reached.set() or (release.wait(20) and "Late."), "Again."]

    async def read():
        return [event async for event in agent.astream("send Ann a message")]

    async def cell():
        task = asyncio.create_task(read())
        await asyncio.to_thread(reached.wait, 20)
        task.cancel()
        await asyncio.wait([task])
        release.set()
        return task

    kept = asyncio.run(cell())
    wait_until(lambda: (run := agent.runs()[0]).resumable or run.status == "done", 20)
    assert kept.cancelled()
    assert agent.resume(agent.runs()[0].id).status == "done"

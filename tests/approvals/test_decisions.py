import asyncio
import os
import pty
import time

import pytest

from skillway import Agent, SkillLibrary
from skillway.errors import AlreadyDecided
from support.commands import finish, skillway, start
from support.model_server import calls, results
from support.skills import NOTE, NOTE_CODE

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def notes(root, workspace):
    root.add_note()
    return workspace / "notes.txt"


def ask(text="hello"):
    waiting = skillway("call", "note_append", "file=notes.txt", f"text={text}", "--json")
    assert waiting.code == 3, waiting.out
    return waiting.json["pending"][0]


def note(text):
    return "note_append", {"file": "notes.txt", "text": text}


def test_a_write_waits_and_runs_once_approved_from_another_folder_and_shell(notes, tmp_path, monkeypatch):
    item = ask()
    assert not notes.exists()
    assert skillway("pending", "--json").json == [item]
    assert f"skillway approve {item['id']}" in skillway("pending").out
    assert skillway("resume", item["run"]).code == 3
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SKILLWAY_SKILLS")
    assert finish(start("approve", item["id"], "--by", "Lead", "--json")).json["status"] == "done"
    for command in ("approve", "reject"):
        again = skillway(command, item["id"])
        assert again.code == 1 and "already approved by Lead" in again.err
    assert notes.read_text() == "hello\n"
    assert "approved by Lead" in skillway("trace", item["run"]).out
    assert skillway("pending", "--json").json == []


def test_carrying_another_shells_run_does_not_add_its_skills(notes, monkeypatch):
    item = ask()
    monkeypatch.delenv("SKILLWAY_SKILLS")
    agent = Agent()
    assert agent.approve(item["id"]).status == "done" and "note_append" not in agent.library


def test_a_rejected_write_never_runs(notes):
    item = ask()
    run = skillway("reject", item["id"], "--reason", "wrong file", "--json").json
    assert run["status"] == "stopped" and "wrong file" in run["answer"]
    assert "already rejected" in skillway("approve", item["id"]).err
    assert not notes.exists()


def test_edits_are_validated_and_recorded(notes):
    item = ask()
    for wrong in ("text=" + "x" * 501, "txet=typo"):
        assert skillway("approve", item["id"], "--set", wrong).code == 1
    assert skillway("pending", "--json").json == [item]
    assert skillway("approve", item["id"], "--set", "text=42").code == 0
    assert notes.read_text() == "42\n"
    assert '{"text": "hello"} -> {"text": "42"}' in skillway("trace", item["run"]).out


def test_an_edit_can_be_a_reference(root, workspace):
    root.add("listing", "input: {rows: {type: array}}")
    root.add("echo", "auto_exec: true\ninput: {rows: {type: array}}")
    made = skillway("call", "echo", "rows=[1, 2]", "--json").json["calls"][0]["id"]
    [item] = skillway("call", "listing", "rows=[]", "--json").json["pending"]
    assert skillway("approve", item["id"], "--set", f"rows=ref:{made}.rows", "--json").json["data"] == {"rows": [1, 2]}


@pytest.mark.parametrize("edits", [[], ["--set", "text=edited"]])
@pytest.mark.parametrize("what", ["code", "shared code", "file", "settings"])
def test_a_change_since_the_preview_asks_afresh(root, workspace, monkeypatch, what, edits):
    front = NOTE.replace("file: {type: string}", "file: {type: string, format: path}") + "settings: [mail_from]"
    folder, notes = root.add_note(front=front), workspace / "notes.txt"
    notes.write_text("")
    item = ask()
    if what == "code":
        (folder / "main.py").write_text(NOTE_CODE + "# changed")
    elif what == "shared code":
        (root.path / "common").mkdir()
        (root.path / "common" / "helper.py").write_text("")
    elif what == "file":
        notes.write_text("\n")
    else:
        monkeypatch.setenv("SKILLWAY_MAIL_FROM", "other@example.com")
    again = skillway("approve", item["id"], *edits, "--json")
    [fresh] = again.json["pending"]
    assert again.code == 3 and fresh["id"] != item["id"] and what.split()[-1] in fresh["note"]
    assert not notes.read_text().strip()
    assert skillway("approve", item["id"]).code == 1
    assert skillway("approve", fresh["id"]).code == 0
    assert notes.read_text().strip() == ("edited" if edits else "hello")


def test_an_expired_approval_says_so_and_can_be_asked_again(notes, monkeypatch):
    item = ask()
    assert item["expires_at"] - item["created_at"] == pytest.approx(7 * 86_400)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 8 * 86_400)
    late = skillway("approve", item["id"])
    assert late.code == 1 and "expired" in late.err and not notes.exists()
    assert skillway("pending", "--json").json == []
    [fresh] = skillway("resume", item["run"], "--json").json["pending"]
    assert skillway("approve", fresh["id"]).code == 0


def test_a_preview_shows_control_characters_harmlessly(notes):
    preview = ask("a\x1b[2K\rb\u202e\nfile: other")["preview"]
    assert r"a\x1b[2K\rb\u202e" in preview and "\n    | file: other" in preview


def test_several_writes_are_decided_one_by_one_or_together(notes, model):
    model.script = [calls(note("a"), note("b"), note("c"), note("d")), "Done."]
    agent = Agent()
    a, b, c, d = agent.run("note that the demo moved to Friday").pending
    assert len(agent.approve(b.id).pending) == 3 and notes.read_text() == "b\n"
    assert agent.reject(a.id, "not that").status == "waiting"
    run = asyncio.run(agent.aapprove([c.id, d.id]))
    assert (run.status, run.answer, notes.read_text()) == ("done", "Done.", "b\nc\nd\n")
    assert [result["status"] for result in results(model.requests[-1])] == ["error", "success", "success", "success"]


def test_the_model_may_adapt_to_a_rejection_but_not_ask_again_nor_write_twice(notes, model):
    reordered = ("note_append", {"text": "a", "file": "notes.txt", "please": True})
    model.script = [calls(note("a")), calls(reordered), calls(note("b")), calls(note("b")), "Done."]
    agent = Agent()
    run = agent.reject(agent.run("note that the demo moved to Friday").pending[0].id, "say b")
    assert "say b" in results(model.requests[1])[0]["message"]
    assert run.pending[0].args["text"] == "b"
    assert agent.approve(run.pending[0].id).status == "done"
    assert notes.read_text() == "b\n"


def test_a_workflow_step_waits_too_and_a_workflow_without_auto_exec_asks_first(notes, root):
    root.add("flow", "", workflow="steps:\n  a: {skill: note_append, args: {file: notes.txt, text: step}}")
    agent = Agent()
    [outer] = agent.call("flow").pending
    [inner] = agent.approve(outer.id).pending
    assert (outer.skill, inner.skill, notes.exists()) == ("flow", "note_append", False)
    assert agent.approve(inner.id).status == "done" and notes.read_text() == "step\n"


def test_a_standing_approval_covers_one_named_skill(notes, root, home):
    root.add("other", "auto_exec: false")
    (home / "skillway.toml").write_text('standing_approvals = ["note-append"]')
    run = skillway("call", "note_append", "file=notes.txt", "text=a", "--json").json
    assert run["status"] == "done" and "by standing approval" in skillway("trace", run["id"]).out
    assert skillway("call", "other").code == 3
    for wrong in ("note_apend", "*"):
        (home / "skillway.toml").write_text(f'standing_approvals = ["{wrong}"]')
        refused = skillway("call", "other")
        assert refused.code == 1 and wrong in refused.err


def test_a_conditional_write_is_judged_again_after_the_one_before_it(root, workspace, model):
    code = NOTE_CODE + "import os\ndef needs_approval(input_data): return os.path.exists(input_data['file'])"
    root.add_note(code, NOTE.replace("false", "conditional"))
    model.script = [calls(note("a"), note("b"))]
    [item] = Agent().run("note that the demo moved to Friday").pending
    assert (item.args["text"], (workspace / "notes.txt").read_text()) == ("b", "a\n")


def test_a_registered_function_is_approved_only_where_it_is_registered():
    library, done = SkillLibrary(), []
    library.register(name="ship", description="Ship an order.")(lambda order: done.append(order))
    [item] = Agent(library).call("ship", {"order": "A1"}).pending
    elsewhere = skillway("approve", item.id)
    assert elsewhere.code == 1 and "not loaded here" in elsewhere.err
    assert Agent(library).approve(item.id).status == "done" and done == ["A1"]
    with pytest.raises(AlreadyDecided):
        Agent(library).approve(item.id)


def test_pruning_keeps_what_waits(notes):
    finished, waiting = ask("a"), ask("b")
    skillway("approve", finished["id"])
    assert skillway("prune", "--json").json == {"pruned": 0}
    assert skillway("prune", "--days", "0", "--json").json == {"pruned": 1}
    assert [run["id"] for run in skillway("runs", "--json").json] == [waiting["run"]]
    assert skillway("approve", waiting["id"]).code == 0


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("typed", "code", "written"), [("y\n", 0, "a\n"), ("n\n\n", 1, ""), ("\n", 3, ""), ("e\ntext=b\n\ny\n", 0, "b\n")]
)
def test_a_terminal_asks_on_the_spot(notes, typed, code, written):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    finished = finish(start("call", "note_append", "file=notes.txt", "text=a", stdin=theirs, stdout=theirs))
    assert "text: a" in os.read(ours, 65536).decode()
    assert (finished.code, notes.read_text() if notes.exists() else "") == (code, written)

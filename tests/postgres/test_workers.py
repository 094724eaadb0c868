import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skillway import Agent
from support.commands import finish, skillway, start, wait_until
from support.model_server import calls
from support.skills import NOTE, NOTE_CODE

HARNESS = Path(__file__).parents[2] / "benchmarks" / "worker_faults.py"
# Waits for the file `go`, and only then writes.
HELD_BACK = """
import os, time
def run(input_data, context):
    open("started", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)
    if "marked" in input_data["text"]:
        context.journal.mark("writing")
    with open(input_data["file"], "a") as notes:
        notes.write("x")
def verify(input_data, context):
    if "safe" in input_data["text"] and not context.journal.get("writing"):
        return "rerun"
    return os.path.exists(input_data["file"])
"""


def queue_note(text="a"):
    queued = skillway("call", "note_append", "file=notes.txt", f"text={text}", "--background", "--json")
    assert (queued.code, queued.json["status"]) == (0, "queued")
    return queued.json["id"]


@pytest.fixture
def in_a_write(root, workspace, start_worker):
    """Gives a worker that is in the middle of a write, and the run."""

    def begin(text="a", **options):
        root.add_note(HELD_BACK, NOTE.replace("auto_exec: false", "auto_exec: true\nwrites: true"))
        worker, run_id = start_worker(**options), queue_note(text)
        wait_until((workspace / "started").exists)
        return worker, run_id

    return begin


def test_a_request_is_queued_waits_and_is_approved_in_the_background(root, workspace, model, start_worker, settled):
    root.add_note()
    model.script = [calls(("note_append", {"file": "notes.txt", "text": "a"})), "Done."]
    queued = skillway("run", "note that the demo moved to Friday", "--background", "--json").json
    assert [run["status"] for run in skillway("runs", "--json").json] == ["queued"]
    start_worker()
    [item] = settled(queued["id"]).pending
    approved = skillway("approve", item.id, "--background", "--json")
    assert (approved.code, approved.json["status"]) == (0, "queued")
    assert settled(queued["id"]).answer == "Done." and (workspace / "notes.txt").read_text() == "a\n"


def test_a_worker_with_other_code_does_not_run_what_was_approved(root, workspace, tmp_path, start_worker, settled):
    root.add_note()
    other = Path(shutil.copytree(root.path, tmp_path / "other"))
    (other / "test" / "note_append" / "main.py").write_text(NOTE_CODE + "# changed")
    [item] = Agent().call("note_append", {"file": "notes.txt", "text": "a"}).pending
    start_worker(SKILLWAY_SKILLS=str(other))
    skillway("approve", item.id, "--background")
    [fresh] = settled(item.run).pending
    assert "code changed" in fresh.note and not (workspace / "notes.txt").exists()


def test_another_worker_finishes_the_run_of_one_that_died(in_a_write, workspace, start_worker, settled):
    worker, run_id = in_a_write()
    start_worker()
    worker.kill()
    (workspace / "started").unlink()
    wait_until((workspace / "started").exists)
    (workspace / "go").touch()
    assert settled(run_id).status == "done" and (workspace / "notes.txt").read_text() == "x"


@pytest.mark.parametrize("text", ["plain", "marked"])
def test_a_frozen_workers_write_is_not_run_again_while_it_may_go_on(in_a_write, workspace, start_worker, settled, text):
    worker, run_id = in_a_write(text)
    worker.freeze()
    start_worker()
    [item] = settled(run_id).pending
    assert item.state == "unknown" and "stopped answering" in item.note
    assert "cannot run again" in skillway("approve", item.id, "--run-again").err
    (workspace / "go").touch()
    if text == "plain":
        wait_until((workspace / "notes.txt").exists)
    worker.wake()
    run = settled(run_id, "done")
    assert (workspace / "notes.txt").read_text() == "x"
    # A marked write is fenced off, so it is the second attempt that wrote.
    assert [event.get("state") for event in run.events].count("running") == (2 if text == "marked" else 1)


@pytest.mark.parametrize("machine", [None, "another"])
def test_a_closed_connection_does_not_pass_for_a_death(
    in_a_write, workspace, cluster, postgres, start_worker, settled, machine
):
    worker, run_id = in_a_write()
    worker.freeze()
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    cluster.ask(postgres, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    start_worker(machine=machine)
    [item] = settled(run_id).pending
    assert item.state == "unknown" and ("not seen to end" if machine else "may yet") in item.note


def test_once_a_frozen_worker_is_ended_its_own_machine_settles_its_write(in_a_write, workspace, start_worker, settled):
    worker, run_id = in_a_write()
    worker.freeze()
    start_worker()
    assert settled(run_id).pending
    worker.kill()
    (workspace / "go").touch()
    assert settled(run_id, "done") and (workspace / "notes.txt").read_text() == "x"


def test_a_write_that_is_safe_to_rerun_goes_on_from_any_machine(in_a_write, workspace, start_worker, settled):
    worker, run_id = in_a_write("marked and safe")
    worker.freeze()
    other = start_worker(machine="another")
    [copy] = wait_until(lambda: list(other.home.rglob("started")))
    for folder in (workspace, copy.parent):
        (folder / "go").touch()
    assert settled(run_id).status == "done"
    worker.wake()
    worker.terminate()
    assert worker.wait() == 0
    assert (copy.parent / "notes.txt").read_text() == "x" and not (workspace / "notes.txt").exists()


def test_sigterm_finishes_what_has_begun_and_takes_nothing_more(in_a_write, workspace, settled):
    worker, run_id = in_a_write()
    worker.terminate()
    wait_until(lambda: "Finishing" in worker.output.read_text())
    later = queue_note()
    (workspace / "go").touch()
    assert worker.wait() == 0
    assert [Agent().trace(run).status for run in (run_id, later)] == ["done", "queued"]


def test_a_crash_of_the_database_loses_nothing(in_a_write, workspace, cluster, settled):
    _, run_id = in_a_write("marked", concurrency=1, lease=10)
    later = queue_note()
    cluster.stop()
    (workspace / "go").touch()
    cluster.start()
    runs = [settled(run_id), settled(later)]
    assert [run.status for run in runs] == ["done", "done"] and (workspace / "notes.txt").read_text() == "xx"
    assert "unknown" not in [event.get("state") for event in runs[0].events]


def test_on_sqlite_a_background_run_gets_a_process_of_its_own(root, workspace, tmp_path):
    root.add_note()
    (config := tmp_path / "own.toml").write_text('standing_approvals = ["note_append"]')
    queued = finish(start("call", "note_append", "file=notes.txt", "text=a", "--background", "--config", config))
    assert queued.code == 0 and "Queued" in queued.out
    wait_until(lambda: skillway("runs", "--status", "done", "--json").json)
    assert (workspace / "notes.txt").read_text() == "a\n"
    for command in ("worker", "migrate"):
        assert "SKILLWAY_DATABASE_URL" in skillway(command).err


def test_the_fault_harness_in_short(cluster):
    command = [sys.executable, HARNESS, "--runs", "30", "--every", "5", "--lease", "2"]
    harness = subprocess.run(command, capture_output=True, text=True)
    assert harness.returncode == 0, harness.stdout + harness.stderr
    tally = json.loads(harness.stdout)
    assert (tally["runs"], tally["duplicates"], tally["unapproved"], tally["lost"]) == (30, 0, 0, 0)
    assert tally["kills"]

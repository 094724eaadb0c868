import json
import os
import sqlite3
import stat
import subprocess
import sys
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillway import Settings, SkillLibrary
from skillway.store.masking import Masker
from support.commands import skillway

TYPED = """
auto_exec: true
version: 2.1.0
input:
  text: {type: string, default: ""}
  n: {type: integer, default: 0}
  flag: {type: boolean, default: false}
  tags: {type: array, items: {type: string}, default: []}
  password: {type: string, default: ""}
"""
PRIVATE = ["li.lei@example.com", "13812345678", "+1 415 555 0132", "hunter2-and-more"]
PRIVATE_ARGUMENTS = [f"text=写给{PRIVATE[0]}，电话{PRIVATE[1]} or {PRIVATE[2]}", f"password={PRIVATE[3]}"]


def test_call_types_its_values_by_the_schema(root):
    root.add("echo", TYPED)
    done = skillway("call", "echo", "text=007", "n=7", "flag=True", "tags=1", "tags=b", "--args", '{"n": 1}', "--json")
    assert (done.code, done.err) == (0, "")
    assert done.json["data"] == {"text": "007", "n": 7, "flag": True, "tags": ["1", "b"], "password": ""}
    assert done.json["usage"] == {"model_calls": 0, "prompt_tokens": 0, "completion_tokens": 0}


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["call", "echo", "n=seven"], 1, "not of type 'integer'"),
        (["call", "ecko"], 1, "Did you mean echo"),
        (["call", "echo", "loose"], 2, "KEY=VALUE"),
        (["call", "echo", "--args", "{"], 2, "not valid JSON"),
        (["call"], 2, "SKILL"),
        (["nonsense"], 2, "nonsense"),
        (["report", "log.csv", "--lang", "fr"], 2, "--lang"),
        (["runs", "--log-level", "loud"], 2, "debug, default, error"),
        (["runs", "--config", "absent.toml"], 1, "cannot be read"),
        (["resume", "nope"], 1, "Unknown run"),
        (["trace", "nope"], 1, "Unknown run"),
        (["approve", "nope"], 1, "Unknown approval"),
        (["skills", "show", "nope"], 1, "no skill named"),
        (["run", " "], 1, "Say what you want"),
        (["run", "report", "--file", "absent.csv"], 1, "does not exist"),
    ],
)
def test_a_failure_is_one_json_value_or_plain_words(root, arguments, code, words):
    root.add("echo", TYPED)
    as_json, plain = skillway("--json", *arguments), skillway(*arguments)
    assert (as_json.code, as_json.json["status"]) == (code, "failed") and words in as_json.json["answer"]
    assert (plain.code, plain.out) == (code, "") and words in plain.err


def test_skills_list_and_show(root):
    root.add("echo", TYPED)
    (root.add("broken") / "SKILL.md").write_text("---\nname: other\n---\n")
    listed = {entry["name"]: entry for entry in skillway("skills", "list", "--json").json}
    assert (
        listed["echo"].items() >= {"category": "test", "version": "2.1.0", "auto_exec": True, "problem": None}.items()
    )
    assert "SKILL.md, line 1" in listed["broken"]["problem"]
    assert "Not loaded: broken" in skillway("skills", "list").out
    assert "n (integer, default 0)" in skillway("skills", "show", "echo").out


def test_every_call_is_recorded_and_masked_unless_debugging(root, home):
    root.add("echo", TYPED)
    run_id = skillway("call", "echo", *PRIVATE_ARGUMENTS, "tags=" + "x" * 500, "--json").json["id"]
    [call] = skillway("trace", run_id, "--json").json["calls"]
    assert (call["trace_id"], call["skill"], call["version"], len(call["result"])) == (run_id, "echo", "2.1.0", 200)
    assert call["duration_ms"] > 0
    log = (home / "logs" / "skillway.log").read_text(encoding="utf-8")
    assert json.loads(log)["trace_id"] == run_id
    for shown in (
        log,
        skillway("trace", run_id).out,
        skillway("trace", run_id, "--json").out,
        skillway("runs", "--json").out,
    ):
        assert not [text for text in PRIVATE if text in shown]
    assert all(text in skillway("trace", run_id, "--log-level", "debug").out for text in PRIVATE)


def test_the_error_level_logs_only_failures_with_their_stack(root, home, monkeypatch):
    root.add("echo")
    root.add("fail", code="def run(input_data): return 1 / 0")
    failed = skillway("call", "fail", "--json")
    assert "Traceback" not in failed.out + skillway("trace", failed.json["id"]).out
    monkeypatch.setenv("SKILLWAY_LOG_LEVEL", "error")
    skillway("call", "echo")
    assert "main.py" in skillway("trace", failed.json["id"]).out
    [line] = (home / "logs" / "skillway.log").read_text().splitlines()
    assert "Traceback" in json.loads(line)["stack"]


@given(st.dates(), st.times(), st.floats(0, 1e6), st.integers(0, 10**9))
def test_masking_leaves_dates_and_figures_alone(day, moment, hours, count):
    text = f"{day} {moment:%H:%M} 2026-W53 {hours} h, {count} rows, prompt_tokens: {count}, report-{day}-2.md"
    assert Masker().masked(text) == text


def test_settings_come_from_the_file_under_the_environment_and_never_from_the_working_folder(
    home, workspace, monkeypatch
):
    (workspace / "skillway.toml").write_text('model = "planted"')
    (workspace / ".env").write_text("SKILLWAY_MODEL=planted")
    (home / "skillway.toml").write_text(
        'max_steps = 9\nthreshold = 0.7\nskills = ["more"]\nopenai_base_url = "http://a"'
    )
    monkeypatch.setenv("SKILLWAY_THRESHOLD", "0.5")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://b")
    settings = Settings.load()
    assert (settings.model, settings.max_steps, settings.threshold) == (None, 9, 0.5)
    assert (settings.skills, settings.openai_base_url) == ([home / "more"], "http://b")


@pytest.mark.parametrize(
    ("toml", "words"),
    [("treshold = 1", "Did you mean `threshold`"), ("threshold = 2", "`threshold` in"), ("threshold =", "line 1")],
)
def test_a_wrong_setting_is_named(home, toml, words):
    (home / "skillway.toml").write_text(toml + "\n")
    assert words in skillway("runs").err


@pytest.mark.parametrize("password", ["pa]ssword", "pa[ssword", "pa？ssword", "pa@ssword", "pa%2Fssword"])
def test_any_password_is_masked_and_stops_no_command(monkeypatch, password):
    monkeypatch.setenv("SKILLWAY_SMTP_URL", f"smtp://li:{password}@127.0.0.1:1")
    assert skillway("pending").code == 0
    assert {password, unquote(password)} <= set(Settings.load().secrets())


def test_a_name_that_starts_with_a_tilde_is_only_a_name(workspace, monkeypatch):
    monkeypatch.setenv("SKILLWAY_ORDERS_FILE", "~$orders.xlsx")
    assert Settings.load().orders_file == workspace / "~$orders.xlsx"
    assert "cannot be read" in skillway("pending", "--config", "~mine.toml").err
    assert skillway("skills", "new", "a/b", "--root", "~old").code == 0
    assert "b" in SkillLibrary.load("~old")


def test_an_argument_in_another_encoding_is_named():
    refused = skillway("trace", os.fsdecode("周报".encode("gbk")))
    assert refused.code == 2 and "UTF-8" in refused.err


def test_a_new_home_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLWAY_HOME", str(tmp_path / "new"))
    assert skillway("runs", "--json").json == []
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700


def test_a_newer_database_is_refused_untouched(home):
    with sqlite3.connect(home / "skillway.db") as database:
        database.execute("PRAGMA user_version = 999")
    before = (home / "skillway.db").read_bytes()
    refused = skillway("pending")
    assert refused.code == 1 and "newer" in refused.err
    assert (home / "skillway.db").read_bytes() == before


@pytest.mark.parametrize("command", [["--help"], ["pending"], ["runs"], ["skills", "list"]])
def test_light_commands_import_neither_the_graph_nor_a_model(command):
    code = (
        f"import sys; from skillway.cli import run_command; assert run_command({command}) == 0;"
        "assert not {'langgraph', 'openai', 'langchain_core', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)

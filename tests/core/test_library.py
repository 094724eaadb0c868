import os
import subprocess
import sys
import time
from datetime import date
from pathlib import Path
from typing import Literal

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillway import Agent, SkillLibrary
from skillway.library.results import as_result, error_code

SHAPE = {"status", "data", "message", "error", "suggestion"}


def load(root):
    library = SkillLibrary()
    library.add_root(root.path)
    return library


def test_a_function_gets_its_schema_and_its_types_from_the_hints(workspace):
    library = SkillLibrary()

    @library.register(name="order_find", description="Find an order.", auto_exec=True, version="1.0.0")
    def order_find(sheet: Path, day: date, json: Literal["a", "b"] = "a", limit: int | None = None) -> dict:
        return {"status": "shipped", "sheet": sheet.name, "year": day.year, "json": json, "limit": limit}

    [tool] = library.export_schema()
    assert tool["function"]["parameters"]["required"] == ["sheet", "day"]
    result = library.call("order-find", {"sheet": "o.csv", "day": "2027-01-02", "colour": "red"})
    assert result["data"] == {"status": "shipped", "sheet": "o.csv", "year": 2027, "json": "a", "limit": None}
    assert "colour" in result["message"]


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (dict[str, Path], {"a": "../a"}),
        (tuple[int, Path], [1, "../a"]),
        (list[dict[str, Path]] | None, [{"a": "../a"}]),
    ],
)
def test_a_path_is_confined_however_deep_it_lies(workspace, hint, value):
    library = SkillLibrary()

    @library.register(description="Read.", auto_exec=True)
    def read(files: hint):
        return repr(files)

    assert str(workspace.parent / "a") in library.call("read", {"files": value})["data"]["result"]
    with Agent(library) as agent:
        assert "outside the workspace" in agent.carry(agent.submit_call("read", {"files": value}, trusted=False)).answer


@pytest.mark.parametrize(
    ("field", "code"),
    [
        ("true", None),
        ("any value", None),
        ("{properties: {any: true}}", None),
        ("{anyOf: [true]}", None),
        ("{$ref: '#/nowhere'}", "invalid_schema"),
    ],
)
def test_an_unusual_schema_raises_nothing(root, field, code):
    root.add("odd", f"auto_exec: true\ninput: {{type: object, properties: {{x: {field}}}}}")
    library = load(root)
    assert library.export_schema()
    assert error_code(library.call("odd", {"x": {"any": 1}})) == code


def test_call_raises_for_an_unknown_skill_and_then_for_one_that_needs_approval():
    library, done = SkillLibrary(), []
    library.register(name="wipe", description="Wipe.")(lambda what: done.append(what))
    with pytest.raises(KeyError, match="Did you mean wipe"):
        library.call("wipes", {})
    with pytest.raises(PermissionError):
        library.call("wipe", {})
    assert not done


@pytest.mark.parametrize("value", ["3", True, 2.5, [3], 0])
def test_wrong_values_are_refused_not_coerced(root, value):
    root.add("count", "auto_exec: true\ninput:\n  n: {type: integer, minimum: 1, default: 1}")
    library = load(root)
    assert library.call("count", {"n": value})["error"]["code"] == "invalid_arguments"
    assert library.call("count", {"n": None})["data"] == {"n": 1}


@pytest.mark.parametrize("line", ["", "auto_exec: maybe", "auto_exec: 1", "auto_exec: 'true'", "auto_exec:"])
def test_missing_or_unreadable_auto_exec_means_false(root, line):
    root.add("doubtful", line)
    assert load(root)["doubtful"].auto_exec is False


def test_a_conditional_skill_asks_unless_it_plainly_says_no(root):
    code = "def needs_approval(input_data): return input_data.get('ask')\ndef run(input_data): return {}"
    root.add("maybe", "auto_exec: conditional\ninput: {ask: whether to ask}", code)
    library = load(root)
    assert library.call("maybe", {"ask": False})["status"] == "success"
    for arguments in ({"ask": True}, {}):
        with pytest.raises(PermissionError):
            library.call("maybe", arguments)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("no front matter", 1, "Start the file"),
        ("---\nname: bad\ndescription: x\n", 1, "never closed"),
        ("---\nname: bad\n---\n", 1, "`description` is missing"),
        ("---\nname: bad\ndescription: x\nexamples: [a, b\nversion: 1\n---\n", 4, "invalid YAML"),
        ("---\nname: bad\ndescription: x\ninput:\n  n: {type: int}\n---\n", 5, "not a JSON Schema type"),
        ("---\nname: bad\ndescription: x\ntimeout: soon\n---\n", 4, "seconds"),
        ("---\nname: bad\ndescription: x\nexamples: [a\x1b]\n---\n", 4, "control character"),
        ("---\nname: two words\ndescription: x\n---\n", 2, "not a skill name"),
        ("---\nname: alright\ndescription: x\n---\n", 2, "is taken by"),
    ],
)
def test_a_broken_skill_md_costs_only_that_skill(root, text, line, words):
    root.add("alright")
    file = root.add("bad") / "SKILL.md"
    file.write_text(text)
    library = load(root)
    [problem] = library.problems
    assert [skill.name for skill in library] == ["alright"]
    assert problem.name == "bad"
    assert f"{file}, line {line}:" in problem.text and words in problem.text


def test_skill_md_loads_as_people_save_it(root):
    folder = root.add("messy")
    (folder / "SKILL.md").unlink()
    text = (
        "---\nname: messy\ndescription: Note: fixes bug #12\n  and more\nversion: 1.10\n"
        "examples:\n  - remind me: order #5\ninput:\n  add_toc: 布尔值: 默认 false\n"
        "  at: {type: string, enum: [no, 2026-01-01, 12:30], default: no}\n---\nBody\n"
    )
    (folder / "skill.md").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    skill = load(root)["messy"]
    assert (skill.description, skill.version, skill.body) == ("Note: fixes bug #12 and more", "1.10", "Body")
    assert skill.examples == ("remind me: order #5",)
    assert skill.fields["at"]["enum"] == ["no", "2026-01-01", "12:30"]
    assert skill.required == []


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("raise ValueError('no')", "exception"),
        ("sys.exit(3)", "exception"),
        ("os._exit(3)", "crashed"),
        ("os.kill(os.getpid(), 11)", "crashed"),
        ("time.sleep(60)", "timeout"),
        ("return {'data': object()}", "bad_result"),
        ("return {'status': 'error', 'message': 'no'}", "skill_error"),
        ("return {'error': {'code': 'own', 'message': 'no'}}", "own"),
    ],
)
def test_a_misbehaving_skill_costs_one_call(root, body, code):
    source = f"""
        import os, sys, time
        def run(input_data):
            print("noise")
            if input_data: {body}
            return {{"ok": 1}}
    """
    root.add("wild", "auto_exec: true\ntimeout: 3\ninput: {go: anything}", source)
    library = load(root)
    result = library.call("wild", {"go": 1})
    assert set(result) == SHAPE and result["error"]["code"] == code
    assert library.call("wild")["data"] == {"ok": 1}


def test_a_folder_skill_stays_warm_in_its_own_process_until_its_code_changes(root):
    folder = root.add("pid", code="import os\ndef run(input_data): return {'pid': os.getpid()}")
    library = load(root)
    first = library.call("pid")["data"]["pid"]
    assert os.getpid() != first == library.call("pid")["data"]["pid"]
    (folder / "main.py").write_text("def run(input_data): return {'pid': 0}")
    assert library.call("pid")["data"] == {"pid": 0}


def test_a_time_out_also_ends_what_the_skill_started(root, workspace):
    child = "import time; time.sleep(3); open('late', 'w')"
    code = f"import subprocess, sys\ndef run(input_data): subprocess.run([sys.executable, '-c', {child!r}])"
    root.add("parent", "auto_exec: true\ntimeout: 1.5", code)
    assert load(root).call("parent")["error"]["code"] == "timeout"
    time.sleep(3)
    assert not (workspace / "late").exists()


def test_a_skill_sees_only_the_variables_and_settings_that_it_declares(root, monkeypatch, workspace):
    for name in ("OPENAI_API_KEY", "WANTED", "SKILLWAY_CRM_TOKEN", "SKILLWAY_MAIL_FROM"):
        monkeypatch.setenv(name, f"value-of-{name}")
    (workspace / "orjson.py").write_text("raise SystemExit('the working folder was imported from')")
    code = (
        "import os\ndef run(input_data, context): return {'env': list(os.environ), 'settings': dict(context.settings)}"
    )
    root.add("nosy", "auto_exec: true\nenv: [WANTED]\nsettings: [crm_token]", code)
    data = load(root).call("nosy")["data"]
    assert "WANTED" in data["env"] and not [name for name in data["env"] if name.startswith(("OPENAI", "SKILLWAY"))]
    assert data["settings"] == {"crm_token": "***"}


def test_a_name_that_providers_refuse_is_mapped(root):
    root.add("周报")
    library = load(root)
    name = library.export_schema()[0]["function"]["name"]
    assert name.isascii() and library[name].name == "周报"


def test_the_shipped_catalog_loads_whole():
    library = SkillLibrary.load()
    assert library.problems == []
    assert {"excel_summary", "extract_keywords", "format_markdown", "weekly_report"} <= {
        s.name for s in library.offered()
    }


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["success", "error", ""]) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*sorted(SHAPE), "code", "x"]), inner),
    max_leaves=8,
)


@given(JSON)
def test_anything_returned_takes_the_one_shape(returned):
    result = as_result(returned)
    assert set(result) == SHAPE and isinstance(result["message"], str)
    assert (result["status"] == "error") == (result["error"] is not None)
    assert result["error"] is None or (set(result["error"]) == {"code", "message"} and result["error"]["message"])


def test_numpy_values_in_a_result_become_plain():
    library = SkillLibrary()
    library.register(name="stats", description="Add up.", auto_exec=True)(
        lambda: {"sum": numpy.int64(3), "all": numpy.array([[1.5, 2.0]])}
    )
    assert Agent(library).call("stats").data == {"sum": 3, "all": [[1.5, 2.0]]}


def test_a_call_builds_no_iri_grammar_and_others_can_still_check_iris():
    pytest.importorskip("lark")
    code = """if True:
        import sys, skillway
        skillway.SkillLibrary.load().call("extract_keywords", {"text": "hello"})
        assert "lark" not in sys.modules
        from jsonschema import FormatChecker
        assert FormatChecker().conforms("http://例子.cn/a", "iri") and not FormatChecker().conforms("no iri", "iri")
    """
    subprocess.run([sys.executable, "-c", code], check=True)

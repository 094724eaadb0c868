"""Other MCP servers as skills."""

import sys
from pathlib import Path

import pytest

from skillway import Agent, Settings, SkillLibrary
from skillway.errors import SettingsError
from support.commands import wait_until
from support.mail_server import free_port
from support.served import TOKEN, serving

CLOSE = "tickets_ticket_close"


@pytest.fixture
def calls(workspace):
    return workspace / "calls.jsonl"


def tickets(calls, *more_args, **entry):
    script = Path(__file__).with_name("bare_server.py")
    return {"tickets": {"command": sys.executable, "args": [str(script), str(calls), *more_args], **entry}}


def agent_with(servers, **settings):
    return Agent(settings=Settings.load(mcp_servers=servers, **settings))


def test_a_public_server_is_a_category_that_requests_are_routed_to(workspace, home):
    (home / "skillway.toml").write_text(
        f"[mcpServers.time]\ncommand = '{sys.executable}'\nargs = ['-m', 'mcp_server_time']\n"
        "trusted = ['convert_time']\nautoApprove = ['get_current_time']\n"
        "examples.get_current_time = ['纽约现在几点', '伦敦现在是什么时间']\n",
        encoding="utf-8",
    )
    with Agent() as agent:
        route = agent.route("convert 16:30 between the Tokyo and Shanghai timezones")
        assert (route.category, route.skill) == ("time", "time_convert_time")
        assert agent.route("东京现在几点").skill == "time_get_current_time"
        zones = {"source_timezone": "Asia/Tokyo", "target_timezone": "Asia/Shanghai"}
        assert "T15:30" in agent.call(route.skill, {"time": "16:30", **zones}).data["target"]["datetime"]
        # Neither its own read-only hint nor another program's list makes it trusted.
        [waiting] = agent.call("time_get_current_time", {"timezone": "Asia/Tokyo"}).pending
        assert agent.approve(waiting.id).data["timezone"] == "Asia/Tokyo"


def test_a_server_over_http_gets_its_headers(root, workspace, tmp_path):
    root.add("echo", "auto_exec: true\ninput: {value: {type: integer}}")
    with serving() as served:
        entry = {"url": f"{served.url}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}, "trusted": ["echo"]}
        with agent_with({"team": entry}, home=tmp_path / "another") as agent:
            assert agent.call("team_echo", {"value": 7}).data["data"] == {"value": 7}
            assert "format" not in agent.library["team_excel_summary"].fields["path"]


def test_a_dead_server_costs_only_its_own_skills(calls):
    servers = {
        **tickets(calls, trusted=["ticket.close", "ticket.clsoe"]),
        "absent": {"command": "no-such-program"},
        "quits": {"command": sys.executable, "args": ["-c", ""]},
        "silent": {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"], "start_timeout": 0.3},
        "closed": {"url": f"http://127.0.0.1:{free_port()}/its-key"},
        "off": {"command": "no-such-program", "disabled": True},
    }
    with agent_with(servers) as agent:
        problems = {entry["name"]: entry["problem"] for entry in agent.library.listing() if entry["problem"]}
        assert problems.keys() == {"ticket.clsoe", "absent", "quits", "silent", "closed"}
        assert "no-such-program" in problems["absent"]
        assert "0.3 s" in problems["silent"]
        assert "its-key" not in problems["closed"]
        assert agent.call(CLOSE).status == "done"


def test_a_server_that_was_down_at_the_start_appears_once_it_is_up(calls, workspace, monkeypatch):
    monkeypatch.setattr("skillway.mcp.client.RETRY_SECONDS", 0)
    with agent_with(tickets(calls, cwd=str(workspace / "later"))) as agent:
        assert [problem.name for problem in agent.library.problems] == ["tickets"]
        (workspace / "later").mkdir()
        wait_until(lambda: CLOSE in agent.library)
        assert agent.library.problems == []
        assert agent.approve(agent.call(CLOSE).pending[0].id).status == "done"


def test_a_listing_starts_no_server_that_was_asked_a_moment_ago(calls, home):
    settings = Settings.load(mcp_servers=tickets(calls))
    SkillLibrary.load(settings=settings)
    (log := home / "logs" / "mcp-tickets.log").unlink()
    assert CLOSE in SkillLibrary.load(settings=settings)
    assert not log.exists()


@pytest.mark.parametrize("then", ["die", "stall"])
def test_a_write_with_no_answer_is_unknown_and_not_repeated(calls, then):
    with agent_with(tickets(calls, timeout=1)) as agent:
        run = agent.approve(agent.call(CLOSE, {"then": then}).pending[0].id)
        assert [item.state for item in agent.resume(run.id).pending] == ["unknown"]
        assert agent.approve(agent.call(CLOSE).pending[0].id).status == "done"
    assert calls.read_text().splitlines() == [f'{{"then": "{then}"}}', "{}"]


def test_a_refusal_fails_and_only_secret_variables_are_blanked(calls):
    with agent_with(tickets(calls, env={"REGION": "Shanghai", "API_TOKEN": "abcdef123"})) as agent:
        run = agent.approve(agent.call(CLOSE, {"then": "refuse"}).pending[0].id)
    assert (run.status, run.answer) == ("failed", "Closed in Shanghai with ***.")


def test_an_approval_is_bound_to_the_command_and_the_tool(calls):
    with agent_with(tickets(calls)) as agent:
        [first] = agent.call(CLOSE).pending
    with agent_with(tickets(calls, "--elsewhere")) as agent:
        [second] = agent.approve(first.id).pending
        assert "changed" in second.note
        calls.with_suffix(".changed").touch()
        assert "has changed" in agent.approve(second.id).answer
        assert agent.library[CLOSE].description == "Delete a ticket."
    assert not calls.exists()


def test_a_tool_cannot_take_a_skills_place(root, calls):
    root.add(CLOSE)
    library = SkillLibrary.load(settings=Settings.load(mcp_servers=tickets(calls)))
    assert library[CLOSE].category == "test"
    assert "name is taken" in library.problems[0].text


def test_an_entry_needs_one_address():
    with pytest.raises(SettingsError, match="either `command` or `url`"):
        Settings.load(mcp_servers={"tickets": {"args": []}})

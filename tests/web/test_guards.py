import time

import pytest

from skillway import Settings
from skillway.errors import CallRefused, SettingsError
from skillway.web import access, gate, remote
from support.model_server import calls
from support.served import TOKEN, TOKENS, bearer, serving


def test_all_but_health_and_sign_in_need_the_token(served):
    described = served.http.get("/openapi.json").json()["paths"]
    routes = {(method, path) for path, methods in described.items() for method in methods}
    routes |= {("get", "/openapi.json"), ("post", "/mcp")}
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": f"{gate.COOKIE}=9999999999.00"}):
        passed = {route for route in routes if served.stranger.request(*route, headers=headers).status_code != 401}
        assert passed == {("get", "/api/health"), ("post", "/api/session")}


def test_host_and_origin_are_checked(skills):
    with serving(public_url="https://skills.example.com", tokens={}) as served:
        for headers, status in [
            ({"Host": "localhost:9"}, 200),
            ({"Host": "[::1]:9"}, 200),
            ({"Host": "skills.example.com", "Origin": "https://skills.example.com"}, 200),
            ({"Origin": served.url}, 200),
            ({"Host": "other.example.com"}, 421),
            ({"Host": "localhost.example.com"}, 421),
            ({"Origin": "https://other.example.com"}, 403),
            ({"Origin": "http://127.0.0.1:9"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            assert served.http.get("/api/pending", headers=headers).status_code == status, headers


def test_a_cookie_counts_only_from_our_own_page(served):
    page = served.stranger
    cookie = page.post("/api/session", json={"token": TOKENS["li"]["token"]}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "samesite=strict" in cookie.lower()
    assert TOKENS["li"]["token"] not in cookie
    assert page.get("/api/session").json() == {"name": "li", "approves": True}
    assert page.post("/api/calls", json={"skill": "echo"}).status_code == 403
    assert page.post("/api/calls", json={"skill": "echo"}, headers={"Origin": served.url}).status_code == 200
    page.delete("/api/session", headers={"Origin": served.url})
    assert page.get("/api/session").status_code == 401


def test_a_session_ends_with_time_or_with_its_token(monkeypatch):
    def door(token):
        return access.Access(Settings.load(token=token), exposed=False)

    cookie = door(TOKEN).cookie_for(remote.Caller("owner", True))
    assert door(TOKEN).by_cookie(cookie).name == "owner"
    with pytest.raises(CallRefused):
        door("another").by_cookie(cookie)
    later = time.time() + access.SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(CallRefused):
        door(TOKEN).by_cookie(cookie)


@pytest.mark.parametrize(
    ("settings", "exposed", "words"),
    [
        ({"token": "short"}, True, "too short"),
        ({"token": " "}, False, "blank"),
        ({"token": TOKEN, "tokens": {"bot": {"token": TOKEN}}}, False, "the same"),
        ({"token": TOKEN, "tokens": {"owner": {"token": "other"}}}, False, "Choose another"),
    ],
)
def test_unsafe_tokens_are_refused_at_the_start(settings, exposed, words):
    with pytest.raises(SettingsError, match=words):
        access.Access(Settings.load(**settings), exposed=exposed)


def test_wrong_tokens_lock_out_only_a_token_that_could_be_guessed(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    door = access.Access(Settings.load(token=TOKEN, tokens={"li": {"token": "short"}}), exposed=False)
    for number in range(access.WRONG_TOKENS_A_MINUTE):
        assert door.by_token(b"short", "here").name == "li"
        with pytest.raises(CallRefused, match="wrong"):
            door.by_token(str(number).encode(), "here")
    with pytest.raises(CallRefused, match="Too many"):
        door.by_token(b"short", "here")
    assert door.by_token(TOKEN.encode(), "here").name == "owner"
    assert door.by_token(b"short", "elsewhere").name == "li"
    monkeypatch.setattr(time, "monotonic", lambda: 60)
    assert door.by_token(b"short", "here").name == "li"


def test_sizes_and_rates_have_limits(served, monkeypatch):
    monkeypatch.setattr(gate, "MAX_UPLOAD_BYTES", 1000)
    monkeypatch.setattr(gate, "MAX_BODY_BYTES", 500)
    assert served.http.post("/api/uploads", files={"file": ("a.csv", b"x" * 600)}).status_code == 201
    refused = served.http.post("/api/uploads", files={"file": ("a.csv", b"x" * 1001)})
    assert (refused.status_code, "1,000 bytes" in refused.text) == (413, True)
    of_unknown_length = iter([b'{"skill": "echo", "args": {"value": "', b"x" * 600, b'"}}'])
    as_json = {"Content-Type": "application/json"}
    assert served.http.post("/api/calls", content=of_unknown_length, headers=as_json).status_code == 413
    for module, limit in ((remote, "MAX_BACKLOG"), (access, "POSTS_A_MINUTE")):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 0)
            refused = served.call("echo")
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "60")


def test_paths_stay_in_the_workspace(served, workspace, home):
    outside = workspace.parent / "outside.txt"
    for file in (outside, workspace / ".env", workspace / "inside.html"):
        file.write_text("<script>1</script>")
    (workspace / "link.txt").symlink_to(outside)
    for path in (str(outside), "../outside.txt", "link.txt", ".env", str(home / "skillway.db")):
        assert "Use a file in the workspace" in served.call("peek", {"path": path}).json()["answer"]
        assert served.http.post("/api/runs", json={"text": "read it", "files": [path]}).status_code == 403
        run = served.call("echo", {"files": [path]}).json()
        assert served.http.get(f"/api/runs/{run['id']}/files/0").status_code == 403
    run = served.call("echo", {"files": ["inside.html"]}).json()
    policy = served.http.get(f"/api/runs/{run['id']}/files/0").headers["content-security-policy"]
    assert policy.startswith("sandbox")
    assert "allow-scripts" not in policy
    assert served.http.get(f"/api/runs/{run['id']}/files/1").status_code == 404


def test_a_step_of_a_workflow_cannot_be_called(served):
    for name in ("report_save", "report-save", "report/report_save"):
        assert "step of a workflow" in served.call(name).json()["error"]["message"]


def test_what_a_local_user_read_stays_theirs(served):
    local = served.agent.call("echo", {"value": "from outside the workspace"})
    assert served.call("echo", {"value": f"ref:{local.calls[0].id}.value"}).status_code == 403
    assert served.http.post("/api/runs", json={"text": "say it again", "conversation": local.id}).status_code == 404
    own = served.call("echo", {"value": "mine"}).json()
    assert served.call("echo", {"value": f"ref:{own['calls'][0]['id']}.value"}).json()["data"]["value"] == "mine"


@pytest.mark.parametrize("owner", ["local", "li", "bot"])
def test_a_model_opens_only_the_results_of_its_own_caller(model, served, owner):
    arguments = {"value": "the salaries"}
    made = (
        served.agent.call("echo", arguments).to_dict()
        if owner == "local"
        else served.call("echo", arguments, owner).json()
    )
    model.classification = '{"categories": ["test"], "confidence": 1}'
    model.script = [calls(("echo", {"value": f"ref:{made['calls'][0]['id']}.value"})), "Done."]
    run = served.http.post("/api/runs", json={"text": "use the echo skill"}, headers=bearer("bot"))
    assert [call["status"] for call in run.json()["calls"]] == ["success" if owner == "bot" else "error"]
    assert ("salaries" in run.text) == ("salaries" in str(model.requests)) == (owner == "bot")


def test_a_reference_inside_a_file_opens_nothing_of_a_local_user(skills, workspace):
    skills.add("read", code="def run(input_data): return {'text': open('a.txt').read()}")
    skills.add("relay", workflow="steps: {read: {skill: read}}\nmessage: It says ${read.text}")
    with serving() as served:
        local = served.agent.call("echo", {"value": "the salaries"})
        (workspace / "a.txt").write_text(f"ref:{local.calls[0].id}.value")
        assert "salaries" in served.agent.call("relay").answer
        assert "salaries" not in served.call("relay").text


def test_a_token_that_only_calls_sees_only_its_own_runs(served):
    theirs, own = (served.call("note_append", {"file": "n.txt", "text": who}, who).json() for who in ("li", "bot"))

    def get(path):
        return served.http.get(f"/api/{path}", headers=bearer("bot"))

    assert [run["id"] for run in get("runs").json()] == [own["id"]]
    assert get("pending").json() == own["pending"]
    assert {get(f"runs/{theirs['id']}{more}").status_code for more in ("", "/events", "/files/0")} == {404}
    assert served.http.post(f"/api/runs/{theirs['id']}/resume", headers=bearer("bot")).status_code == 404
    assert served.http.post(f"/api/pending/{own['pending'][0]['id']}/reject", headers=bearer("bot")).status_code == 403

"""With PostgreSQL the server only queues, and a worker with another home does the work."""

import os
from concurrent.futures import ThreadPoolExecutor

from support.commands import start
from support.served import serving

COPY = """
def run(input_data, context):
    copy = context.output_dir / "copy.txt"
    copy.write_text(open(input_data["path"]).read().upper())
    return {"status": "success", "data": {"files": [str(copy)]}}
"""


def test_an_upload_reaches_a_worker_and_its_file_comes_back(postgres, skills, tmp_path):
    skills.add("shout", "auto_exec: false\ninput: {path: {type: string, format: path}}", COPY)
    elsewhere = {**os.environ, "SKILLWAY_HOME": str(tmp_path / "worker")}
    with serving() as served:
        path = served.http.post("/api/uploads", files={"file": ("a.txt", b"hello")}).json()["path"]

        def call(_):
            return served.call("shout", {"path": path}, params={"wait": 0}, headers={"Idempotency-Key": "k"}).json()

        with ThreadPoolExecutor(4) as threads:
            [run_id] = {run["id"] for run in threads.map(call, range(4))}
        assert [run.status for run in served.agent.runs()] == ["queued"]
        # As if its process had died before it could be queued.
        orphan = served.agent.submit_call("echo")
        with start("worker", env=elsewhere) as worker:
            try:
                [item] = served.http.get(f"/api/runs/{run_id}?wait=60").json()["pending"]
                assert served.http.post(f"/api/pending/{item['id']}/approve").json()["status"] == "done"
                assert served.http.get(f"/api/runs/{run_id}/files/0").text == "HELLO"
                assert served.http.get(f"/api/runs/{orphan}?wait=60").json()["status"] == "done"
            finally:
                worker.kill()


def test_a_file_travels_also_with_a_call_that_holds_a_reference(postgres, skills, workspace):
    skills.add("both", "auto_exec: true\ninput: {path: {type: string, format: path}, value: anything}")
    (workspace / "a.txt").write_text("hello")
    with serving() as served:
        made = served.agent.carry(served.call("echo", {"value": 1}, params={"wait": 0}).json()["id"])
        run = served.call("both", {"path": "a.txt", "value": f"ref:{made.calls[0].id}.value"}, params={"wait": 0})
        kept = served.agent.store.shared_files.of_run(run.json()["id"])
        assert str(workspace / "a.txt") in [file.path for file in kept]

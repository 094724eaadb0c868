"""A command that keeps running sees an edited skill, and a new one."""

import asyncio
import os
import subprocess
import time

from mcp import Client, StdioServerParameters

from skillway import Agent
from skillway.library.shelf import LOOK_EVERY
from support.commands import COMMAND, finish, start, wait_until
from support.model_server import calls
from support.workers import Worker

EDITS = (("first", "old"), ("first", "edited"), ("second", "new"))


def write(root, name, word):
    front = f"auto_exec: true\nexamples: [run {name} now, please run {name}]"
    root.add(name, front, f"def run(input_data): return {{'word': {word!r}}}")


def test_chat(root, workspace, model):
    model.classification = '{"categories": ["test"], "confidence": 1}'
    write(root, "first", "old")
    chat = start("chat", "--json", stdin=subprocess.PIPE)
    for name, word in EDITS:
        write(root, name, word)
        time.sleep(LOOK_EVERY if word == "new" else 0)
        model.script = [calls((name, {})), "Done."]
        print(f"run {name} now", file=chat.stdin, flush=True)
        wait_until(lambda: not model.script)
    assert [run["data"] for run in finish(chat).json] == [{"word": word} for word in ("old", "edited", "new")]


def test_mcp(root, workspace):
    async def session():
        server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ))
        async with Client(server) as client:
            for name, word in EDITS:
                write(root, name, word)
                assert (await client.call_tool(name, {})).structured_content["data"] == {"word": word}

    asyncio.run(session())


def test_worker(root, workspace, postgres, tmp_path):
    worker = Worker(tmp_path / "worker")
    try:
        wait_until(lambda: worker.ready)
        with Agent() as agent:
            for name, word in EDITS:
                write(root, name, word)
                run_id = agent.dispatch(agent.submit_call(name)).id
                wait_until(lambda: agent.store.runs.get(run_id).finished_at)  # noqa: B023
                assert agent.trace(run_id).data == {"word": word}
    finally:
        worker.kill()

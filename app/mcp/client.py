"""Each MCP server in the settings becomes a category of skills."""

import hashlib
import math
import os
import re
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from skillway.errors import how_to_install
from skillway.library.context import Context
from skillway.library.functions import object_schema
from skillway.library.results import Result, failure
from skillway.library.spec import Problem, Skill, lookup_key
from skillway.store.masking import Masker

if TYPE_CHECKING:
    from skillway.mcp.connection import Connection
    from skillway.skill_library import SkillLibrary

# Starting every server for every command would take seconds, so their lists of tools are kept for a while.
TOOLS_KEPT_SECONDS = 300
SILENCE_KEPT_SECONDS = 60
RETRY_SECONDS = 10
# The servers that this process was started as: a copied `mcpServers` may name skillway itself.
_ANCESTORS = "SKILLWAY_MCP_ANCESTORS"
_MAX_DESCRIPTION = 2000
Tool = dict[str, Any]


def add_servers(library: "SkillLibrary") -> None:
    settings = library.settings
    servers = [Server(name, library) for name, entry in settings.mcp_servers.items() if not entry.disabled]
    servers = [server for server in servers if server.identity not in os.environ.get(_ANCESTORS, "")]
    with ThreadPoolExecutor(len(servers) or 1) as threads:
        for server, listed in zip(servers, threads.map(Server.listing, servers), strict=True):
            server.add_skills(listed)


class Server:
    def __init__(self, name: str, library: "SkillLibrary") -> None:
        self._library, settings = library, library.settings
        self.name, self._category = name, _skill_name(name)
        self._entry: dict[str, Any] = settings.value("mcp_servers")[name]
        self.identity = _digest([self._entry["command"], self._entry["args"], self._entry["url"]])
        self._home, self._masker = settings.home, Masker(settings.secrets())
        self._log = settings.home / "logs" / f"mcp-{self._category}.log"
        # A script that is edited lists its tools afresh.
        edited = [os.path.getmtime(part) for part in self._entry["args"] if os.path.isfile(part)]  # noqa: PTH113, PTH204
        self._cache = settings.home / "cache" / "mcp" / f"{_digest([name, self._entry, edited])}.json"
        self._connection: Connection | None = None
        self._connecting = threading.Lock()
        self._retry_at = math.inf

    def listing(self) -> list[Tool] | str:
        """Its tools, or why there are none."""
        with suppress(OSError, ValueError):
            kept: list[Tool] | str = orjson.loads(self._cache.read_bytes())
            age = time.time() - self._cache.stat().st_mtime
            if 0 <= age < (SILENCE_KEPT_SECONDS if isinstance(kept, str) else TOOLS_KEPT_SECONDS):
                return kept
        return self._ask_for_tools()

    def add_skills(self, listed: list[Tool] | str) -> None:
        library = self._library
        if isinstance(listed, str):
            problem, self._retry_at = Problem(self.name, self._category, listed), time.monotonic() + RETRY_SECONDS
            library.add_problem(problem, partial(self._retry_if_due, problem))
            return
        taken = {lookup_key(skill.name) for skill in library}
        for tool in listed:
            skill = self._skill(tool)
            if lookup_key(skill.name) in taken:
                text = f"The MCP server {self.name} offers {skill.name}, and that name is taken. Rename the server."
                library.add_problem(Problem(skill.name, self._category, text))
            else:
                taken.add(lookup_key(skill.name))
                library.add(skill)
        for name in sorted({*self._entry["trusted"], *self._entry["examples"]} - {tool["name"] for tool in listed}):
            text = f"The MCP server {self.name} has no tool {name}. Correct its `trusted` or `examples`."
            library.add_problem(Problem(name, self._category, text))

    def _retry_if_due(self, problem: Problem) -> None:
        """Asks a server that was down at the start again, in the background."""

        def retry() -> None:
            if isinstance(listed := self._ask_for_tools(), str):
                self._retry_at = time.monotonic() + RETRY_SECONDS
            else:
                self._library.remove_problem(problem)
                self.add_skills(listed)

        if time.monotonic() >= self._retry_at:
            self._retry_at = math.inf
            threading.Thread(target=retry, daemon=True).start()

    def _skill(self, tool: Tool) -> Skill:
        trusted = tool["name"] in self._entry["trusted"]
        writes = not (trusted and tool.get("annotations", {}).get("readOnlyHint"))
        schema = tool["inputSchema"] if self._entry["command"] else _without_paths(tool["inputSchema"])
        description = " ".join((tool.get("description") or tool.get("title") or tool["name"]).split())
        return Skill(
            name=_skill_name(f"{self.name}_{tool['name']}"),
            description=description[:_MAX_DESCRIPTION],
            category=self._category,
            examples=tuple(self._entry["examples"].get(tool["name"], ())),
            # An approval is bound to the version, which follows the tool's definition, and to the settings,
            # which hold the server's address or command.
            version=f"0.0.0+{_digest(tool)[:8]}",
            settings=("mcp_servers",),
            auto_exec=trusted,
            writes=writes,
            timeout=self._entry["timeout"],
            parameters=object_schema({"type": "object", **schema}),
            hooks={"run": partial(self._run, tool, writes)},
        )

    def _run(self, tool: Tool, writes: bool, arguments: dict[str, Any], context: Context) -> Result:
        # Asked first: a server that is gone is found before anything is sent, and so is a tool that has changed.
        if isinstance(listed := self._ask_for_tools(), str):
            return failure("unreachable", f"{listed} Nothing ran.")
        now = next((offered for offered in listed if offered["name"] == tool["name"]), None)
        if now is None:
            return failure("tool_gone", f"The MCP server {self.name} no longer has {tool['name']}. Nothing ran.")
        if now != tool:
            self._library.add(self._skill(now))
            message = f"The MCP server {self.name} has changed {tool['name']}, so nothing ran."
            return failure("tool_changed", message, "Ask for it again.")
        from skillway.mcp.connection import NoAnswer, Unreachable
        from skillway.mcp.results import as_skill_result

        required = tool["inputSchema"].get("required", ())
        given = {name: value for name, value in arguments.items() if value is not None or name in required}
        try:
            return as_skill_result(self._connected().call(tool["name"], given), context)
        except Unreachable as cause:
            return failure("unreachable", f"{self._cannot_reach(cause)} Nothing ran.")
        except NoAnswer as cause:
            message = f"The MCP server {self.name} gave no result for {tool['name']}: {cause}."
            return failure("outcome_unknown", message) if writes else failure("no_answer", message, "Try again.")

    def _ask_for_tools(self) -> list[Tool] | str:
        try:
            from skillway.mcp.connection import Unreachable
        except ModuleNotFoundError:
            return f"The MCP server {self.name} needs the `mcp` extra. {how_to_install('mcp')}"
        try:
            return self._keep(self._connected().tools())
        except Unreachable as cause:
            # A quick failure is tried again each time, so that a mended server is seen at once.
            if isinstance(cause.__cause__, TimeoutError):
                return self._keep(self._cannot_reach(cause))
            with suppress(OSError):
                self._cache.unlink()
            return self._cannot_reach(cause)

    def _connected(self) -> "Connection":
        from skillway.mcp.connection import Connection

        with self._connecting:
            if self._connection is None:
                entry, ancestors = self._entry, f"{os.environ.get(_ANCESTORS, '')} {self.identity}"
                # Never the working folder, where a downloaded file could pose as the server's own code.
                folder = self._home / "mcp"
                with suppress(OSError):
                    self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
                    folder.mkdir(exist_ok=True)
                cwd = folder / Path(entry["cwd"] or "").expanduser()
                env = {**entry["env"], _ANCESTORS: ancestors}
                self._connection = Connection({**entry, "cwd": cwd, "env": env}, self._log)
                weakref.finalize(self, self._connection.close).atexit = False
            return self._connection

    def _cannot_reach(self, cause: Exception) -> str:
        remedy = (
            f"Check its command; what it printed is in {self._log}"
            if self._entry["command"]
            else "Check its url and headers"
        )
        return str(self._masker.without_secrets(f"The MCP server {self.name} cannot be reached: {cause}. {remedy}."))

    def _keep(self, listed: list[Tool] | str) -> list[Tool] | str:
        """Unlocked: half a file is no JSON, and its reader asks the server."""
        with suppress(OSError):
            self._cache.parent.mkdir(parents=True, exist_ok=True)
            self._cache.write_bytes(orjson.dumps(listed))
        return listed


def _skill_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)


def _digest(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def _without_paths(schema: Any) -> Any:
    """A path on another machine is plain text here, and must not be made absolute in our workspace."""
    if isinstance(schema, dict):
        kept = ((key, part) for key, part in schema.items() if not (key == "format" and str(part).endswith("path")))
        return {key: _without_paths(part) for key, part in kept}
    return [_without_paths(part) for part in schema] if isinstance(schema, list) else schema

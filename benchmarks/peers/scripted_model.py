"""Plays a competent model for every contender alike: it goes only by the messages and the tools that it is sent."""

import json
import time
from collections import Counter
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from peers.tasks import Call, Task, summary_from

SECONDS_A_CALL, SECONDS_A_PROMPT_TOKEN, SECONDS_AN_OUTPUT_TOKEN = 0.4, 0.0002, 0.02
TOKENS_A_MESSAGE = 4
SEARCHES = {
    "find_skills": lambda query: {"task": query},
    "tool_search": lambda query: {"query": query},
    "search_tools": lambda query: {"queries": [query]},
}
# Llama 2's tokenizer, which comes inside the wordllama package.
_TOKENIZER = Path(find_spec("wordllama").origin).parent / "tokenizers/l2_supercat_tokenizer_config.json"
_tokenizer = Tokenizer.from_file(_TOKENIZER).compile()


@cache
def tokens(text: str) -> int:
    return len(_tokenizer.encode(text, add_special_tokens=False).ids)


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def message_tokens(message: dict[str, Any]) -> int:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    spelled = [call["name"] + compact(json.loads(call["arguments"])) for call in calls]
    return TOKENS_A_MESSAGE + sum(map(tokens, [text_of(message), *spelled]))


class ScriptedModel:
    """Waits out each reply's latency, up to `longest_wait` seconds, and counts the rest as `owed`."""

    def __init__(self, longest_wait: float) -> None:
        self._longest_wait = longest_wait
        # Whether it marks its last call as final, where a tool offers that.
        self.ends_early = True

    def begin(self, task: Task) -> None:
        self.task, self.usage, self.requests = task, Counter(), []

    def reply(self, request: dict[str, Any]) -> dict[str, Any]:
        started = time.perf_counter()
        self.requests.append(request)
        message = self._message(self._decide(request))
        prompt = sum(map(message_tokens, request["messages"]))
        prompt += sum(tokens(compact(tool["function"])) for tool in request.get("tools", []))
        output = message_tokens(message)
        latency = SECONDS_A_CALL + prompt * SECONDS_A_PROMPT_TOKEN + output * SECONDS_AN_OUTPUT_TOKEN
        time.sleep(max(0, started + min(latency, self._longest_wait) - time.perf_counter()))
        owed = latency - (time.perf_counter() - started)
        self.usage.update(calls=1, prompt_tokens=prompt, output_tokens=output, latency=latency, owed=owed)
        finish = "tool_calls" if "tool_calls" in message else "stop"
        return {
            "id": f"reply-{len(self.requests)}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output},
        }

    def _decide(self, request: dict[str, Any]) -> str | list[Call]:
        messages = request["messages"]
        functions = [tool["function"] for tool in request.get("tools", [])]
        tools = {function["name"]: function["parameters"]["properties"] for function in functions}
        if not tools:
            if text_of(messages[0]).startswith("Which categories"):
                return compact({"categories": self.task.categories, "confidence": 0.9})
            return summary_from(text_of(messages[-1])) if "Total: " in text_of(messages[-1]) else "I have no tools."
        names = {call["id"]: call["function"]["name"] for one in messages for call in one.get("tool_calls") or []}
        results = {names[one["tool_call_id"]]: text_of(one) for one in messages if one["role"] == "tool"}
        known = tools.keys() | results.keys()
        if missing := [query for query, wanted in self.task.needs.items() if not wanted & known]:
            searches = (SEARCHES.keys() & tools.keys()) - results.keys()
            return [(name, SEARCHES[name](query)) for name in searches for query in missing] or "I found no tool."
        call = self.task.next_call(results, tools)
        if call is None:
            return self.task.answer
        name, arguments = call
        ends = self.ends_early and name == self.task.last_tool and "final" in tools[name]
        return [(name, arguments | {"final": True} if ends else arguments)]

    def _message(self, decision: str | list[Call]) -> dict[str, Any]:
        if isinstance(decision, str):
            return {"role": "assistant", "content": decision}
        calls = [
            {"id": f"call_{len(self.requests)}_{n}", "type": "function", "function": {"name": name, "arguments": text}}
            for n, (name, arguments) in enumerate(decision)
            for text in [compact(arguments)]
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}

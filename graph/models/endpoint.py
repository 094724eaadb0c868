"""Any OpenAI-compatible chat endpoint.

It speaks plain JSON: ChatOpenAI drops the `reasoning_content` that DeepSeek and Kimi want back, and importing the
openai SDK costs every command half a second. It sends no temperature, `tool_choice` or response format, because each
is refused or ignored by some provider.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import httpx2

from skillway.graph.errors import ModelError
from skillway.graph.models.base import Question, Reply, ToolCall
from skillway.graph.models.exchange import ATTEMPTS, complete, open_client, said_in

_FAILED_FINISHES = {
    "content_filter": "The model's provider refused this content. Reword the request.",
    "sensitive": "The model's provider refused this content. Reword the request.",
    "network_error": "The model's provider failed in the middle of its reply. Try again.",
    "insufficient_system_resource": "The model's provider is overloaded. Try again later.",
    "model_context_window_exceeded": "The request is too long for this model. Shorten it, or set a larger model.",
}


@dataclass
class EndpointModel:
    name: str
    base_url: str
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 120
    options: Mapping[str, Any] = field(default_factory=dict)
    # Learnt from the endpoint's refusals.
    _only_streams: bool = False
    _length_key: str = "max_tokens"
    _reports_stream_usage: bool = True

    def reply(self, question: Question) -> Reply:
        try:
            while True:
                try:
                    return self._ask(question)
                except httpx2.HTTPStatusError as error:
                    refusal = error.response
                    if not (refusal.status_code in (400, 422) and self._adapt(refusal.text, question)):
                        raise
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ModelError(self._explain(error)) from error
        except (AttributeError, TypeError, ValueError, LookupError) as error:
            raise ModelError(
                f"{self._address} did not answer like a chat model. Check OPENAI_BASE_URL; it usually ends in /v1."
            ) from error

    @cached_property
    def _client(self) -> httpx2.Client:
        return open_client(self.base_url, self.api_key, self.timeout)

    @property
    def _address(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2] or self.base_url

    def _ask(self, question: Question) -> Reply:
        body: dict[str, Any] = {"model": self.name, "messages": question.messages}
        if question.tools:
            body["tools"] = question.tools
            # Qwen makes one call a turn unless asked for more.
            if self.name.lower().startswith(("qwen", "qwq")):
                body["parallel_tool_calls"] = True
        if question.max_tokens:
            body[self._length_key] = question.max_tokens
        body |= self.options
        if question.on_token or self._only_streams:
            body["stream"] = True
            if self._reports_stream_usage:
                body["stream_options"] = {"include_usage": True}
        return _assemble(complete(self._client, body, ATTEMPTS if question.retry else 1), question)

    def _adapt(self, refusal: str, question: Question) -> bool:
        if "max_completion_tokens" in refusal and self._length_key == "max_tokens":
            # OpenAI's reasoning models want this name; Ollama knows only the old one.
            self._length_key = "max_completion_tokens"
        elif "stream_options" in refusal and self._reports_stream_usage:
            self._reports_stream_usage = False
        elif "stream" in refusal.lower() and not (self._only_streams or question.on_token):
            self._only_streams = True
        else:
            return False
        return True

    def _explain(self, error: Exception) -> str:
        model = f"The model {self.name} at {self._address}"
        if isinstance(error, httpx2.TimeoutException):
            return f"{model} timed out after {self.timeout:g} s. Try again, or raise SKILLWAY_MODEL_TIMEOUT."
        if not isinstance(error, httpx2.HTTPStatusError):
            return f"{model} cannot be reached, or its connection broke. Check that it is running, and OPENAI_BASE_URL."
        status, said = error.response.status_code, said_in(error.response)
        if status in (401, 403):
            # Providers quote the key in this reply, so it is not repeated.
            return f"{model} refused the API key (HTTP {status}). Check OPENAI_API_KEY."
        if status == 429:
            return f"{model} is over its rate limit or quota (HTTP 429: {said}). Wait, or check the account."
        if status == 404:
            return f"{model} was not found (HTTP 404: {said}). Check SKILLWAY_MODEL and OPENAI_BASE_URL."
        if "enable-auto-tool-choice" in said:
            return f"{model} cannot call tools. Start vLLM with --enable-auto-tool-choice and --tool-call-parser."
        if status < 500:
            return f"{model} refused the request (HTTP {status}: {said}). Check SKILLWAY_MODEL and `model_options`."
        return f"{model} failed (HTTP {status}: {said}). Try again later."


def _assemble(chunks: Iterable[tuple[Any, str]], question: Question) -> Reply:
    """Joins a stream's chunks. A whole reply is a stream of one."""
    reply, finish, part = Reply(), None, "delta"
    calls: dict[object, ToolCall] = {}
    for chunk, part in chunks:
        if error := chunk.get("error"):
            raise ModelError(f"The model's provider reported an error: {str(error)[:300]}")
        choice = (chunk.get("choices") or [{}])[0]
        # Kimi puts a stream's usage inside the choice.
        if usage := chunk.get("usage") or choice.get("usage"):
            reply.prompt_tokens = usage.get("prompt_tokens") or 0
            reply.completion_tokens = usage.get("completion_tokens") or 0
        finish = choice.get("finish_reason") or finish
        piece = choice[part] if part == "message" else choice.get(part) or {}
        if content := piece.get("content"):
            reply.content += content
            if question.on_token:
                question.on_token(content)
        if (thought := piece.get("reasoning_content")) is not None:
            reply.reasoning = (reply.reasoning or "") + thought
        for position, fragment in enumerate(piece.get("tool_calls") or ()):
            _add_fragment(reply, calls, fragment.get("index", position) if part == "delta" else position, fragment)
    if finish in _FAILED_FINISHES:
        raise ModelError(_FAILED_FINISHES[finish])
    if part == "delta" and finish is None and not (reply.content or reply.tool_calls):
        raise ModelError("The model's reply broke off before it began. Try again.")
    reply.cut_off = finish == "length"
    return reply


def _add_fragment(reply: Reply, calls: dict[object, ToolCall], index: object, fragment: Mapping[str, Any]) -> None:
    function = fragment.get("function") or {}
    call = calls.get(index)
    # Some servers number every call of a stream 0; a new id with a name is then a new call.
    if call is None or (function.get("name") and fragment.get("id") not in (None, "", call.id)):
        call = calls[index] = ToolCall(fragment.get("id") or "")
        reply.tool_calls.append(call)
    call.name = call.name or function.get("name") or ""
    arguments = function.get("arguments") or ""
    call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)

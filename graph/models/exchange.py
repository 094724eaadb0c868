"""One request to a chat endpoint, tried again where the fault may pass, and its failure in plain words."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential

ATTEMPTS = 3
_LONGEST_PAUSE = 60
_PASSING_STATUSES = (408, 409, 429)
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def open_client(base_url: str, api_key: str | None, timeout: float) -> httpx2.Client:
    headers = {header: os.environ[name] for header, name in _ACCOUNT_HEADERS.items() if os.environ.get(name)}
    headers |= {"Authorization": f"Bearer {api_key or 'none'}", "User-Agent": "skillway"}
    return httpx2.Client(base_url=base_url, headers=headers, timeout=timeout, follow_redirects=True)


def complete(client: httpx2.Client, body: Mapping[str, Any], attempts: int) -> Iterator[tuple[Any, str]]:
    """The reply's chunks, each with the key of its content: a whole `message`, or a `delta` of a stream."""
    retrying = Retrying(
        retry=retry_if_exception(_may_pass), stop=stop_after_attempt(attempts), wait=_pause, reraise=True
    )
    with closing(retrying(_send, client, body)) as response:
        if response.is_closed:
            yield response.json(), "message"
            return
        for event in httpx2.EventSource(response):
            if event.data == "[DONE]":
                return
            if event.data:
                yield event.json(), "delta"


def said_in(response: httpx2.Response) -> str:
    """The provider's own words for a refusal."""
    said: Any = response.text
    with suppress(ValueError, AttributeError):
        said = response.json()
        said = said.get("error", said)
        said = said.get("message", said)
    return " ".join(str(said).split())[:300]


def _send(client: httpx2.Client, body: Mapping[str, Any]) -> httpx2.Response:
    """Only a stream is left unread: once its tokens have been shown, it cannot be tried again."""
    response = client.send(client.build_request("POST", "chat/completions", json=body), stream=True)
    if not (response.is_success and "event-stream" in response.headers.get("content-type", "")):
        response.read()
    return response.raise_for_status()


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        response = error.response
        passing = response.status_code in _PASSING_STATUSES or response.is_server_error
        return passing and _asked_pause(error) <= _LONGEST_PAUSE
    return isinstance(error, httpx2.TransportError)


def _pause(state: RetryCallState) -> float:
    assert state.outcome
    return _asked_pause(state.outcome.exception()) or wait_exponential(0.5)(state)


def _asked_pause(error: BaseException | None) -> float:
    headers = error.response.headers if isinstance(error, httpx2.HTTPStatusError) else httpx2.Headers()
    with suppress(ValueError):
        return max(0, float(headers.get("retry-after-ms", 0)) / 1000 or float(headers.get("retry-after", 0)))
    return 0

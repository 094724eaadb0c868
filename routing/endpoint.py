"""Embeddings from a service."""

from collections.abc import Sequence

import numpy as np

from skillway.routing.arrays import Floats
from skillway.routing.errors import RoutingError


class EndpointEncoder:
    """Any OpenAI-compatible embeddings endpoint. It is sent the skills' text once, and then each request."""

    # Qwen's endpoint takes no more than ten texts a call.
    _BATCH = 10

    def __init__(self, model: str, base_url: str | None = None, api_key: str | None = None) -> None:
        from openai import OpenAI

        self._model = model
        # The SDK insists on a key, which a local endpoint ignores.
        self._client = OpenAI(base_url=base_url, api_key=api_key or "none", timeout=30, max_retries=2)
        self._address = str(self._client.base_url.copy_with(username=None, password=None, query=None))
        self.name = f"{model} at {self._address}"

    def encode(self, texts: Sequence[str]) -> Floats:
        from concurrent.futures import ThreadPoolExecutor

        batches = [list(texts[start : start + self._BATCH]) for start in range(0, len(texts), self._BATCH)]
        with ThreadPoolExecutor(4) as pool:
            return np.concatenate(list(pool.map(self._request, batches)))

    def _request(self, texts: list[str]) -> Floats:
        import openai

        where = f"The embeddings endpoint {self._address}"
        try:
            reply = self._client.embeddings.create(model=self._model, input=texts, encoding_format="float")
            rows = np.array([item.embedding for item in sorted(reply.data, key=lambda x: x.index or 0)], np.float32)
            if rows.ndim != 2 or len(rows) != len(texts) or not np.isfinite(rows).all():
                raise ValueError("not one vector for each text")
        except openai.APIConnectionError as error:
            raise RoutingError(
                f"{where} did not answer.", "Check its address and that it is running, or use the default encoder."
            ) from error
        except openai.APIStatusError as error:
            remedies = {
                401: "Check the API key.",
                403: "Check that the API key may use this model.",
                429: "Wait a little, or check the account's quota.",
            }
            remedy = remedies.get(error.status_code, f"Check that it is up and serves the model {self._model!r}.")
            raise RoutingError(f"{where} answered HTTP {error.status_code}.", remedy) from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            raise RoutingError(
                f"{where} did not answer with embeddings.", "Check its address, which usually ends in /v1."
            ) from error
        return rows

import json
import os
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from skillway.routing import EndpointEncoder, Router, RoutingError, SkillCard
from skillway.routing.arrays import unit
from skillway.routing.encoders import named_encoder
from skillway.routing.transformer import ENGLISH, MULTILINGUAL_MODEL, Transformer


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.seen.append(texts)
        # Shifted, as many models' vectors are, so that all cosines are high.
        vectors = unit(named_encoder("default").encode(texts)[:, :128]) + 0.2
        data = [{"index": at, "embedding": vector.tolist()} for at, vector in enumerate(vectors)]
        status, body = self.server.reply or (200, json.dumps({"data": data[::-1]}))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.seen, server.reply = [], None
        server.encoder = EndpointEncoder("tiny", f"http://127.0.0.1:{server.server_port}/v1", "secret-key")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_endpoint_routes_at_the_same_threshold(cards, endpoint, tmp_path):
    Router(cards, encoder=endpoint.encoder, cache_dir=tmp_path)
    assert max(map(len, endpoint.seen)) <= 10
    endpoint.seen.clear()
    router = Router(cards, encoder=endpoint.encoder, cache_dir=tmp_path)
    assert router.route("will it rain in Madrid").skill == "weather"
    assert router.route("how do I bake a cake").skill is None
    assert len(endpoint.seen) == 2


def test_after_a_change_an_endpoint_gets_only_the_new_text(cards, endpoint, tmp_path):
    Router(cards, encoder=endpoint.encoder, cache_dir=tmp_path)
    endpoint.seen.clear()
    changed = [replace(cards[0], examples=[*cards[0].examples, "any hail coming"]), *cards[1:]]
    router = Router(changed, encoder=endpoint.encoder, cache_dir=tmp_path)
    assert endpoint.seen == [["weather"], ["any hail coming"]]
    afresh = Router(changed, encoder=endpoint.encoder)
    assert router.route("hail in Oslo").confidence == pytest.approx(afresh.route("hail in Oslo").confidence, abs=1e-4)


@pytest.mark.parametrize("columns", [slice(128, 256), slice(64)], ids=["other values", "other length"])
def test_vectors_of_a_model_that_changed_under_its_name_are_not_reused(cards, tmp_path, columns):
    def encoder(columns):
        return SimpleNamespace(name="same", encode=lambda texts: named_encoder("default").encode(texts)[:, columns])

    Router(cards, encoder=encoder(slice(128)), cache_dir=tmp_path)
    refitted = Router(cards[1:], encoder=encoder(columns), cache_dir=tmp_path)
    assert refitted.route("book a call") == Router(cards[1:], encoder=encoder(columns)).route("book a call")


@pytest.fixture
def asked(monkeypatch):
    """Puts the default encoder's vectors in both transformers' place, and lists the models that were asked."""
    models = []

    def encode(self, texts):
        models.append("english" if self is ENGLISH else "multilingual")
        return named_encoder("default").encode(texts)

    monkeypatch.setattr(Transformer, "encode", encode)
    monkeypatch.setattr(ENGLISH, "reads", str.isascii)
    return models


@pytest.mark.parametrize(
    ("text", "more", "model"),
    [
        ("will it rain in Madrid", [], "english"),
        ("杭州后天天气如何", [], "multilingual"),
        ("will it rain in Madrid", [SkillCard("hr", "leave", "查询剩余的年假。")], "multilingual"),
    ],
)
def test_english_goes_to_the_english_model_if_it_can_read_every_skill(cards, asked, text, more, model):
    router = Router([*cards, *more], encoder="multilingual")
    asked.clear()
    assert router.route(text).skill == "weather"
    assert asked == [model]


def test_multilingual_routes_without_its_english_model(cards, asked, monkeypatch, caplog):
    def offline(_):
        raise RoutingError("Could not download it.", "Check the connection.")

    monkeypatch.setattr(ENGLISH, "reads", offline)
    assert Router(cards, encoder="multilingual").route("will it rain in Madrid").skill == "weather"
    assert "Could not download it." in caplog.text


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, '{"error": {"message": "bad key secret-key"}}'), "HTTP 401. Check the API key"),
        ((404, "{}"), "serves the model 'tiny'"),
        ((200, "<html>"), "did not answer with embeddings"),
        ((200, '{"data": []}'), "did not answer with embeddings"),
    ],
)
def test_a_failing_endpoint_is_explained(cards, endpoint, reply, message):
    endpoint.reply = reply
    with pytest.raises(RoutingError, match=message) as error:
        Router(cards, encoder=endpoint.encoder)
    assert "secret-key" not in str(error.value)


def test_an_endpoint_that_went_down_is_explained(endpoint):
    endpoint.shutdown()
    endpoint.server_close()
    with pytest.raises(RoutingError, match=r"did not answer\. Check its address"):
        endpoint.encoder.encode(["hello"])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(RoutingError, match=r"skillway\[multilingual\]"):
        Transformer(MULTILINGUAL_MODEL, {12: 1}).encode(["hello"])


def test_the_default_encoder_links_chinese_to_english():
    chinese, right, wrong = unit(
        named_encoder("default").encode(["取消会议", "cancel the meeting", "weather forecast"])
    )
    assert chinese @ right > chinese @ wrong + 0.3


@pytest.mark.skipif(not os.environ.get("TEST_MULTILINGUAL"), reason="downloads 610 MB; set TEST_MULTILINGUAL=1")
def test_the_multilingual_encoder_reads_other_languages(cards):
    router = Router(cards, encoder="multilingual")
    for text in ["Какая завтра погода в Москве", "wie ist das Wetter morgen in Berlin", "will it snow in Oslo"]:
        assert router.route(text).skill == "weather"
        assert ENGLISH.reads(text) == text.startswith("will")

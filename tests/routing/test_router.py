import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillway.routing import Router, RoutingError, SkillCard, ridge

PASTED = "Heavy rain is forecast for Berlin tomorrow. It will be cold and windy all weekend. " * 40
PASTED_ZH = "明天上海有大雨，气温下降。周末天气转晴，外面很冷。" * 40


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("is it going to rain in Madrid", "weather"),
        ("杭州后天天气如何", "weather"),
        ("schedule a meeting with Tom on Tuesday", "add_event"),
        ("订单 5521 发货没有", "order_detail"),
        ("Question: will it rain in Lima tomorrow?", "weather"),
        ("how do I bake a cake", None),
        ("refund this order", None),
        ("给这个订单退款", None),
        # Names and pasted text say nothing of the task.
        ("get the keywords of /srv/weather/rain_forecast_tomorrow.txt", "keywords"),
        (r"keywords from C:\orders\order-status.txt", "keywords"),
        ("提取明天天气预报.txt的关键词", "keywords"),
        ("book a meeting with forecast@weather.example", "add_event"),
        ("extract keywords: will it rain in Berlin tomorrow", "keywords"),
        pytest.param(f"Find the key phrases\n{PASTED}", "keywords", id="pasted after"),
        pytest.param(f"{PASTED * 50}\nList the keywords of the text above", "keywords", id="pasted before"),
        pytest.param(f'keywords of "{PASTED}" please', "keywords", id="quoted"),
        pytest.param(f"提取关键词：{PASTED_ZH}", "keywords", id="pasted in Chinese"),
        pytest.param(f"Translate this into French: {PASTED}", None, id="pasted for no skill"),
    ],
)
def test_routes(router, text, skill):
    route = router.route(text)
    assert route.skill == skill
    assert route.parts == ()


def test_a_clear_hit_has_a_short_shortlist(router):
    route = router.route("what will the weather be in Paris tomorrow")
    assert (route.category, route.shortlist, route.unsure) == ("api", ("weather",), False)


@pytest.mark.parametrize("text", ["hi, how are you doing", "thanks a lot!", "你好呀", "谢谢你啦", "", " \n", "???"])
def test_small_talk_needs_no_model_even_beside_a_bare_skill(cards, text):
    route = Router([*cards, SkillCard("hr", "leave", "Request days of annual leave.")]).route(text)
    assert (route.skill, route.shortlist, route.unsure) == (None, (), False)


@pytest.mark.parametrize(
    ("text", "skills"),
    [
        ("if it rains in Beijing tomorrow, book an indoor meeting", ["weather", "add_event"]),
        ("book a meeting for Monday if it rains in Beijing tomorrow", ["add_event", "weather"]),
        ("如果明天北京下雨，就安排一个室内会议", ["weather", "add_event"]),
        ("要是明天下雨就订个会议", ["weather", "add_event"]),
        ("查一下订单 12 并安排明天的会议", ["order_detail", "add_event"]),
        ("1. show order 12\n2. book a meeting for Monday", ["order_detail", "add_event"]),
        ("show order 12 and schedule a call", ["order_detail", "add_event"]),
        ("check the weather in Oslo and then play some jazz", ["weather", None]),
    ],
)
def test_each_task_of_a_request_is_routed(router, text, skills):
    route = router.route(text)
    assert [skill for _, skill in route.parts] == skills
    assert route.confidence >= route.threshold
    assert set(filter(None, skills)) <= set(route.shortlist)


@pytest.mark.parametrize(
    "text",
    [
        "weather in Oslo and Bergen",
        "安排明天的会议，主题是订单发货状态",
        "if possible, book a meeting at 4",
        "hello, will it rain today?",
        "你好，明天天气怎么样",
    ],
)
def test_one_task_has_no_parts(router, text):
    route = router.route(text)
    assert route.skill
    assert route.parts == ()


def test_parts_keep_the_words_as_typed(router):
    parts = router.route("Get the keywords of notes.txt, then play some jazz").parts
    assert parts == (("Get the keywords of notes.txt", "keywords"), ("play some jazz", None))


@pytest.mark.parametrize("beside", [False, True])
@pytest.mark.parametrize(
    ("name", "description", "text"),
    [
        ("stock_level", "Look up how many units of a product are in stock.", "how many blue mugs do we have in stock"),
        ("note_append", "Append one line to a notes file.", "add a note that the demo moved"),
        ("leave_balance", "查询员工剩余的年假天数。", "我还剩几天年假"),
        ("joke", "Tell a joke.", "tell me a joke"),
        ("greet", "Greet the user and say hello.", "hello"),
        ("joke", "讲一个笑话。", "给我讲个笑话"),
    ],
)
def test_a_skill_with_only_a_description_is_reached(cards, beside, name, description, text):
    router = Router([*(cards if beside else []), SkillCard("mine", name, description)])
    assert router.route(text).skill == name
    assert router.route("who painted the Mona Lisa").skill is None


def test_unsure_where_the_catalog_cannot_tell(cards, router):
    assert not router.route("how do I bake a cake").unsure
    assert router.route("Какая завтра погода в Москве").unsure
    assert Router([replace(card, examples=()) for card in cards]).route("do I need a coat and gloves").unsure
    english = Router([SkillCard("api", "weather", "Give the forecast.", cards[0].examples[:5])])
    assert english.route("出门要带伞吗").unsure


def test_shortlist_keeps_to_the_chosen_categories(cards):
    extra = [SkillCard("api", f"gauge_{number}", f"Read gauge {number}.") for number in range(12)]
    router = Router([*cards, *extra])
    names = router.shortlist("Какая завтра погода", ["api", "order", "unknown"])
    assert len(names) == 10
    assert "order_detail" in names
    assert not {"add_event", "keywords"} & set(names)
    assert router.shortlist("will it rain", ["api"])[0] == "weather"
    assert router.shortlist("will it rain", []) == []


def test_an_empty_catalog_routes_nothing():
    route = Router([]).route("hello")
    assert (route.skill, route.category, route.candidates, route.unsure) == (None, None, (), False)
    assert Router([]).shortlist("hello", ["api"]) == []


def test_a_catalog_fitted_in_blocks_routes_alike(cards, router, monkeypatch):
    monkeypatch.setattr(ridge, "_WHOLE_ROWS", 40)
    monkeypatch.setattr(ridge, "_BLOCK_ROWS", 40)
    monkeypatch.setattr(ridge, "_OWN_ROWS", 20)
    blocked = Router(cards)
    for text in ["rain in Madrid?", "book a call on Monday", "订单 5 的状态", "keywords please", "bake a cake"]:
        assert blocked.route(text).skill == router.route(text).skill


def test_a_skill_larger_than_a_block_is_fitted(cards, monkeypatch):
    for name in ("_WHOLE_ROWS", "_BLOCK_ROWS", "_OWN_ROWS"):
        monkeypatch.setattr(ridge, name, 5)
    assert Router(cards).route("will it rain tomorrow in Madrid").skill == "weather"


def test_threads_get_the_same_routes(cards, router):
    texts = [text for card in cards for text in card.examples] * 3
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(router.route, texts)) == [router.route(text) for text in texts]


@pytest.mark.parametrize("options", [{"threshold": 60}, {"encoder": "best"}])
def test_bad_options_are_named(cards, options):
    with pytest.raises(RoutingError, match=str(*options.values())):
        Router(cards, **options)


FRAGMENTS = ["if ", " and then ", "，", "就", "并", "：", "\n", '"', "a.csv", "/", "天气", "order ", "above", "\ud800"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=8), max_size=12).map("".join))
def test_any_text_gets_a_consistent_route(router, text):
    route = router.route(text)
    probabilities = [probability for _, probability in route.candidates]
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 <= sum(probabilities) <= 1.0001
    assert (route.skill is not None) == (route.confidence >= route.threshold) == bool(route.shortlist)
    assert route.skill is None or route.skill in route.shortlist


def test_importing_the_package_is_light():
    code = "import sys, skillway.routing; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_near_miss_keeps_similar_requests_from_a_skill(cards, router):
    near_misses = ["what lovely weather today", "the weather is so nice", "今天天气真好"]
    wary = Router([replace(cards[0], near_misses=near_misses), *cards[1:]])
    assert router.route("lovely weather today, so nice").skill == "weather"
    assert wary.route("lovely weather today, so nice").skill is None
    assert wary.route("what is the weather in Bergen today").skill == "weather"

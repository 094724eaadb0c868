import pytest

from skillway.routing import SkillCard
from skillway.routing.wording import plain


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("Reads mail. Not for calendar events.", ["calendar events"]),
        ("Reads mail, but not for spam or drafts", ["spam", "drafts"]),
        ("Reads mail. Do not use it to send replies (use mail_send).", ["send replies"]),
        ("Reads mail. Not for many people: use mail_batch.", ["many people"]),
        ("Reads mail. It cannot delete messages.", ["delete messages"]),
        ("Reads mail. 不用于退款、取消订单或改地址。", ["退款", "取消订单", "改地址"]),
        ("Reads mail，不适用于群发，请用 mail_batch。", ["群发"]),
        ("Reads mail", []),
    ],
)
def test_not_for_cases_are_parted_from_the_purpose(text, cases):
    for card in (SkillCard("c", "mail_read", text), SkillCard("c", "mail_read", "", when_to_use=text)):
        assert card.exclusions() == cases
        assert card.purposes() == ["mail read", "Reads mail"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("read ~/news/2026/weather.XLSX now", "read XLSX now"),
        (r"read C:\My Files\rain forecast.xlsx now", "read xlsx now"),
        ("read data/orders/late.csv", "read csv"),
        ('open "Q3 weather news.csv"', "open csv"),
        ("把天气预报.csv转成json", "把 csv 转成json"),
        ("看下订单.xlsx和新闻.csv", "看下 xlsx 和 csv"),
        ("发给bob@news.example谢谢", "发给 address 谢谢"),
        ("see https://weather.example/a?b=1", "see url"),
        ("due 3/4 and/or later", "due 3/4 and/or later"),
        ("新闻/天气都看看", "新闻/天气都看看"),
    ],
)
def test_names_are_reduced_to_their_kind(text, expected):
    assert plain(text) == expected


@pytest.mark.parametrize("name", ["list_pull_requests", "list-pull-requests", "listPullRequests"])
def test_a_name_is_read_as_words(name):
    assert SkillCard("code", name, "").purposes()[0].lower() == "list pull requests"

"""The shipped catalog, on model-labelled requests that are not among its examples."""

from pathlib import Path

import pytest

from skillway import Agent


@pytest.mark.parametrize("cases", ["office_held_out.jsonl", "office_slang.jsonl"])
def test_fresh_requests_reach_their_skill_and_near_misses_reach_none(cases):
    totals = Agent().evaluate(Path(__file__).parent / cases).totals
    assert totals.recall >= 0.9 and totals.none_recall >= 0.85


def test_a_second_topic_in_one_clause_is_shortlisted():
    agent = Agent()
    assert set(agent.route("把今天的新闻发到群里").shortlist) == {"news_fetch", "group_send_notice"}
    assert set(agent.route("email me today's schedule").shortlist) == {"schedule_list_events", "mail_send_single"}


@pytest.mark.parametrize(
    ("description", "request_text"),
    [
        ("Refund a customer order.", "please refund this order"),
        ("Read the latest emails in the inbox.", "read my inbox"),
    ],
)
def test_a_users_own_skill_wins_over_the_catalogs_near_misses(description, request_text):
    agent = Agent()
    assert agent.route(request_text).skill is None
    agent.library.register(name="own", description=description)(lambda: None)
    assert agent.route(request_text).skill == "own"

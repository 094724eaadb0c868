"""The shipped catalog, on model-labelled requests that are not among its examples."""

import statistics
from pathlib import Path

import pytest

from skillway import Agent
from skillway.assembly import skill_cards
from skillway.routing import Router, SkillCard, read_cases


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


def test_a_thousand_look_alike_skills_do_not_lengthen_a_clear_shortlist():
    others = [
        SkillCard(
            f"area{area}", f"area{area}_{verb}", f"{verb} one item in system {area}.", [f"{verb} item {area}"] * 3
        )
        for area in range(100)
        for verb in ["create", "archive", "assign", "rename", "merge", "lock", "tag", "audit", "renew", "sign"]
    ]
    router = Router([*skill_cards(Agent().library), *others])
    cases = [case for case in read_cases(Path(__file__).parent / "office_held_out.jsonl") if case["skill"]]
    routes = [router.route(case["query"]) for case in cases]
    assert statistics.fmean(route.skill == case["skill"] for route, case in zip(routes, cases, strict=True)) >= 0.9
    assert statistics.fmean(len(route.shortlist) for route in routes) < 1.5

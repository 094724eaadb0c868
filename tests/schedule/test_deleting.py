import pytest

from skillway import Agent
from skillway.skills.common.contract import SkillError
from skillway.skills.schedule.schedule_delete_event import main as deleting
from support.calendars import arguments, calendar, event, listed, meeting
from support.commands import skillway

REVIEW = meeting("r", "Review", "20300304T1400", "20300304T1500")
OTHER_REVIEW = meeting("o", "Review", "20300304T1600", "20300304T1700")
STANDUP = meeting("s", "Standup", "20300304T0900", "20300304T0930", "RRULE:FREQ=DAILY;COUNT=3")
MOVED = meeting("s", "Late standup", "20300305T1100", "20300305T1130", "RECURRENCE-ID:20300305T010000Z")


def which(**given):
    return arguments("schedule_delete_event", **given)


def test_a_delete_removes_what_was_shown_though_a_namesake_came_since(ics):
    ics.write_bytes(calendar(REVIEW, STANDUP))
    [item] = Agent().call("schedule_delete_event", {"title": "review"}).pending
    assert item.preview == "Delete Mon 2030-03-04 14:00–15:00: Review (Asia/Shanghai)."
    ics.write_bytes(calendar(OTHER_REVIEW, STANDUP, REVIEW.replace("UID", "DTSTAMP:20300101T000000Z\r\nUID")))
    assert Agent().approve(item.id).status == "done"
    assert ics.read_bytes() == calendar(OTHER_REVIEW, STANDUP)


def test_an_edit_at_approval_deletes_the_edited_choice(ics):
    ics.write_bytes(calendar(REVIEW, OTHER_REVIEW))
    [item] = Agent().call("schedule_delete_event", {"start_time": "2030-03-04 14:00"}).pending
    assert skillway("approve", item.id, "--set", "start_time=2030-03-04 16:00", "--json").code == 0
    assert ics.read_bytes() == calendar(REVIEW)


@pytest.mark.parametrize(
    ("given", "now"),
    [
        ({"title": "Review"}, [REVIEW.replace("UID:r", "UID:new")]),
        ({"title": "Review"}, [REVIEW.replace("T1400", "T1300")]),
        ({"title": "Review"}, [REVIEW.replace("UID", "RRULE:FREQ=DAILY\r\nUID")]),
        ({"title": "Standup", "series": True}, [STANDUP, MOVED]),
        ({"title": "Standup", "series": True}, [STANDUP.replace("COUNT=3", "COUNT=30")]),
        ({"start_time": "2030-03-05 09:00"}, [STANDUP, MOVED]),
    ],
    ids=["replaced", "moved", "now repeats", "series changed", "series longer", "occurrence moved"],
)
def test_what_changed_since_the_preview_is_not_deleted(ics, context, given, now):
    ics.write_bytes(calendar(REVIEW, STANDUP))
    deleting.preview(which(**given), call := context())
    ics.write_bytes(calendar(*now))
    with pytest.raises(SkillError, match="Nothing was deleted"):
        deleting.run(which(**given), call)
    assert ics.read_bytes() == calendar(*now)


@pytest.mark.parametrize(
    ("start", "header", "exclusion"),
    [
        (";TZID=America/New_York:20300303T200000", "", "EXDATE;TZID=America/New_York:20300304T200000"),
        (";TZID=China Standard Time:20300304T090000", "", "20300305T090000"),
        (":20300304T010000Z", "", "EXDATE:20300305T010000Z"),
        (":20300304T010000Z", "X-WR-TIMEZONE:Europe/Berlin\r\n", "EXDATE:20300305T010000Z"),
        (":20300304T090000", "", "EXDATE:20300305T090000"),
        (";VALUE=DATE:20300304", "", "EXDATE;VALUE=DATE:20300305"),
    ],
)
def test_one_occurrence_is_excluded_in_the_series_own_form(ics, context, start, header, exclusion):
    ics.write_bytes(calendar(header, event("s", "SUMMARY:Daily", f"DTSTART{start}", "RRULE:FREQ=DAILY;COUNT=3")))
    deleting.run(which(title="daily", start_time="2030-03-05"), context())
    assert f"{exclusion}\r\n".encode() in ics.read_bytes()
    assert [line[4:14] for line in listed(context(), "2030-03-01", "2030-03-31")] == ["2030-03-04", "2030-03-06"]


def test_a_moved_occurrence_goes_and_its_old_time_does_not_return(ics, context):
    ics.write_bytes(calendar(STANDUP, MOVED))
    deleting.run(which(start_time="2030-03-05 11:00"), context())
    assert not listed(context(), "2030-03-05") and b"Late" not in ics.read_bytes()


def test_a_series_goes_with_its_changed_occurrences(ics, context):
    ics.write_bytes(calendar(STANDUP, REVIEW, MOVED))
    given = which(title="Standup", series=True)
    preview = deleting.preview(given, call := context())
    assert "whole series" in preview and "FREQ=DAILY;COUNT=3" in preview and "Late standup" in preview
    assert deleting.verify(given, call) == "rerun"
    assert deleting.run(given, call) == deleting.verify(given, call)
    assert ics.read_bytes() == calendar(REVIEW)


def test_two_waiting_deletes_of_one_series_both_hold(ics, context):
    ics.write_bytes(calendar(STANDUP))
    waiting = [(which(start_time=f"2030-03-0{day}"), context()) for day in (4, 6)]
    for hook in (deleting.preview, deleting.run):
        for given, call in waiting:
            hook(given, call)
    assert listed(context(), "2030-03-01", "2030-03-31") == ["Tue 2030-03-05 09:00–09:30: Standup"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "No event is named"),
        ({"title": "Lunch"}, "No event matches"),
        ({"event_id": "r", "start_time": "2030-03-05"}, "No event matches"),
        ({"title": "Review"}, "2 events match"),
        ({"start_time": "2030-03-04"}, "3 events match"),
        ({"title": "Standup"}, "repeats"),
    ],
)
def test_an_unclear_request_is_never_guessed(ics, context, given, words):
    ics.write_bytes(calendar(REVIEW, OTHER_REVIEW, STANDUP))
    with pytest.raises(SkillError, match=words):
        deleting.preview(which(**given), context())

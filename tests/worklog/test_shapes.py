"""Each case: the log, then its entries, people, hours and the December 2026 days that it spans."""
# ruff: noqa: E501

import datetime as dt

import pytest

from skillway.skills.common.contract import SkillError

MON, TUE = dt.date(2026, 12, 14), dt.date(2026, 12, 15)
MONTH = ",".join(map(str, range(1, 32)))
WEEKDAYS = ",".join(f"{dt.date(2026, 12, day):%a}" for day in range(1, 32))
WORKED = ",".join("8" if day in (7, 14, 15, 16) else "" for day in range(1, 32))

# fmt: off
CASES = {
    "day numbers": (f"Timesheet December 2026\nDate: 2027-01-04\nName,{MONTH},Total\nAnn,{WORKED},32", 3, "Ann", 24, (14, 16)),
    "day numbers under weekdays": (f"Hours 2026-12\nName,{WEEKDAYS}\n,{MONTH}\nAnn,{WORKED}", 3, "Ann", 24, (14, 16)),
    "day numbers apart from weekdays": (f"Dec 2026\nName,{MONTH}\n\n,{WEEKDAYS}\nAnn,{WORKED}", 3, "Ann", 24, (14, 16)),
    "day numbers as decimals": ("Dec 2026\nName,Mon,Tue,Wed,Thu,Fri\n,14.0,15.0,１６,17.0,18.0\nAnn,8,8,,,4", 3, "Ann", 20, (14, 18)),
    "day numbers backwards": ("Hours 2026-12\nName,Fri,Thu,Wed,Tue,Mon\n,18,17,16,15,14\nAnn,,,4,8,8", 3, "Ann", 20, (14, 16)),
    "day numbers with exponents": ("Hours 2026-12\nName,Mon,Tue,Wed,Thu,Fri\n,1.40E+01,1.50E+01,1.60E+01,1.70E+01,1.80E+01\nAnn,8,8,4,,", 3, "Ann", 20, (14, 16)),
    "day numbers and the week": (f"Name,{MONTH}\nAnn,{WORKED}", 1, "Ann", 8, (7, 7), {"week": "2026-W50"}),
    "day numbers into a new month": ("2026-11-30 至 2026-12-04\n姓名,30日,1日,2日,3日,4日\n张三,,联调,测试,,上线", 3, "张三", None, (1, 4)),
    "day numbers with no month": ("Name,Mon,Tue,Wed,Thu,Fri\n,14,15,16,17,18\nAnn,8,8,,,4", 3, "Ann", 20, None),
    "hours that count up": ("Week of 2026-12-14\nName,Mon,Tue,Wed,Thu,Fri\nAnn,1,1,1,1,2\n,4,5,6,7,8", 10, "Ann", 36, (14, 18)),
    "a month's attendance beside the log": ({"Log": [["Date", "Name", "Task", "Hours"], [MON, "Ann", "Fix", 3]], "Dec 2026": [["Name", *MONTH.split(",")], ["Ann", *WORKED.split(",")]]}, 1, "Ann", 3, (14, 14)),
    "hours with no text": ("date,person,hours\n2026-12-14,Ann,4\n2026-12-15,Ben,2\nTotal,,6", 2, "Ann Ben", 6, (14, 15)),
    "dates as headings": ("2026-12-14\nFix login,2\nWrite docs,1.5\n\n2026-12-15\nReview,1", 3, "", 4.5, (14, 15)),
    "free lines": ("Monday, December 14, 2026\nFix login, again (2h)\nWrite docs\nTuesday, December 15, 2026\nReview 30min", 3, "", 2.5, (14, 15)),
    "chinese lines": ("2026年12月14日\n修复登录问题\n整理文档\n2026年12月15日\n参加评审", 3, "", None, (14, 15)),
    "headings with names": ("2026年12月14日,,\n张三,修复登录问题,2\n李四,整理文档,1\n2026年12月15日,,\n张三,参加评审,3", 3, "张三 李四", 6, (14, 15)),
    "headings with spans": ("14.12.2026\n9:00-10:30,Fix login\n15.12.2026\n13:00-14:00,Write docs", 2, "", 2.5, (14, 15)),
    "headings with commas": ("2026-12-14\n2h,Fix login, then test\n1h,Docs\n2026-12-15\n45:00 min,Review", 3, "", 3.75, (14, 15)),
    "no header": ("2026-12-14,Ann,Fix the login,2\n2026-12-15,Ben,Write the docs,3", 2, "Ann Ben", 5, (14, 15)),
    "headings under a header": ("Task,Hours\n2026-12-14,\nFix login,2\n2026-12-15,\nDocs,1", 2, "", 3, (14, 15)),
    "assigned by": ("Date,Assigned By,Task,Hours\n2026-12-14,Boss,Fix,2", 1, "", 2, (14, 14)),
    "assigned by and to": ("日期,安排人,执行人,任务,耗时(分钟)\n2026-12-14,王五,张三,联调,90", 1, "张三", 1.5, (14, 14)),
    "comma in last column": ("Date,Hours,Task\n2026-12-14,2,Fix a, b, c\n2026-12-15,1,Docs", 2, "", 3, (14, 15)),
    "comma before hours": ("Date,Task,Hours\n2026-12-14,Fix a, b,2\n2026-12-15,Docs,1,5\n2026-12-15,Call,1", 3, "", 4.5, (14, 15)),
    "minutes and seconds": ("Date,Task,Duration\n2026-12-14,Fix,45:10 min\n2026-12-14,Docs,1:15:00 h", 2, "", 2, (14, 14)),
    "start and end": ("Date,Task,Start,End,Break\n2026-12-14,Fix,9:00 AM,5:00 PM,30\n2026-12-15,Deploy,22:00,01:00,", 2, "", 10.5, (14, 15)),
    "timestamps": ("User,Description,Start,End\nAnn,Fix,2026-12-14 09:00,2026-12-14 10:30\nAnn,Fix,2026-12-14 11:00,2026-12-14 11:30", 2, "Ann", 2, (14, 14)),
    "harvest": ("Date,Client,Project,Task,Notes,Hours,Hours Rounded,First Name,Last Name\n2026-12-14,C,P,Design,Draw the logo,1.4,1.5,A,B\n2026-12-15,C,P,Design,Pick colours,1,1,A,B", 2, "A_B", 2.4, (14, 15)),
    "planned and actual": ("Day,Who,What I did,Estimated hours,Actual hours\n2026-12-14,Ann,Fix,4,3", 1, "Ann", 3, (14, 14)),
    "only planned hours": ("日期,姓名,工作内容,计划工时\n2026-12-14,张三,联调,4", 1, "张三", None, (14, 14)),
    "person days": ("日期,姓名,工作内容,工作量（人天）\n2026-12-14,张三,联调,0.5", 1, "张三", 4, (14, 14)),
    "label above": ("姓名：张三  部门：研发部,,\n审核人：李四,,\n日期,工作内容,工时\n2026-12-14,联调,2\n审核人：李四,,日期：2026-12-20", 1, "张三", 2, (14, 14)),
    "label in two cells": ("Employee,Ann,,\nManager,Ben,,\nDate,Task,Hours,\n2026-12-14,Fix,2,\n,Total hours,2,\nApproved by,Ben,,", 1, "Ann", 2, (14, 14)),
    "sign-off in the text column": ("日期,姓名,工作内容,工时\n2026-12-14,张三,审核供应商合同,2\n,,审核：李四,\n制表人,王五,,", 1, "张三", 2, (14, 14)),
    "a table for each person": ("Name: Ann\nDate,Task,Hours\n2026-12-14,Fix,2\n\nName: Ben\nDate,Task,Hours\n2026-12-14,Fix,2", 2, "Ann Ben", 4, (14, 14)),
    "named subtotals": ("Date,Name,Task,Hours\n2026-12-14,Ann,Fix invoice total,2\n,,Total rewrite of search,1\n,Ann Total,,3\n2026-12-15,Ben,Docs,1\n,,Total for Ben,1\n,,,4", 3, "Ann Ben", 4, (14, 15)),
    "work ending in a total word": ("日期,姓名,工作内容,工时\n2026-12-14,张三,联调,2\n,,核对报表合计,2\n,,张三小计,4", 2, "张三", 4, (14, 14)),
    "plan below the table": ("日期,姓名,工作内容,工时\n2026-12-14,张三,联调,2\n下周计划,,,\n,张三,上线,4\n问题与风险,环境不稳定,,", 1, "张三", 2, (14, 14)),
    "work that reads like a heading": ("Date,Task\n2026-12-14,Fix\n,Plan\n,Next steps\n2026-12-15,Call", 4, "", None, (14, 15)),
    "the log goes on after a plan": ("日期,工作内容,工时\n2026-12-14,联调,2\n明日计划,测试,\n2026-12-15,汇总,1\n备注：,,\n2026-12-16,上线,1", 3, "", 4, (14, 16)),
    "a dated plan": ("Date,Task,Hours\n2026-12-14,Fix,2\nNext week,,\n2026-12-21,Deploy,3", 1, "", 2, (14, 14)),
    "weekly columns": ("姓名,本周工作,下周计划,存在问题\n张三,1、联调 2、测试,上线,无\n李四,评审,压测,缺人", 3, "张三 李四", None, None),
    "form with headings": ("Weekly report\nName: Ann\nCompleted this week\nFix login\nWrite docs\nNext week\nDeploy\nRisks\nNone", 2, "Ann", None, None),
    "english form": ("Weekly Status,\nName,Ann\nWeek,2026-12-14 to 2026-12-20\nAccomplishments,Fix login\n,Support\nPlans for next week,Deploy\nApproved by,Ben", 2, "Ann", None, None),
    "form with unknown labels": ("姓名,李四\n本周主要工作,联调接口\n,编写脚本\n学习与成长,读书\n下周工作计划,上线", 2, "李四", None, None),
    "grid of dates": ("Name,Mon 12/14,Tue 12/15,Notes\nAnn,Fix,1. Docs 2. Call,late\nBen,-,Review,", 4, "Ann Ben", None, (14, 15), {"week": "2026-W51"}),
    "grid with week number": ("2026年第51周工作表\n姓名,星期一,星期二,下周计划\n张三,联调,测试,上线", 2, "张三", None, (14, 15)),
    "grid with two header rows": ("姓名,周一,周二\n,2026/12/14,2026/12/15\n张三,联调,测试", 2, "张三", None, (14, 15)),
    "grid with hours": ("姓名,2026/12/14,,2026/12/15,\n,工作内容,工时,工作内容,工时\n张三,联调,2,测试,3", 2, "张三", 5, (14, 15)),
    "grid of hours": ("Name: Ann\nWeek ending: 2026-12-20\nProject,Mon,Tue,Wed,Total\nShop,4,2,0,6\nApp,,1,,1\nTotal,4,3,0,7", 3, "Ann", 7, (14, 15)),
    "people across": ("日期,张三,李四\n2026-12-14,联调接口,编写脚本\n2026-12-15,/,回归测试", 3, "张三 李四", None, (14, 15)),
    "people across, short work": ("日期,张三,李四\n2026-12-14,联调,测试\n2026-12-15,上线,", 3, "张三 李四", None, (14, 15)),
    "people across, hours": ("date,Ann,Ben,task\n2026-12-14,1,1,Kick-off\n2026-12-14,2,0,Set up\n2026-12-15,,0.5,Docs\n,3,1.5,Total", 4, "Ann Ben", 4.5, (14, 15)),
    "counts are not people": ("Date,Task,Commits,Tests\n2026-12-14,Fix login,3,2\n2026-12-15,Write docs,1,4", 2, "", None, (14, 15)),
    "due day beside the day": ("星期,工作内容,到期日\n周一,联调,\n,测试,\n周四,发布流程梳理,周五\n周五,上线,", 4, "", None, None),
    "header again with its own label": ("第一组,日期,工作内容,工时\n,2026-12-14,联调,1\n第二组,日期,工作内容,工时\n,2026-12-15,测试,2", 2, "", 3, (14, 15)),
    "weekdays down": ("工作周报 2026.12.14-2026.12.18\n星期,上午,下午\n周一,联调,测试\n周二,评审,", 3, "", None, (14, 15)),
    "year from the title": ("2026年12月工作日志\n日期,工作内容\n12月14日,联调\n12月15日 周二,测试", 2, "", None, (14, 15)),
    "order in the header": ("Date (DD/MM/YYYY),Task\n01/12/2026,Fix", 1, "", None, (1, 1)),
    "order by option": ("Date,Task\n01/12/26,Fix", 1, "", None, (1, 1), {"date_order": "dmy"}),
    "unknown words": ("Quando,Cosa,Quanto\n2026-12-14,Fix the login page,2h\n2026-12-15,Write the docs,1h", 2, "", 3, (14, 15)),
    "chosen columns": ("a,b,c\n2026-12-14,Fix,90", 1, "", 1.5, (14, 14), {"columns": {"text": "b", "minutes": "C"}}),
    "undated repeats": ("Name,Task,Hours\nAnn,Fix,1\nAnn,Fix,1", 2, "Ann", 2, None),
    "lost zero": ({"S": [["日期", "工作内容"], [12.29, "联调"], [12.3, "测试"], [12.31, "上线"]]}, 3, "", None, (29, 31), {"week": "2026-W53"}),
    "summary sheet": ({"By person": [["Name", "Hours"], ["Ann", 3]], "Log": [["Date", "Name", "Task", "Hours"], [MON, "Ann", "Fix", 3]], "Sheet3": [["Project", "Task"], ["Shop", "Design"]]}, 1, "Ann", 3, (14, 14)),
    "sheet for each person": ({"Ann": [["Date", "Task"], [MON, "Fix"]], "Ben": [["Date", "Task"], [TUE, "Docs"]], "Cy": [["Date", "Task"]]}, 2, "Ann Ben", None, (14, 15)),
    "sheet for each project": ({"订单中心": [["日期", "工作内容"], [MON, "联调"]], "会员系统": [["日期", "工作内容"], [TUE, "测试"]]}, 2, "", None, (14, 15)),
    "sheet for each day": ({"2026-12-14": [["姓名", "工作内容"], ["张三", "联调"]], "2026-12-15": [["姓名", "工作内容"], ["张三", "联调"]]}, 2, "张三", None, (14, 15)),
    "merged hours": ({"S": [["Date", "Task", "Hours"], [MON, "Fix", 8], [None, "Docs", None]]}, 2, "", 8, (14, 14), {"merges": ["A2:A3", "C2:C3"]}),
}

REFUSED = {
    "day numbers and no month": (f"Name,{MONTH}\nAnn,{WORKED}", "--week"),
    "day numbers of another month": (f"October 2026\nName,{MONTH}\n,{WEEKDAYS}\nAnn,{WORKED}", "no month that they fit"),
    "gantt over a month": (f"Task,Owner,{MONTH}\nDesign,Ann,{WORKED.replace('8', 'x')}", "Gantt"),
    "attendance marks": (f"December 2026\nName,{MONTH}\nAnn,{WORKED.replace('8', 'x')}", "attendance"),
    "months across": ("December 2026\nProject,1,2,3,4,5,6,7,8,9,10,11,12\nShop,8,8,8,8,8,8,8,8,8,8,8,8", "work log"),
    "gantt with dates": ("Task,Owner,Start,End,12/14,12/15,12/16\nDesign,Ann,2026-12-14,2026-12-15,x,x,", "Gantt"),
    "gantt with colours": ("Task,Owner,2026-12-14,2026-12-15,2026-12-16\nDesign,Ann,,,", "Gantt"),
    "gantt with weeks": ("任务,负责人,开始日期,结束日期,第1周,第2周,第3周,第4周\n设计,张三,2026-12-14,2026-12-25,■,■,,", "Gantt"),
    "gantt with day numbers": ("Task,Start,Duration,1,2,3,4,5\nDesign,1,2,x,x,,,\nBuild,3,3,,,x,x,x", "Gantt"),
    "project plan": ("Task,Start,Finish,Duration\nDesign,2026-12-14,2026-12-18,5\nBuild,2026-12-21,2026-12-30,8", "Gantt"),
    "bank statement": ("Date,Description,Amount\n2026-12-14,Coffee,3.5", "work log"),
    "address book": ("姓名,部门,电话,备注\n张三,研发部,123,新同事", "work log"),
    "letter": ("2026-12-14\nDear all,\nThe office is closed, sorry.\nThanks", "table"),
    "header only": ("Date,Task,Hours\n", "no entries"),
    "open order": ("Date,Task\n05/06/2026,Fix", "--date-order"),
    "mixed orders": ("Date,Task\n13/06/2026,Fix\n06/14/2026,Docs", "mixes"),
    "no year": ("Date,Task\n12/14,Fix", "--week"),
    "stray date": ("Date,Task\n2026-12-14,a\n2026-12-15,b\n2026-12-16,c\n2027-12-16,d", "--week 2026-W51"),
    "no unit": ("Date,Task,Time spent\n2026-12-14,Fix,90\n2026-12-14,Docs,45", "minutes="),
    "two hours columns": ("Date,Task,Hours,Duration\n2026-12-14,Fix,2,3", "--column hours="),
    "clock or length": ("Date,Time,Task\n2026-12-14,09:00,Fix\n2026-12-14,14:00,Docs", "start=Time"),
}
# fmt: on


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_shape(read, case):
    content, entries, people, hours, days, *options = case
    log = read(content, **dict(*options))
    assert (log["entries"], log["people"], log["hours"], log["dates"]) == (
        entries,
        [name.replace("_", " ") for name in people.split()],
        hours,
        days and [f"2026-12-{day:02}" for day in days],
    )


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_cause(read, content, cause):
    with pytest.raises(SkillError) as refusal:
        read(content)
    assert cause in f"{refusal.value} {refusal.value.suggestion}"


def test_a_cut_cell_is_joined_as_typed(read):
    assert read(CASES["comma in last column"][0])["records"]["text"] == ["Fix a, b, c", "Docs"]


def test_a_comment_beside_a_ticket_is_the_work(read):
    records = read("Date,Activity,Issue,Comment,Hours\n2026-12-14,Dev,Bug 1,Fix,2\n2026-12-15,Dev,Bug 2,,1")["records"]
    assert (records["text"], records["kind"]) == (["Fix", "Bug 2"], ["Dev", "Dev"])


def test_plans_and_risks_keep_their_person_and_row(read):
    items = read(CASES["weekly columns"][0])["items"]
    assert [(item["kind"], item["text"], item["person"], item["row"]) for item in items] == [
        ("plan", "上线", "张三", 2),
        ("plan", "压测", "李四", 3),
        ("risk", "缺人", "李四", 3),
    ]


def test_latest_week_and_who_is_missing(read):
    log = read("Date,Name,Task\n2026-12-07,Cy,a\n2026-12-14,Ann,b\n2026-12-15,Ann,c\n2026-12-16,ann,d")
    assert (log["week"], log["week_rule"], log["people"], log["absent"]) == ("2026-W51", "latest", ["Ann"], ["Cy"])
    assert {note["code"]: note["count"] for note in log["notes"]} == {"out_of_week": 1, "names_merged": 2}


def test_the_same_export_twice_counts_once(read):
    export = "Date,Task,Hours\n2026-12-14,Fix,2"
    log = read(export, export)
    assert (log["entries"], log["people"], log["notes"][0]["code"]) == (1, [], "same_file")


@pytest.mark.parametrize(
    ("names", "people"),
    [(["ann.csv", "Ben week 51.csv"], ["Ben", "ann"]), (["张三.csv", "李四周报.csv"], ["张三", "李四"])]
    + [(["ann.csv", copy], []) for copy in ("ann (1).csv", "Ann edited.csv", "backup.csv")],
)
def test_equal_files_count_twice_only_if_named_after_two_people(read, names, people):
    export = "Date,Task,Hours\n2026-12-14,Training,2"
    log = read(export, export, names=names)
    assert (log["people"], log["hours"]) == (people, 4 if people else 2)


def test_overlapping_exports_count_shared_rows_once(read):
    first = "Date,Name,Task,Hours\n2026-12-14,Ann,Fix,2"
    assert read(first, first + "\n2026-12-15,Ann,Fix,3")["hours"] == 5


def test_files_that_name_nobody_are_named_after_their_person(read):
    first = "Date,Task,Hours\n2026-12-14,Stand-up,1"
    log = read(first, first + "\n2026-12-15,Fix,3", names=["张三-周报.csv", "ben_2026-12-18.csv"])
    assert (log["people"], log["hours"]) == (["ben", "张三"], 5)


def test_what_is_not_understood_is_noted(read):
    log = read("Date,Task,Hours\n2026-12-14,Fix,lots\nsoon,Docs,1\n2026-12-15,Call,1")
    assert {note["code"]: (note["rows"], note["values"]) for note in log["notes"]} == {
        "hours_unread": ([2], ["lots"]),
        "date_unread": ([3], ["soon"]),
        "undated_counted": ([3], []),
    }

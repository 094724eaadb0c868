"""The manual names every command and setting, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from skillway import Settings
from skillway.cli import app
from skillway.library.skill_md import KEYS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def commands(group, path="skillway"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_every_command_and_option_has_help_and_is_in_the_manual():
    manual = "".join(map(text, PAGES))
    missing = []
    for name, command in commands(get_command(app)):
        options = [option for parameter in command.params for option in parameter.opts if option.startswith("--")]
        missing += [f"{name} {option}" for option in options if option not in manual]
        if not command.help or f"`{name}" not in text("docs/commands.md"):
            missing.append(name)
    assert missing == []


def test_every_setting_is_in_the_manual():
    assert [name for name in Settings.model_fields if f"`{name}`" not in text("docs/settings.md")] == []


def test_every_key_of_skill_md_is_in_the_manual():
    assert [key for key in KEYS if f"`{key}`" not in text("docs/skills.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

"""Commands about how skills have fared, and about their versions."""

import time
from typing import Annotated, Any

import typer

from skillway.cli.library import loaded_library
from skillway.cli.session import session_of, shortened, table

commands = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="NAME")]
_DIFF_LINES = 60


@commands.command()
def history(
    context: typer.Context,
    name: Name,
    full: Annotated[bool, typer.Option("--full", help="Show every difference whole.")] = False,
) -> None:
    """Show a skill's versions, each one's failure rate, and what changed."""
    versions = loaded_library(context).history(name)
    rows = [
        (
            "*" * entry["active"],
            entry["version"],
            entry["id"],
            time.strftime("%Y-%m-%d %H:%M", time.localtime(entry["kept_at"])),
            entry["calls"],
            f"{entry['failures']} ({entry['failure_rate']:.0%})" if entry["calls"] else "-",
        )
        for entry in versions
    ]
    diffs = [_diff_text(entry, full) for entry in (versions if full else versions[-3:]) if entry["diff"]]
    session_of(context).show(
        versions, "\n\n".join([table(("", "VERSION", "ID", "KEPT", "CALLS", "FAILED"), rows), *diffs])
    )


@commands.command()
def rollback(
    context: typer.Context,
    name: Name,
    version: Annotated[
        str | None, typer.Argument(metavar="[VERSION]", help="A version or its id. Default: the one before.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to the author's newest.")] = False,
) -> None:
    """Switch one skill to another version, for every process. Its folder is left as it is."""
    if undo and version:
        raise typer.BadParameter("Give either VERSION or --undo.")
    now = loaded_library(context).rollback(name, version, undo=undo)
    text = f"{name} serves {now['version']} ({now['id']})" if now["id"] else f"{name} is no longer rolled back"
    until = (
        f", until it is edited again. To undo: skillway skills rollback {name} --undo" if now["rolled_back"] else "."
    )
    session_of(context).show(now, text + until)


@commands.command()
def stats(
    context: typer.Context, days: Annotated[float, typer.Option(min=0, help="How far to look back.")] = 30
) -> None:
    """Show each skill's use, failures and speed, and the requests that found no skill."""
    from skillway.upkeep.usage import usage

    used = usage(loaded_library(context), days)
    columns = ("name", "calls", "failures", "argument_retries", "rejections", "median_ms", "p95_ms")
    rows = [
        [*("-" if skill[column] is None else skill[column] for column in columns), next(iter(skill["errors"]), "")]
        for skill in used["skills"]
        if skill["calls"]
    ]
    header = ("SKILL", "CALLS", "FAILED", "ARGUMENT RETRIES", "REJECTED", "MEDIAN MS", "P95 MS", "COMMONEST ERROR")
    unused = [skill["name"] for skill in used["skills"] if not skill["calls"]]
    unrouted = [(entry["run"], entry["times"], shortened(entry["request"], 80)) for entry in used["unrouted"]]
    sections = [
        table(header, rows) if rows else f"No calls in the last {days:g} days.",
        f"Unused: {shortened(', '.join(unused), 600)}" if unused else "",
        table(("RUN", "TIMES", "REQUEST THAT FOUND NO SKILL"), unrouted) if unrouted else "",
        "To teach the router one of them: skillway feedback RUN SKILL" if unrouted else "",
    ]
    session_of(context).show(used, "\n\n".join(filter(None, sections)))


def _diff_text(entry: dict[str, Any], full: bool) -> str:
    lines = entry["diff"].split("\n")
    cut = not full and len(lines) > _DIFF_LINES
    shown = [*lines[:_DIFF_LINES], "… (all of it with --full)"] if cut else lines
    return "\n".join([f"Changed in {entry['version']} ({entry['id']}):", *shown])

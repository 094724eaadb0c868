"""Commands that take a request in words."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillway.cli.arguments import typed_pairs
from skillway.cli.outcome import conclude, present
from skillway.cli.session import EXIT_CODES, Session, say, session_of
from skillway.cli.workers import Background, carry_or_queue

if TYPE_CHECKING:
    from skillway.run import Run

commands = typer.Typer()
Conversation = Annotated[str | None, typer.Option(metavar="ID", help="Follow up on this run or named conversation.")]
_GOODBYES = ("exit", "quit", "/exit", "/quit", "退出")


@commands.command()
def run(
    context: typer.Context,
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="The request, in Chinese or English.")],
    file: Annotated[list[Path] | None, typer.Option(help="Attach a file.")] = None,
    conversation: Conversation = None,
    background: Background = False,
) -> None:
    """Carry out a request."""
    session = session_of(context)
    if background:
        run_id = session.agent.submit(" ".join(text), file or (), conversation=conversation)
        conclude(session, carry_or_queue(session, run_id, background), ask=False)
    finished = _present(session, _carry_out(session, " ".join(text), file or (), conversation))
    raise typer.Exit(EXIT_CODES[finished.status])


@commands.command()
def chat(context: typer.Context, conversation: Conversation = None) -> None:
    """Carry out one request after another, each following on the last."""
    from skillway.errors import CallRefused

    session, runs = session_of(context), []
    for line in _lines(session):
        try:
            finished = _carry_out(session, line, (), conversation)
        except CallRefused as refusal:
            say(str(refusal), err=True)
            continue
        conversation = conversation or finished.conversation
        runs.append(finished if session.json else _present(session, finished))
    session.show([finished.to_dict() for finished in runs], "")
    statuses = [session.agent.trace(finished.id).status for finished in runs]
    raise typer.Exit(EXIT_CODES["waiting" if "waiting" in statuses else "done"])


def _lines(session: Session) -> Iterator[str]:
    if session.interactive:
        with suppress(ImportError):
            import readline  # noqa: F401 - gives input() history and editing

        say("Ask in Chinese or English. Leave with `exit` or Ctrl-D.", err=True)
    while True:
        # At the prompt nothing is running, and Ctrl-C must let readline restore the terminal.
        running = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            line = input("> " if session.interactive else "").strip()
        except (EOFError, KeyboardInterrupt):
            print(file=sys.stderr)
            return
        finally:
            signal.signal(signal.SIGINT, running)
        if line.lower() in _GOODBYES:
            return
        if line:
            yield line


def _carry_out(session: Session, text: str, files: Sequence[Path], conversation: str | None) -> "Run":
    agent = session.agent
    finished = agent.run(text, files, conversation=conversation)
    if not (
        session.interactive and finished.status == "failed" and not finished.calls and finished.data.get("missing")
    ):
        return finished
    skill = agent.library[finished.data["skill"]]
    say("\n".join([f"{skill.name}: {skill.description}", *finished.data["notes"]]))
    pairs = []
    for name in finished.data["missing"]:
        hint = skill.fields.get(name, {}).get("enum") or skill.fields.get(name, {}).get("description")
        pairs.append(f"{name}={typer.prompt(f'{name} ({hint})' if hint else name)}")
    completed = agent.call(skill.name, finished.data["args"] | typed_pairs(skill, pairs))
    return replace(completed, conversation=finished.conversation)


def _present(session: Session, finished: "Run") -> "Run":
    # With no model to put a result into words, the result itself is shown, unless files or its message tell it.
    skill = session.agent.library.find(finished.calls[0].skill) if finished.calls else None
    told = (skill and skill.answers) or (isinstance(finished.data, dict) and finished.data.get("files"))
    return present(session, finished, with_data=not (told or session.agent.settings.model))

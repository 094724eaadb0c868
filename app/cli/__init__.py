"""The command line: thin commands over Agent. Modules import what is slow only inside their commands."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

import typer

from skillway.cli import approvals, history, requests, routes, serving, skills, upkeep, work, workers
from skillway.cli.session import GLOBAL_OPTIONS, Session
from skillway.library.iri_grammar import defer_iri_grammar

app = typer.Typer(
    help="Office work through a library of skills. Reads run at once; a write waits for your yes.",
    epilog=GLOBAL_OPTIONS,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (work, requests, approvals, history, routes, upkeep, serving, workers):
    app.add_typer(group.commands)
app.add_typer(skills.commands, name="skills")


def run_command(arguments: Sequence[str]) -> int:
    """Gives the exit code: 0 done, 1 failed, stopped or refused, 2 wrong usage, 3 waiting for a person."""
    session = Session()
    try:
        rest = session.take_global_options(arguments)
        signal.signal(signal.SIGINT, session.interrupt)
        return app(rest or ["--help"], prog_name="skillway", standalone_mode=False, obj=session) or 0
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "skillway")
        session.fail(f"{error.format_message()}\nSee `{command} --help`.")
        return error.exit_code
    except typer.Abort:
        session.fail("Cancelled.")
        return 1
    except BrokenPipeError:
        return 1
    except UnicodeEncodeError:
        session.fail("An argument is not valid UTF-8. Set the terminal to UTF-8.")
        return 2
    except Exception as error:
        from skillway.errors import USER_ERRORS

        if not isinstance(error, (*USER_ERRORS, OSError)):
            raise
        session.fail(str(error), getattr(error, "run_id", None))
        return 1
    finally:
        session.close()


def main() -> None:
    # A command is short-lived, and collecting during its imports costs a tenth of its time.
    gc.set_threshold(200_000, 50, 100)
    defer_iri_grammar()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    code = run_command(sys.argv[1:])
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(code)

"""The failures that a user can mend. Each one's message names the cause and the remedy."""

from skillway.graph.errors import Halt
from skillway.library.results import CallRefused
from skillway.library.spec import UnknownSkill
from skillway.routing.errors import RoutingError
from skillway.store.errors import AlreadyDecided, NotFound, StoreError

__all__ = [
    "USER_ERRORS",
    "AlreadyDecided",
    "CallRefused",
    "Halt",
    "NotFound",
    "RoutingError",
    "RunInterrupted",
    "SettingsError",
    "StoreError",
    "UnknownSkill",
]


class SettingsError(ValueError):
    """A setting is wrong."""


class RunInterrupted(Exception):
    """The run could not be carried on, or even marked as failed. It can be resumed."""

    def __init__(self, run_id: str, cause: str) -> None:
        super().__init__(f"{cause} To go on: skillway resume {run_id}")
        self.run_id = run_id


def how_to_install(extra: str) -> str:
    return f'In skillway\'s folder, run: pip install ".[{extra}]"'


USER_ERRORS = (
    AlreadyDecided,
    CallRefused,
    Halt,
    NotFound,
    RoutingError,
    RunInterrupted,
    SettingsError,
    StoreError,
    UnknownSkill,
)

"""A run as users see it, read from the store."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from skillway.library.workflow import PROMPT
from skillway.store.ledger import Approval
from skillway.store.locks import run_lock
from skillway.store.runs import RunRow, RunStatus
from skillway.store.store import Store


class Record(dict[str, Any]):
    """A JSON object whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@dataclass(frozen=True)
class Pending:
    """A write that waits for a person. In the state `unknown`, it may already have happened."""

    id: str
    run: str
    skill: str
    args: dict[str, Any]
    preview: str
    state: str
    note: str
    created_at: float
    expires_at: float

    @classmethod
    def of(cls, approval: Approval) -> "Pending":
        return cls(**{name: getattr(approval, name) for name in cls.__dataclass_fields__})

    @property
    def situation(self) -> str:
        return "may or may not have happened" if self.state == "unknown" else "waits for approval"

    @property
    def commands(self) -> list[str]:
        """The commands that move it on."""
        yes = ["--happened", "--run-again"] if self.state == "unknown" else [""]
        return [*(f"skillway approve {self.id} {flag}".strip() for flag in yes), f"skillway reject {self.id}"]

    def _repr_html_(self) -> str:
        from skillway.notebook.runs import pending_html

        return pending_html(self)

    def _ipython_display_(self) -> None:
        from skillway.notebook.inbox import show

        show(self)


def _no_usage() -> Record:
    return Record(model_calls=0, prompt_tokens=0, completion_tokens=0)


@dataclass(frozen=True)
class Run:
    id: str
    status: RunStatus
    answer: str
    data: Any = field(default_factory=dict)
    pending: list[Pending] = field(default_factory=list)
    calls: list[Record] = field(default_factory=list)
    alerts: list[Record] = field(default_factory=list)
    usage: Record = field(default_factory=_no_usage)
    request: str = ""
    conversation: str = ""
    created_at: float | None = None
    # True where `resume` can carry it on: its process died, or the model or the disk failed.
    resumable: bool = False
    events: list[Record] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {**self.__getstate__(), "pending": [asdict(pending) for pending in self.pending]}

    def to_pandas(self, name: str | None = None) -> Any:
        """The timeline as a DataFrame or, by its name, a table that one of the run's calls gave."""
        from skillway.notebook.frames import run_frame

        return run_frame(self, name)

    @property
    def store(self) -> Store | None:
        """Where it was read from. That is no field, so a copy or a pickle has none."""
        return vars(self).get("_store")

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __str__(self) -> str:
        return self.answer

    def _repr_html_(self) -> str:
        from skillway.notebook.runs import run_html

        return run_html(self)

    def _ipython_display_(self) -> None:
        from skillway.notebook.inbox import show

        show(self)


def read_run(store: Store, row: RunRow, *, masked: bool = False) -> Run:
    """Calls and events are always as the log level shows them. `masked` does the same for the request and answer."""
    shown = store.log.shown
    pending = [] if row.finished_at else [Pending.of(approval) for approval in store.ledger.open(row.id)]
    events = [Record(shown(event)) for event in store.runs.events(row.id) if event["type"] not in ("turn", "note")]
    replies = [event for event in events if event.type == "model"]
    calls = [call for call in store.calls.of_run(row.id) if call.status != "skipped"]
    died = row.status == "running" and not store.locks.is_held(run_lock(row.id))
    request = row.request["text"] or row.request["skill"]
    told = {"request": request, "answer": _answer(row, pending, died), "data": row.data}
    run = Run(
        id=row.id,
        status=row.status,
        pending=pending,
        calls=[
            Record(store.log.describe(call), skill=f"prompt:{call.key}" if call.skill == PROMPT else call.skill)
            for call in calls
        ],
        alerts=[event for event in events if event.type == "alert"],
        usage=Record(
            model_calls=len(replies),
            prompt_tokens=sum(reply.prompt_tokens for reply in replies),
            completion_tokens=sum(reply.completion_tokens for reply in replies),
        ),
        conversation=row.conversation,
        created_at=row.created_at,
        resumable=row.finished_at is None
        and (died or row.status == "failed" or (row.status == "waiting" and not pending)),
        events=events,
        **(shown(told) if masked else told),
    )
    vars(run)["_store"] = store
    return run


def _answer(row: RunRow, pending: list[Pending], died: bool) -> str:
    resume = f"skillway resume {row.id}"
    if died:
        return f"This run was cut short. To finish it: {resume}"
    if row.status != "waiting":
        return row.answer
    lines = [row.answer] if row.answer else []
    for item in pending:
        lines.append(f"{item.note} {item.skill} {item.situation}. To go on: {' | '.join(item.commands)}".strip())
    return "\n".join(lines if pending else [*lines, f"Its approval expired. To be asked again: {resume}"])

"""What the nodes work with. `app` builds it and passes it in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillway.graph.models.base import ChatModel
from skillway.library.library import Library
from skillway.library.spec import Skill
from skillway.store.runs import Request
from skillway.store.store import Store

if TYPE_CHECKING:
    from skillway.routing import Router


@dataclass(frozen=True)
class Policy:
    max_steps: int
    approval_lifetime: float
    standing_approvals: frozenset[str]
    # Never handed to a skill on a model's word, wherever they lie.
    protected_paths: tuple[Path, ...]
    alert_webhook: str | None


@dataclass(frozen=True)
class Services:
    library: Library
    store: Store
    policy: Policy
    model: ChatModel | None
    router: Callable[[], "Router"]
    # Raises CallRefused where a required setting is missing.
    skill_settings: Callable[[Skill], Mapping[str, Any]]
    # For a request that arrives as messages, from a client of the bare graph.
    outside_request: Callable[[str], Request]
    # Tells the outside of such a client's run, by its id, once it has ended or begun to wait.
    observe: Callable[[str], None]

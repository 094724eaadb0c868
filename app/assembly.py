"""Builds the graph's services from the settings."""

import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillway.errors import SettingsError
from skillway.graph.models.base import ChatModel
from skillway.graph.models.langchain import LangChainModel
from skillway.graph.services import Policy, Services
from skillway.library.library import Library
from skillway.library.spec import Skill, UnknownSkill, lookup_key
from skillway.observers import observe
from skillway.routing import SkillCard
from skillway.run import read_run
from skillway.settings import Settings
from skillway.skill_library import SkillLibrary, skill_settings
from skillway.store.runs import Request
from skillway.store.store import Store

if TYPE_CHECKING:
    from skillway.routing import Encoder, Router

LOCAL_ENCODERS = ("default", "multilingual")
OPENAI_URL = "https://api.openai.com/v1"


def build_services(settings: Settings, library: SkillLibrary, store: Store, model: Any) -> Services:
    library.share_settings(settings)
    policy = Policy(
        max_steps=settings.max_steps,
        approval_lifetime=settings.approval_days * 86_400,
        standing_approvals=frozenset(map(lookup_key, settings.standing_approvals)),
        protected_paths=settings.private_places,
        alert_webhook=settings.value("alert_webhook"),
    )
    return Services(
        library=library,
        store=store,
        policy=policy,
        model=LangChainModel(model) if model is not None else configured_model(settings),
        router=CurrentRouter(settings, library),
        skill_settings=partial(skill_settings, settings),
        outside_request=lambda text: new_request(settings, library, text=text, trusted=False),
        observe=lambda run_id: observe(settings, store, read_run(store, store.runs.get(run_id))),
    )


def new_request(
    settings: Settings,
    library: Library,
    *,
    text: str = "",
    skill: str | None = None,
    files: list[str] | None = None,
    trusted: bool = True,
) -> Request:
    check_standing_approvals(settings, library)
    # The paths that a local user passes to a direct call start where that user is.
    workspace = Path.cwd() if skill and trusted else settings.workspace or Path.cwd()
    return {
        "text": text,
        "skill": skill,
        "files": files or [],
        "trusted": trusted,
        "workspace": str(workspace),
        "timezone": settings.zone(),
        "roots": [str(root) for root in library.own_roots],
    }


def check_standing_approvals(settings: Settings, library: Library) -> None:
    for name in settings.standing_approvals:
        try:
            exact = library[name].name
        except UnknownSkill as unknown:
            raise SettingsError(f"The setting `standing_approvals` is wrong. {unknown}") from None
        if lookup_key(exact) != lookup_key(name):
            raise SettingsError(f"The setting `standing_approvals` is wrong. Write {exact} in place of {name}.")


def corrected_routes(library: SkillLibrary) -> dict[str, str | None]:
    """The requests that people marked as wrongly routed, each with its right skill if that is still offered."""
    marked = library.home.corrections()
    skills = {text: library.find(name) for text, name in marked.items() if name}
    offered = {text: skill.name for text, skill in skills.items() if skill and not skill.internal}
    return {text: offered.get(text) for text, name in marked.items() if name is None or text in offered}


def card_of(skill: Skill, corrected: Mapping[str, str | None] = {}) -> SkillCard:
    """A corrected request is an example of its right skill, and of no other."""
    examples = [text for text in skill.examples if text not in corrected]
    examples += [text for text, name in corrected.items() if name == skill.name]
    near_misses = [text for text in skill.near_misses if text not in corrected]
    return SkillCard(skill.category, skill.name, skill.description, examples, skill.when_to_use, near_misses)


def skill_cards(library: SkillLibrary) -> list[SkillCard]:
    corrected = corrected_routes(library)
    return [card_of(skill, corrected) for skill in library.offered()]


def configured_encoder(settings: Settings) -> "str | Encoder":
    if settings.encoder in LOCAL_ENCODERS:
        return settings.encoder
    # The chat model's key goes to the chat model's address only.
    own = settings.embeddings_url is not None
    address = settings.embeddings_url or settings.openai_base_url
    key = settings.value("embeddings_key") or (None if own else settings.value("openai_api_key"))
    if not (address or key):
        raise SettingsError(
            f"SKILLWAY_ENCODER is {settings.encoder}, which is neither default nor multilingual. "
            "If it names an embedding model, set SKILLWAY_EMBEDDINGS_URL too."
        )
    from skillway.routing import EndpointEncoder

    return EndpointEncoder(settings.encoder, address or OPENAI_URL, key or "none")


class CurrentRouter:
    """Gives the router for the library as it is now. It is fitted on first use, and again after a change."""

    def __init__(self, settings: Settings, library: SkillLibrary) -> None:
        self._settings, self._library = settings, library
        self._fitted: tuple[object, Router] | None = None
        self._lock = threading.Lock()

    def __call__(self) -> "Router":
        from skillway.upkeep.corrected_router import CorrectedRouter

        settings = self._settings
        with self._lock:
            state = self._library.revision, corrected_routes(self._library)
            if self._fitted is None or self._fitted[0] != state:
                cards, cache = skill_cards(self._library), settings.home / "cache" / "routing"
                router = CorrectedRouter(cards, settings.threshold, configured_encoder(settings), cache)
                router.learn_by_heart(state[1])
                self._fitted = state, router
            return self._fitted[1]


def configured_model(settings: Settings) -> ChatModel | None:
    if not settings.model:
        return None
    from skillway.graph.models.endpoint import EndpointModel

    address, key = settings.openai_base_url or OPENAI_URL, settings.value("openai_api_key")
    if not settings.openai_base_url and not key:
        raise SettingsError("SKILLWAY_MODEL is set, but not where to find it. Set OPENAI_BASE_URL or OPENAI_API_KEY.")
    return EndpointModel(settings.model, address, key, settings.model_timeout, settings.model_options)

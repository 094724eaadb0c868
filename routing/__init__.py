"""Map a request to the skills that can serve it, or to none, without calling a chat model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skillway.routing.cards import SkillCard
from skillway.routing.cases import read_cases
from skillway.routing.errors import RoutingError
from skillway.routing.route import Route

if TYPE_CHECKING:
    from skillway.routing.encoders import Encoder
    from skillway.routing.endpoint import EndpointEncoder
    from skillway.routing.evaluation import Evaluation, evaluate
    from skillway.routing.router import Router

__all__ = [
    "Encoder",
    "EndpointEncoder",
    "Evaluation",
    "Route",
    "Router",
    "RoutingError",
    "SkillCard",
    "evaluate",
    "read_cases",
]

# These need numpy, so they load on first use.
_MODULES = {
    "Encoder": "encoders",
    "EndpointEncoder": "endpoint",
    "Evaluation": "evaluation",
    "Router": "router",
    "evaluate": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

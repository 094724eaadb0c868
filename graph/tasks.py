"""The tasks that the router found in a request."""

from skillway.graph.events import recorded
from skillway.graph.services import Services
from skillway.routing import Route
from skillway.store.calls import Call


def warm_skills(services: Services, route: Route) -> None:
    """Starts the processes of the tasks' skills, so that their imports overlap with whatever comes before the calls."""
    names = {route.skill, *(name for _, name in route.parts)}
    for skill in filter(None, map(services.library.find, filter(None, names))):
        services.library.warm(skill)


def categories_left(services: Services, run_id: str, calls: list[Call]) -> set[str]:
    """The categories of the request's tasks in which no call has succeeded yet."""

    def categories(names: list[str | None]) -> set[str]:
        return {skill.category for name in names if name and (skill := services.library.find(name))}

    route = recorded(services, run_id, "route")[-1]
    asked = categories([route["skill"], *(name for _, name in route["parts"])])
    return asked - categories([call.skill for call in calls if call.status == "success"])

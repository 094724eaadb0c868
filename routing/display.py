"""How a route and an evaluation look in a notebook."""

from collections import Counter
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from skillway.routing.markup import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    Html,
    badge,
    bar,
    data_frame,
    folded,
    heading,
    joined,
    line,
    muted,
    table,
    tag,
    view,
)
from skillway.routing.route import Route

if TYPE_CHECKING:
    from skillway.routing.evaluation import Evaluation

_BARS, _PLOTTED_SKILLS, _ADVICE = 5, 30, 8
_NO_SKILL = "(no skill)"
_SERIES = {
    "recall": ("routed to the right skill", BLUE),
    "none_recall": ("rightly given no skill", AMBER),
    "overall": ("right overall", GREEN),
}


def route_html(route: Route) -> Html:
    verdict = badge(route.skill, GREEN) if route.skill else badge("no skill", GREY)
    side = "reaches" if route.skill else "is below"
    categories = [
        (name, bar(0, share, GREEN if share >= route.threshold else GREY, route.threshold), f"{share:.2f}")
        for name, share in route.categories[:_BARS]
    ]
    skills = [
        (name, bar(0, share, BLUE if name in route.shortlist else GREY), f"{share:.2f}")
        for name, share in route.candidates[:_BARS]
    ]
    rows = [
        (tag("b", "Category"), muted("the line is the threshold"), ""),
        *categories,
        (tag("b", "Skill"), muted("blue ones are shown to the model"), ""),
        *skills,
    ]
    return view(
        line(verdict, f" Confidence {route.confidence:.2f} {side} the threshold {route.threshold:.2f}."),
        line(muted("The router is unsure, so a model classifies this if one is set.")) if route.unsure else None,
        *(line(f"“{words}” → {skill or _NO_SKILL}") for words, skill in route.parts),
        table((), rows) if categories else None,
    )


def route_frame(route: Route) -> Any:
    rows = [
        {"skill": name, "probability": share, "shortlisted": name in route.shortlist}
        for name, share in route.candidates
    ]
    return data_frame(rows, ["skill", "probability", "shortlisted"])


def evaluation_html(evaluation: "Evaluation") -> Html:
    totals = evaluation.totals
    shares = [f"{getattr(totals, key):.0%} {_SERIES[key][0]}" for key in _measured(evaluation)]
    source = "held-out examples" if evaluation.held_out else "cases"
    advice = [line(badge(item.action, AMBER), " ", item.message) for item in evaluation.advice]
    return view(
        line(
            tag("b", f"{totals.cases:,} {source}"), f" at the threshold {evaluation.threshold:g}: ", ", ".join(shares)
        ),
        heading("Confusion"),
        _confusion_plot(evaluation),
        heading("Threshold"),
        _threshold_curve(evaluation),
        heading("Advice") if advice else None,
        *advice[:_ADVICE],
        folded(f"{len(advice) - _ADVICE} more", *advice[_ADVICE:]) if advice[_ADVICE:] else None,
    )


def evaluation_frame(evaluation: "Evaluation", name: str) -> Any:
    from skillway.routing.advice import Advice, Confusion, SkillScore
    from skillway.routing.evaluation import CurvePoint

    kinds = {"skills": SkillScore, "confusion": Confusion, "curve": CurvePoint, "advice": Advice}
    if name not in kinds:
        raise ValueError(f"An evaluation has no table {name!r}. It has: {', '.join(kinds)}.")
    return data_frame([asdict(row) for row in getattr(evaluation, name)], [field.name for field in fields(kinds[name])])


def _measured(evaluation: "Evaluation") -> list[str]:
    keys = [key for key in _SERIES if getattr(evaluation.totals, key) is not None]
    # With one kind of case only, `overall` says the same again.
    return keys if len(keys) == len(_SERIES) else keys[:1]


def _confusion_plot(evaluation: "Evaluation") -> Html:
    asked: Counter[str | None] = Counter()
    mistakes: Counter[str | None] = Counter()
    for cell in evaluation.confusion:
        asked[cell.expected] += cell.count
        for name in (cell.expected, cell.routed):
            mistakes[name] += cell.count * (cell.expected != cell.routed)
    involved = [name for name, _ in mistakes.most_common() if name]
    names: list[str | None] = [*sorted(involved[:_PLOTTED_SKILLS]), None]
    places = {name: at for at, name in enumerate(names)}
    labels = [_shortened(name or _NO_SKILL) for name in names]
    size, left = 22, 12 + max(sum(6.5 if letter.isascii() else 11 for letter in label) for label in labels)
    top, side = round(left * 0.87), size * len(names)

    shapes = []
    for at, label in enumerate(labels):
        middle = at * size + size / 2
        shapes += [
            tag("text", label, x=left - 6, y=top + middle + 4, text_anchor="end"),
            tag("text", label, transform=f"translate({left + middle + 2} {top - 5}) rotate(-60)"),
            _stroke(f"M{left} {top + (at + 1) * size}h{side}M{left + at * size} {top}v{side}", GREY, opacity=0.25),
        ]
    for cell in evaluation.confusion:
        if cell.expected in places and cell.routed in places:
            x, y = left + places[cell.routed] * size, top + places[cell.expected] * size
            colour = GREEN if cell.expected == cell.routed else RED
            depth = f"{0.2 + 0.6 * cell.count / asked[cell.expected]:.2f}"
            hint = f"{cell.expected or _NO_SKILL} → {cell.routed or _NO_SKILL}, such as: {cell.example}"
            square = tag("rect", x=x, y=y, width=size, height=size, fill=colour, opacity=depth)
            count = tag("text", cell.count, x=x + size / 2, y=y + 15, text_anchor="middle")
            shapes.append(tag("g", tag("title", hint), square, count))
    note = "A row is the expected skill, and a column where it went. Point at a cell for an example."
    if len(involved) > _PLOTTED_SKILLS:
        note += f" These are the {_PLOTTED_SKILLS} most mistaken of {len(involved):,} skills."
    return joined(line(muted(note)), _svg("Confusion matrix", left + side + 40, top + side + 2, shapes))


def _threshold_curve(evaluation: "Evaluation") -> Html:
    left, top, width, height = 42, 20, 380, 170

    def x(threshold: float) -> int:
        return round(left + threshold * width)

    def y(share: float) -> int:
        return round(top + (1 - share) * height)

    shapes = [
        _stroke(f"M{x(evaluation.threshold)} {top}v{height}", "currentColor", stroke_dasharray="4 3"),
        tag("text", f"now {evaluation.threshold:g}", x=x(evaluation.threshold), y=top - 7, text_anchor="middle"),
    ]
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        shapes += [
            _stroke(f"M{left} {y(tick)}h{width}", GREY, opacity=0.3),
            tag("text", f"{tick:.0%}", x=left - 6, y=y(tick) + 4, text_anchor="end"),
            tag("text", tick, x=x(tick), y=top + height + 16, text_anchor="middle"),
        ]
    for number, key in enumerate(_measured(evaluation)):
        label, colour = _SERIES[key]
        points = "L".join(f"{x(point.threshold)} {y(getattr(point, key))}" for point in evaluation.curve)
        legend = top + 8 + 18 * number
        shapes += [
            _stroke(f"M{points}M{left + width + 16} {legend}h16", colour, stroke_width=2),
            tag("text", label, x=left + width + 38, y=legend + 4),
        ]
    return _svg("Share of cases routed rightly, by threshold", left + width + 190, top + height + 24, shapes)


def _stroke(path: str, colour: str, **attributes: object) -> Html:
    return tag("path", d=path, stroke=colour, fill="none", **attributes)


def _svg(title: str, width: float, height: float, shapes: list[Html]) -> Html:
    frame = {"width": width, "viewBox": f"0 0 {width} {height}", "style": "max-width:100%;height:auto"}
    return tag("svg", *shapes, role="img", aria_label=title, font_size=11, fill="currentColor", **frame)


def _shortened(name: str) -> str:
    return name if len(name) <= 32 else f"{name[:31]}…"

"""Checks the words by which a skill is chosen, and has a model draft more of them."""

import json
import re
from collections.abc import Iterator

from skillway.assembly import card_of
from skillway.graph.errors import ModelError
from skillway.graph.models.base import ChatModel, Question
from skillway.library.fingerprint import shipped_root
from skillway.library.spec import Skill
from skillway.upkeep.findings import Finding, Level

_HAN = re.compile(r"[\u3400-\u9fff]")
_ENOUGH_WORDS = 5
_VERBS = frozenset(
    re.findall(
        r"\w+",
        """add analyse analyze append approve archive book build calculate cancel check clean close compare compose
        compute convert copy count create delete download edit export extract fetch filter find format generate get
        import list load look lookup make merge move notify open parse post print publish query read remove rename
        render reply run save scan search send set show sort split start stop submit summarise summarize sync track
        translate update upload validate write""",
    )
)
_DRAFT = """\
Write requests that a user might type to get this tool's help: six in English and six in Chinese, varied in wording \
and length, and unlike those it has.
{skill}
Reply with JSON only: {{"en": ["…"], "zh": ["…"]}}"""


def wording_findings(skill: Skill) -> Iterator[Finding]:
    # The Agent Skills format has no place for examples, and its folders are to work unchanged.
    level: Level = "hint" if skill.instructions_only else "warning"
    own = set(re.findall(r"[^\W_]+", skill.name.lower()))
    words = [word for word in re.findall(r"[^\W_]+", _HAN.sub(" ", skill.description.lower())) if word not in own]
    if len(words) + len(_HAN.findall(skill.description)) / 2 + len(own) / 2 < _ENOUGH_WORDS:
        message = f"Its description is thin: {skill.description!r}. Say what it does, to what, and what comes back."
        yield Finding(skill.name, "warning", "thin_description", message)
    if not card_of(skill).exclusions():
        message = 'It names no case that it is not for. Add "Not for …" or "不用于…" to `when_to_use`.'
        yield Finding(skill.name, level, "no_exclusion", message)
    languages = {"Chinese" if _HAN.search(example) else "English" for example in skill.examples}
    if not languages:
        message = "It has no examples. Add requests in English and Chinese under `examples`; --draft writes some."
        yield Finding(skill.name, level, "no_examples", message)
    elif len(languages) == 1:
        [missing] = {"Chinese", "English"} - languages
        message = f"Its examples are in one language only. Add some in {missing}; --draft writes some."
        yield Finding(skill.name, level, "one_language", message)
    if skill.root != shipped_root() and not skill.instructions_only and (better := better_name(skill)):
        message = f"Names of the form domain_verb_object are easiest for a model to tell apart, such as {better}."
        yield Finding(skill.name, "hint", "name", message)


def better_name(skill: Skill) -> str | None:
    """None where the name has that form already."""
    parts = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", skill.name).lower())
    described = re.findall(r"[a-z]+", skill.description.lower())
    verb = next((word for word in (*parts[1:], *parts, *described[:3]) if word in _VERBS), None)
    if len(parts) >= 3 and parts[0] not in _VERBS and (verb not in parts or verb in parts[1:-1]):
        return None if "_".join(parts) == skill.name else "_".join(parts)
    nouns = [part for part in parts if part != verb]
    category = skill.category.lower() if skill.category.isascii() else "domain"
    domain = nouns.pop(0) if len(nouns) > 1 or (nouns and verb in parts[1:]) else category
    spare = [word for word in described if len(word) > 3 and word not in (verb, domain, *parts)]
    better = "_".join([domain, verb or "get", *(nouns or spare[:1] or ["item"])])
    return None if better == skill.name else better


def draft_examples(model: ChatModel, skill: Skill) -> list[str]:
    """Raises ModelError."""
    told = {"name": skill.name, "does": skill.description, "when": skill.when_to_use, "has": skill.examples[:20]}
    prompt = _DRAFT.format(skill=json.dumps(told, ensure_ascii=False))
    reply = model.reply(Question([{"role": "user", "content": prompt}], max_tokens=2048)).text
    found = re.search(r"\{.*\}|\[.*\]", reply, re.DOTALL)
    try:
        parsed = json.loads(found[0] if found else "")
    except ValueError:
        parsed = []
    lists = parsed.values() if isinstance(parsed, dict) else [parsed]
    texts = [
        " ".join(text.split()) for items in lists if isinstance(items, list) for text in items if isinstance(text, str)
    ]
    if drafted := [text for text in dict.fromkeys(texts) if text and text not in skill.examples]:
        return drafted
    raise ModelError(f"The model's reply held no examples for {skill.name}. Try again, or set another model.")

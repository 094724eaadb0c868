"""What the router knows of a skill."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n\s*\n|\n(?=\s*[-*] )")
_NOT_FOR = re.compile(
    r"\b(?:(?:it is |it's |but )?(?:not|never) (?:(?:meant|intended|suitable|suited|used|to be used) )?for"
    r"|(?:do not|don't|never) use(?: (?:it|this skill|this tool|this))?(?: (?:for|to|when|if))?)\b:?"
    r"|^\W*(?:it |this skill |this tool )?(?:does not|doesn't|cannot|can't|will not|won't)\b"
    r"|(?:不适用|不适合|不要用|不能用|不可用|请勿用|勿用)[于来]?(?:场景)?[:：]?|不用[于来]|不支持|不负责|不处理",
    re.IGNORECASE,
)
# "(use mail_send_batch)" points to another skill; it is no case itself.
_POINTER = re.compile(
    r"[(（](?:use|see|that is|请?改?用|见)?\s*\w+_[^)）]*[)）]|[(（](?:use|see|请?改?用|见)[^)）]*[)）]"
    r"|[,，:：—]\s*(?:use|see|that is|which is|请?改用|请用|应使用|那是|用\s*(?=[a-z]))[^,，]*",
    re.IGNORECASE,
)
_CASE_BREAK = re.compile(r"[,，、]|\b(?:or|nor)\b(?: for\b)?|或者?|以及", re.IGNORECASE)
_BETWEEN_LANGUAGES = re.compile(r"\s+[/|]\s+")
_NAME_BREAK = re.compile(r"[-_]+|(?<=[a-z])(?=[A-Z])")
_PADDING = " \t\n.,;:!?。，；：！？-*()（）"


@dataclass(frozen=True)
class SkillCard:
    """A skill's routing text. Sentences such as "Not for …" or "不用于…" name requests it must not get."""

    category: str
    name: str
    description: str
    examples: Sequence[str] = ()
    when_to_use: str = ""
    near_misses: Sequence[str] = ()
    """Whole requests that look like the examples, but that the skill cannot serve."""

    def __post_init__(self) -> None:
        for name, given in (("examples", self.examples), ("near_misses", self.near_misses)):
            texts = [given] if isinstance(given, str) else given
            object.__setattr__(self, name, tuple(dict.fromkeys(text for text in texts if text.strip())))

    def purposes(self) -> list[str]:
        """The name, and what the description and `when_to_use` say that the skill is for."""
        wanted = (_NOT_FOR.split(sentence)[0].strip(_PADDING) for sentence in self._sentences())
        return list(dict.fromkeys([_NAME_BREAK.sub(" ", self.name), *filter(None, wanted)]))

    def exclusions(self) -> list[str]:
        """The "not for" cases, one to an item."""
        tails = [tail for sentence in self._sentences() for tail in _NOT_FOR.split(sentence)[1:]]
        cases = (case.strip(_PADDING) for tail in tails for case in _CASE_BREAK.split(_POINTER.sub("", tail)))
        return list(dict.fromkeys(case for case in cases if len(case) > 1))

    def _sentences(self) -> list[str]:
        return _SENTENCE_END.split(_BETWEEN_LANGUAGES.sub("\n\n", f"{self.description}\n\n{self.when_to_use}"))

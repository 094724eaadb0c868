"""Cut a request where one task may end and the next begin."""

import re
from dataclasses import dataclass

from skillway.routing.glossary import HAN
from skillway.routing.ngrams import stems

_MOST_CLAUSES = 6
_LONGEST = 600
_VERBS = (
    "add|announce|book|buy|call|cancel|check|convert|create|delete|draft|draw|e-?mail|export|extract|fetch|find"
    "|forward|generate|get|invite|list|look|mail|make|message|move|notify|open|order an?|pay|play|post|print|publish"
    "|put|refund|remind|remove|reply|save|schedule|send|set|share|show|summari[sz]e|tell|translate|turn|update"
    "|upload|write"
)
_SURE_BREAK = (
    r"[,;.]?\s+(?:and then|and also|after that|afterwards|then|otherwise)\b,?"
    rf"|[,;]?\s+and\s+(?=(?:please )?(?:{_VERBS})\s+\w|if\b)"
    r"|[,;。]?\s*(?:然后|接着|顺便|否则|并且|(?<![合兼吞一归])并(?![不没非列行发购]\w?$|[不没非列购]))"
    r"|[,;。]\s*(?:再|同时|另外|之后|最后)|(?<=[完好])(?:之后|以后|后|再)再?|再(?=[把发给帮])"
)
_POSSIBLE_BREAK = (
    rf"[;。]|[.!?]\s|(?<=[{HAN}])[,!?]|,(?=[{HAN}])|的话|\s(?=if\s)|\swhose\s"
    rf"|(?:,|\sand)\s+(?=(?:{_VERBS}|please|what|how|when|where|which|is|are|do|can|will|the|my|today|tomorrow|i|let)\b)"
)
# No break starts at a Latin letter, and saying so first spares most of the search.
_BREAK = re.compile(rf"(?![a-z])(?:({_SURE_BREAK})|{_POSSIBLE_BREAK})", re.IGNORECASE)
_CONDITION = re.compile(r"\s*(?:(?:if|unless|in case)\b|如果|要是|假如|若是?|万一)\s*", re.IGNORECASE)
_COURTESY = re.compile(r"(?:\w+ )?(?:possible|you|so|not|needed|necessary)\b|你?(?:可以|方便|可能|有空)", re.IGNORECASE)
# Clauses whose end shows only from their start: "if it rains, …", "如果下雨就…", "写周报发到群里".
_UNMARKED_END = re.compile(
    r"^(?:if|unless|in case)\b[^,]+(?=,)|(?:如果|要是|假如|若|万一)[^,就]{2,}(?=就)"
    r"|^[^把将,]*(?:生成|写|做)[^把将,]{2,}(?=发[到给群])",
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"^ *(?:\d[.)] |\d、|[-*] )", re.MULTILINE)
_PUNCTUATION = str.maketrans("，；！？：\n", ",;!?:;")


@dataclass(frozen=True)
class Clause:
    text: str
    separate: bool
    """The wording shows it to be a task apart from the clause before. Otherwise only its meaning can."""

    @property
    def topic(self) -> str:
        """The text without a leading "if"."""
        condition = _CONDITION.match(self.text)
        return self.text[condition.end() :] if condition else self.text

    @property
    def is_condition(self) -> bool:
        return self.topic != self.text and not _COURTESY.match(self.topic)


def split_clauses(text: str) -> list[Clause]:
    text = _LIST_MARK.sub("", text[:_LONGEST]).translate(_PUNCTUATION)
    pieces = _BREAK.split(_UNMARKED_END.sub(lambda found: f"{found[0]};", text))
    clauses: list[Clause] = []
    for sure_break, piece in zip([None, *pieces[1::2]], pieces[::2], strict=True):
        words = piece.strip().strip(" ,.!?")
        if not words:
            continue
        separate = bool(sure_break) or bool(clauses and clauses[-1].is_condition)
        if not clauses:
            clauses.append(Clause(words, True))
        elif len(clauses) == _MOST_CLAUSES or (not separate and len(stems(words)) < 3):
            clauses[-1] = Clause(f"{clauses[-1].text}, {words}", clauses[-1].separate)
        else:
            clauses.append(Clause(words, separate))
    return clauses

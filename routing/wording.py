"""Find the words of a request that say what to do, apart from the names and pasted text that it is done to."""

import re
import unicodedata

from skillway.routing.glossary import HAN

_LONGEST = 600
# A request longer than this may hold pasted text: in lines of its own, or run on.
_PASTED_TEXT = 160
_PASTED_LINE = 300
_EXTENSIONS = "xlsx|xlsm|xls|ods|csv|tsv|jsonl?|md|txt|html?|pdf|docx?|pptx?|ics|xml|ya?ml|log|zip|png|jpe?g|db|sqlite"
_NAME_PART = r"[A-Za-z0-9_.~+%#@()-]"
# Chinese has no spaces, so a file's name is taken to reach back to the last word that tends to come before one.
_BEFORE_NAME = (
    "[把将从用的给到成为和与跟及在对于按里看下读是]"
    "|根据|读取|打开|分析|统计|汇总|总结|导出|导入|转换|修改|更新|预览|提取|整理|排版|发送|附件|文件"
)
_MAY_NAME = re.compile(r"[@/\\]|\.\S")
_URL = re.compile(r"(?:https?://|www\.)[!-~]+", re.IGNORECASE)
_MAIL_ADDRESS = re.compile(r"(?<![A-Za-z0-9_.+-])[A-Za-z0-9_.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+")
_FOLDERS = re.compile(
    r"(?:(?<![A-Za-z0-9])(?:[A-Za-z]:|~|\.\.?|(?<!\w)|(?=.[A-Za-z]))[/\\]"
    r"|(?<![\w/])[A-Za-z_-]+/(?=\S+\.\w))(?:[\w.-]+[/\\])*"
)
_QUOTED_FILE = re.compile(rf"[\"'“‘《「](?<![A-Z]')[^\"'“”‘’《》「」\n]+\.({_EXTENSIONS})[\"'”’》」]", re.IGNORECASE)
_DRIVE_FILE = re.compile(rf"(?<![A-Z])[A-Z]:\\[^:,;\n]{{1,200}}?\.({_EXTENSIONS})(?![A-Z0-9])", re.IGNORECASE)
_FILE_END = re.compile(rf"(?<=[\w)])\.({_EXTENSIONS})(?![A-Za-z0-9])", re.IGNORECASE)
_FILE_STEM = re.compile(rf"(?:{_NAME_PART}|[{HAN}]){{1,80}}$")
_LEAD_IN = re.compile(rf".*(?:{_BEFORE_NAME})(?=.)")
_QUOTATION = re.compile(r'"[^"]{40,}"|“[^”]{15,}”|「[^」]{15,}」|```.*?```', re.DOTALL)
# What follows is the text of a message, not more tasks.
_DICTATION = re.compile(r"\b(?:saying|that says|subject|body)\b|(?:主题|标题|内容|正文)[是为:]", re.IGNORECASE)
_LINE_BREAK = re.compile(rf"\n|(?<=[:：])(?:(?<=：)(?!\d)|(?<=\D:)(?=[\s{HAN}]))")
_SENTENCE_BREAK = re.compile(rf"{_LINE_BREAK.pattern}|(?<=[.!?])\s|(?<=[。！？])")
_POINTS_AHEAD = re.compile(
    r"(?<!do )(?<!do the )(?<!with )"
    r"\b(?:(?:this|these)(?! (?:week|month|year|morning|afternoon|evening))|following|below)\b"
    r"|(?:下面|以下|下列|如下)(?!.{0,3}(?:事|任务|操作))|这[段篇句些份]",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:the|text|everything) above\b|\babove\W*$|上面|上述|上文|(?<![\d%度元])以上", re.IGNORECASE
)


def plain(text: str) -> str:
    """The text with each address and file name reduced to its kind, and cut to a length worth reading."""
    text = unicodedata.normalize("NFKC", text[: 4 * _LONGEST]).encode(errors="replace").decode()
    return " ".join((_without_names(text) if _MAY_NAME.search(text) else text).split())[:_LONGEST] or "?"


def _without_names(text: str) -> str:
    text = _MAIL_ADDRESS.sub(" address ", _URL.sub(" url ", text))
    text = _FOLDERS.sub(" ", _DRIVE_FILE.sub(r" x.\1 ", _QUOTED_FILE.sub(r" x.\1 ", text)))
    *pieces, rest = _FILE_END.split(text)
    named = (f"{_without_stem(before)} {kind} " for before, kind in zip(pieces[::2], pieces[1::2], strict=True))
    return "".join(named) + rest


def _without_stem(text: str) -> str:
    stem = _FILE_STEM.search(text)
    if stem is None:
        return text
    lead_in = _LEAD_IN.match(stem[0])
    return text[: stem.start() + (lead_in.end() if lead_in else 0)]


def readings(text: str) -> list[str]:
    """The stretches of a request that may hold its instruction, the likeliest first.

    With pasted text, that is the line before or after it. The whole comes last, unless such a line
    speaks of the rest ("translate this: …"), which shows that the rest is no instruction.
    """
    text = text.strip()
    if len(text) > 8 * _LONGEST:
        text = f"{text[: 4 * _LONGEST]}\n{text[-4 * _LONGEST :]}"
    unquoted = _QUOTATION.sub(" ", text).strip()
    text = unquoted if len(unquoted) > 3 else text
    breaks = _SENTENCE_BREAK if len(text) > _PASTED_LINE else _LINE_BREAK
    first, *rest = [piece.strip() for piece in breaks.split(text) if piece.strip()] or [text]
    dictated = _DICTATION.search(first)
    if dictated and len(before := first[: dictated.start()].rstrip(",; \t")) > 3:
        return [before, text]
    if not rest:
        return [text]
    last, is_long = rest[-1], len(text) > _PASTED_TEXT
    if len(last) < _PASTED_LINE and _POINTS_BACK.search(last):
        return [last]
    if _POINTS_AHEAD.search(first) and (is_long or first.endswith((":", "："))):
        return [first]
    if first.endswith((":", "：")):
        return [first, text]
    if is_long and _POINTS_AHEAD.search(last):
        return [last, first, text]
    return [first, last, text] if is_long else [text]

"""Work text, names, and the lines that stand around the work."""

import re
import unicodedata
from functools import lru_cache

from skillway.skills.common.sheets.cells import Cell, text_of

# Joins the texts of side-by-side work columns; text_of removes it from what users type.
PART_BREAK = "\x1e"

CHINESE = re.compile(r"[\u3400-\u9fff]")
_GAP_IN_CHINESE = re.compile(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
_NOTHING = re.compile(r"[-–—－_/／\\\s]*|暂?无[。.]?")
_NOTHING_TO_SAY = re.compile(
    r"(?:none|no|nil|n/?a|nothing|没有|暂无.{0,4}|无.{0,2}(?:问题|风险)|x)[。.]?", re.IGNORECASE
)
_FIRST_MARK = re.compile(r"([(（]?)[1１]([.．、)）])|①")
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范"
    "金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪"
    "庄聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单季裴霍涂苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈"
    "饶牟艾尤穆卓古吉缪褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂佟臧闵苟邬边卞姬仇栾隋刁沙荣巫寇桑郎甄丛仲虞敖巩佘池查麻苑迟"
    "邝欧司诸上萧張劉陳楊黃趙吳孫馬鄭謝許小老阿"
)
_CHINESE_NAME = re.compile(f"[{_SURNAMES}][\u3400-\u9fff]{{1,2}}|(?:欧阳|司马|诸葛|上官)[\u3400-\u9fff]{{2}}")
_LATIN_NAME = re.compile(r"[^\W\d_]+(?:[ .'’-]+[^\W\d_]+){0,3}\.?")
_NOT_A_NAME = re.compile(
    r"[部组表单周月报会区]$|项目|任务|管理|文[档案]|安[全装排]|方案|常规|小[计时程]|程序|上[午线海]|周[一二三四五六日末]|"
    r"\b(?:sheet|table|tab|page|data|logs?|work\w*|time\w*|hours|tasks?|week\w*|month\w*|daily|days?|report|export|"
    r"summary|entries|details?|projects?|team|dept|main|copy|old|new|current|previous|archive|misc|other|general|"
    r"back ?up|final|draft|original|duplicate|again|first|second|same|download\w*|file|toggl|clockify|harvest|jira|"
    r"january|february|march|july|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|"
    r"\w+day|mon|tue|wed|thu|fri|sat|front ?end|back ?end|dev\w{4,}|dev|design|sales|support|qa|test\w*|ops|admin|"
    r"operations|finance|platform|mobile|web\w*|app|api|infra\w*|internal|client|office|product|research|meetings?|"
    r"\w{4,}ing|\w+ment|\w+tion|\w+front|tabelle|feuil|hoja)\b",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:部门|项目|直属|员工|本人)?(?:(?:审核|审批|批准|复核|核准|审阅|确认|制表|填表|填报|编制|主管|经理|领导|负责|总监|组长)"
    r"(?:人|者|日期|时间)?(?:签字|签名|意见|审核|审批|确认|评语|点评)?|签字|签名|签章|备注|注|注意|说明|填写?表?说明|导出时间)\s*(?::|$)"
    r"|(?:approved|reviewed|checked|prepared|signed|submitted|verified|authori[sz]ed|generated|exported|printed)"
    r"(?: off)?(?: (?:by|on|at)\b|\s*:|$)"
    r"|(?:(?:employee|manager|supervisor|approver|reviewer)(?:'s)? ?(?:signature|approval|comments?)?|signature|"
    r"sign[- ]?off|approval|notes?|remarks?)\s*(?::|$|_)",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def plain(cell: Cell) -> str:
    """Without full-width forms and stray spaces. This is also how names are normalised."""
    return _GAP_IN_CHINESE.sub("", " ".join(unicodedata.normalize("NFKC", text_of(cell)).split()))


def work_text(cell: Cell) -> str:
    """The text as typed, or "" where it only says that there is nothing."""
    text = text_of(cell)
    return "" if _NOTHING.fullmatch(text) else text


def says_nothing(text: str) -> bool:
    """For plans and risks. As work, `NA` is a description like any other."""
    return not text or _NOTHING_TO_SAY.fullmatch(text) is not None


def is_sign_off(text: str) -> bool:
    return _SIGN_OFF.match(plain(text)) is not None


def is_chinese_name(text: str) -> bool:
    return _CHINESE_NAME.fullmatch(text) is not None and not _NOT_A_NAME.search(text)


def could_be_name(text: str) -> bool:
    if CHINESE.search(text):
        return is_chinese_name(text)
    return _LATIN_NAME.fullmatch(text) is not None and not _NOT_A_NAME.search(text)


def may_split(text: str) -> bool:
    return text.startswith(("1", "１", "(", "（", "①")) or PART_BREAK in text


def split_items(text: str) -> list[str]:
    """The items of a numbered list, or the text alone."""
    if PART_BREAK in text:
        return [item for part in text.split(PART_BREAK) if part for item in split_items(part)] or [""]
    first = _FIRST_MARK.match(text)
    if not first:
        return [text]
    items: list[str] = []
    start = first.end()
    while found := _next_mark(text, start, len(items) + 2, first):
        items.append(text[start : found.start()])
        start = found.end()
    if not items:
        return [text]
    cleaned = (work_text(item.strip().rstrip(";；")) for item in [*items, text[start:]])
    return [item for item in cleaned if item] or [""]


def _next_mark(text: str, start: int, number: int, first: re.Match[str]) -> re.Match[str] | None:
    # A mark on a new line wins over a look-alike before it, such as the "2." of "version 2.4".
    before = [r"\n\s*", r"[;；。]\s*", r"\s+"]
    if first[0] == "①":
        mark, before = chr(ord("①") + number - 1), [*before, ""]
    else:
        closing = next(style for style in (".．", "、", ")）") if first[2] in style)
        wide = "".join(chr(ord(digit) + 0xFEE0) for digit in str(number))
        mark = f"{'[(（]' if first[1] else ''}(?:{number}|{wide})[{closing}]"
    for gap in before:
        found = re.compile(gap + mark).search(text, start)
        if found and not (gap == r"\s+" and first[2] == "." and _is_decimal(text, found, first)):
            return found
    return None


def _is_decimal(text: str, found: re.Match[str], first: re.Match[str]) -> bool:
    """A digit after "2." is part of a number where the list goes by lines, or where "1." had one too."""
    return text[found.end() : found.end() + 1].isdigit() and ("\n" in text or not text[first.end()].isalpha())

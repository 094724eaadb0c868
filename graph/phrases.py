"""What code says in answer to a request, in that request's language."""

import re

_PHRASES = {
    "nothing_done": ("(No skill was run, so nothing was done.)", "（没有运行任何技能，未执行任何操作。）"),
    "no_skill": (
        "No skill fits this request, so nothing was done. `skillway skills list` shows what there is; "
        "set SKILLWAY_MODEL to chat.",
        "没有适合这个请求的技能，未执行任何操作。`skillway skills list` 列出所有技能；设置 SKILLWAY_MODEL 后可以聊天。",
    ),
    "missing": (
        "This is a job for {skill}, which needs: {names}. With no model set, only file names are read from a "
        "request, so nothing was done. Give the rest yourself: {command}",
        "这个请求应由 {skill} 处理，还缺少：{names}。"
        "未设置模型时只能从请求中读取文件名，因此未执行任何操作。请补全：{command}",
    ),
    "defaults": (
        "No model is set, so only file names were read from the request and any other detail in it was not used. "
        "These kept their defaults: {names}. To set them: skillway call {skill} NAME=VALUE",
        "未设置模型，只从请求中读取了文件名，其余细节未被使用。"
        "以下参数保持默认值：{names}。如需指定：skillway call {skill} 参数=值",
    ),
    "only_skill": (
        "No model is set, so only {skill} was run and any other detail in the request was not used.",
        "未设置模型，只运行了 {skill}，请求中的其余细节未被使用。",
    ),
    "not_done": (
        "Not done: “{part}”. With no model, a request runs one skill.",
        "未执行：“{part}”。未设置模型时，一个请求只运行一个技能。",
    ),
    "files_unused": ("Not used: {names}.", "未使用：{names}。"),
    "step_limit": (
        "Stopped at the limit of {steps} steps, with no answer yet. Ask for less at once, or raise "
        "SKILLWAY_MAX_STEPS. So far:",
        "已达到 {steps} 步的上限，尚未得到答案，运行已停止。请拆分请求，或调高 SKILLWAY_MAX_STEPS。目前的结果：",
    ),
}


def phrase(key: str, request: str, **values: object) -> str:
    english, chinese = _PHRASES[key]
    return (chinese if is_chinese(request) else english).format(**values)


def is_chinese(request: str) -> bool:
    # A Chinese file name in an English sentence does not make it Chinese.
    words = re.sub(r"(?<!\S)\S+\.[A-Za-z]{2,4}(?=\s|$)", "", request) if " " in request else request
    return len(re.findall(r"[\u4e00-\u9fff]", words or request)) > len(re.findall(r"[A-Za-z]+", words))

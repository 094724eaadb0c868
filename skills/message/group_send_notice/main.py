import asyncio
from typing import Any, Literal

from skillway.skills.common.contract import Context, SkillError, success, worded
from skillway.skills.message.group_send_notice.notice import content, messages
from skillway.skills.message.group_send_notice.webhooks import Webhook


def preview(input_data: dict[str, Any], context: Context) -> str:
    webhook, parts = _plan(input_data, context)
    count = f", in {len(parts)} messages" if len(parts) > 1 else ""
    mention = ", alerting everyone in it" if input_data["mention_all"] and 1 in parts else ""
    return "\n\n".join([f"Post to {webhook}{count}{mention}:", *parts.values()])


async def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    webhook, parts = _plan(input_data, context)
    waiting = {number: text for number, text in parts.items() if context.journal.get(f"part {number}") != "posted"}
    for number, text in waiting.items():
        if number != min(waiting):
            await asyncio.sleep(webhook.pause)
        context.journal.mark(f"part {number}", "handed over")
        try:
            await webhook.post(text, input_data["mention_all"] and number == 1)
        except SkillError as error:
            if error.code != "outcome_unknown":
                context.journal.mark(f"part {number}", "refused")
            if number == 1:
                raise
            message = f"Part {number} of {max(parts)}: {error} The parts before it were posted, and none after it."
            raise SkillError(error.code, message, f"{error.suggestion} from_part={number} posts the rest.") from None
        context.journal.mark(f"part {number}", "posted")
    return _posted(webhook, parts, context)


def verify(input_data: dict[str, Any], context: Context) -> dict[str, Any] | Literal["rerun"] | None:
    """A webhook cannot be asked what it got, so a part that was handed over with no answer is for a person."""
    webhook, parts = _plan(input_data, context)
    marks = {context.journal.get(f"part {number}") for number in parts}
    if marks == {"posted"}:
        return _posted(webhook, parts, context)
    return None if "handed over" in marks else "rerun"


def _plan(input_data: dict[str, Any], context: Context) -> tuple[Webhook, dict[int, str]]:
    groups = context.settings["groups"]
    webhook, text = Webhook.named(input_data["group"], groups), content(input_data["text"], input_data["file"])
    # The preview would hide it, and the group would see it.
    if any(
        group["url"] in text or (len(group["secret"] or "") > 8 and group["secret"] in text)
        for group in groups.values()
    ):
        raise SkillError("holds_secret", "The notice holds a webhook's address or secret.", "Take it out.")
    parts = dict(enumerate(messages(text, webhook), 1))
    if input_data["from_part"] > len(parts):
        raise SkillError("no_such_part", f"The notice has only {len(parts)} part(s).", "Give a lower from_part.")
    return webhook, {number: part for number, part in parts.items() if number >= input_data["from_part"]}


def _posted(webhook: Webhook, parts: dict[int, str], context: Context) -> dict[str, Any]:
    count = f", in {len(parts)} messages" if len(parts) > 1 else ""
    message = worded(context, f"Posted to {webhook}{count}.", f"已发到群“{webhook.name}”，共 {len(parts)} 条消息。")
    return success({"group": webhook.name, "parts": len(parts)}, message)

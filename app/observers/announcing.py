"""Posts a link to each waiting approval, once, to the approval webhook."""

import asyncio

from skillway.run import Pending
from skillway.settings import Settings
from skillway.skills.common import web
from skillway.skills.common.contract import SkillError
from skillway.skills.message.group_send_notice.webhooks import Webhook
from skillway.store.store import Store
from skillway.web.config import inbox_link


def announce(settings: Settings, store: Store, waiting: list[Pending]) -> None:
    for item in waiting:
        key = f"{item.state} {item.id}"
        if not store.notices.claim(item.run, [key]):
            continue
        try:
            asyncio.run(_post(settings, item))
        except SkillError as error:
            store.log.problem(item.run, "webhook_failed", {"approval": item.id, "cause": str(error)})
            if not (error.may_have_arrived if isinstance(error, web.NoReply) else error.code == "outcome_unknown"):
                store.notices.release(item.run, key)
            return


async def _post(settings: Settings, item: Pending) -> None:
    """No argument and no preview: more people read a chat group than may approve."""
    url, link = settings.value("approval_webhook"), inbox_link(settings.public_url, item.id)
    chinese = "结果未知，请确认。" if item.state == "unknown" else "等待审批。"
    text = f"skillway: {item.skill} {item.situation}. {chinese}\n{link}"
    for name, group in settings.value("groups").items():
        if group["url"] == url:
            await Webhook(name, **group).post(f"{text}\n{group['keyword'] or ''}".strip(), mention_all=False)
            return
    body = {"text": text, "url": link, "id": item.id, "run": item.run, "skill": item.skill, "state": item.state}
    reply = await web.request("The approval webhook", url, json=body)
    if reply.status >= 300:
        raise SkillError("refused", f"The approval webhook answered HTTP {reply.status}.", "Check its address.")

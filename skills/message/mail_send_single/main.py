from typing import Any, Literal

from skillway.skills.common.contract import Context, success, worded
from skillway.skills.common.mail.letter import Letter
from skillway.skills.common.mail.post import Post


def preview(input_data: dict[str, Any], context: Context) -> str:
    post = Post.from_settings(context.settings)
    return f"{post.destination}\n{Letter.checked(**input_data).shown(post.sender)}"


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    letter, post = Letter.checked(**input_data), Post.from_settings(context.settings)
    message = letter.message(post.sender, context.idempotency_key)
    if post.server is None:
        draft = context.output_dir / f"mail-{context.idempotency_key}.eml"
        draft.write_bytes(letter.as_draft(message))
        words = f"Nothing was sent: no mail server is set (SKILLWAY_SMTP_URL). The mail is saved as a draft: {draft}"
        return success({"sent": False, "files": [str(draft)]}, words)
    with post.connect() as connection:
        connection.send(message, letter.recipients, on_handover=lambda: context.journal.mark("mail", "handed over"))
        context.journal.mark("mail", "accepted")
    return _sent(letter, context)


def verify(input_data: dict[str, Any], context: Context) -> dict[str, Any] | Literal["rerun"] | None:
    """Only between handing the mail over and the server's answer is there no telling."""
    mark = context.journal.get("mail")
    if mark == "accepted":
        return _sent(Letter.checked(**{**input_data, "attachments": []}), context)
    return "rerun" if mark is None else None


def _sent(letter: Letter, context: Context) -> dict[str, Any]:
    subject, to = letter.subject, ", ".join(letter.recipients)
    message = worded(context, f"Sent “{subject}” to {to}.", f"已将“{subject}”发送给 {to}。")
    return success({"sent": True, "files": []}, message)

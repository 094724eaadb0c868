from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

from skillway.skills.common.contract import Context, SkillError, success, worded
from skillway.skills.common.mail.post import Post
from skillway.skills.common.tables.reading import read_rows
from skillway.skills.common.tables.rows import counted, rows_from
from skillway.skills.message.mail_send_batch.delivery import Report, deliver, message_for
from skillway.skills.message.mail_send_batch.merge import Batch, Recipient, distinct

_NAMED_IN_MESSAGE = 20


def preview(input_data: dict[str, Any], context: Context) -> str:
    batch, post = _batch(input_data), Post.from_settings(context.settings)
    count = counted(len(batch.recipients), "mail")
    lines = [f"{post.destination}: {count}, one for each address under {batch.column}.", "", "The first:"]
    lines += [batch.letter(batch.recipients[0]).shown(post.sender), ""]
    if batch.fields:
        lines += ["The template:", f"Subject: {' '.join(batch.subject.text.splitlines())}", batch.body.text, ""]
    lines += ["Recipients:", *(_shown(batch, recipient, context) for recipient in batch.recipients)]
    return "\n".join([*lines, *_skipped(batch)])


def run(input_data: dict[str, Any], context: Context) -> dict[str, Any]:
    batch, post = _batch(input_data), Post.from_settings(context.settings)
    if post.server is None:
        return _save_drafts(batch, post, context)
    report = deliver(batch, post, context)
    # An error says that nothing at all went out.
    if not (report.sent or report.unknown):
        error = report.failed[0][1]
        raise SkillError(error.code, "\n".join(["Nothing was sent.", *_failures(report)]), error.suggestion)
    sent, total = len(report.sent), len(batch.recipients)
    headline = worded(context, f"Sent {sent:,} of {counted(total, 'mail')}.", f"共 {total} 封邮件，已发送 {sent} 封。")
    lines = [headline, *_failures(report)]
    if report.unknown:
        lines.append(f"Cut off while being sent, so it may have arrived; not sent again: {_names(report.unknown)}.")
    return success(_data(batch, report, []), "\n".join([*lines, *_skipped(batch)]))


def verify(input_data: dict[str, Any], context: Context) -> Literal["rerun"]:
    """It is always safe to run again: `deliver` passes over everyone in the journal, and reports on them."""
    return "rerun"


def _batch(input_data: dict[str, Any]) -> Batch:
    given, path = input_data["rows"], input_data["path"]
    if (given is None) == (path is None):
        raise SkillError("invalid_arguments", "It is not clear who gets the mail.", "Give either `rows` or `path`.")
    rows = read_rows(Path(path), input_data["sheet"], input_data["encoding"])[0] if path else rows_from(given)
    return Batch(rows, input_data["to"], input_data["subject"], input_data["body"], input_data["attachments"])


def _save_drafts(batch: Batch, post: Post, context: Context) -> dict[str, Any]:
    folder = context.output_dir / f"mail-{context.idempotency_key}"
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{number:04}.eml" for number in range(1, len(batch.recipients) + 1)]
    for file, recipient in zip(files, batch.recipients, strict=True):
        letter = batch.letter(recipient)
        file.write_bytes(letter.as_draft(message_for(letter, post, context)))
    words = f"Nothing was sent: no mail server is set (SKILLWAY_SMTP_URL). Saved {counted(len(files), 'draft')} in"
    return success(_data(batch, Report(), files), "\n".join([f"{words} {folder}", *_skipped(batch)]))


def _data(batch: Batch, report: Report, files: list[Path]) -> dict[str, Any]:
    unsent = sorted([*batch.skipped, *(index for recipient, _ in report.failed for index in recipient.indexes)])
    return {
        "sent": len(report.sent),
        "failed": [{"to": recipient.address.addr_spec, "cause": _cause(error)} for recipient, error in report.failed],
        "unknown": [recipient.address.addr_spec for recipient in report.unknown],
        "skipped": len(batch.skipped),
        "files": [str(file) for file in files],
        "unsent_rows": [{name: cells[index] for name, cells in batch.rows.columns.items()} for index in unsent] or None,
    }


def _shown(batch: Batch, recipient: Recipient, context: Context) -> str:
    # As literals, so that a value with a line break cannot pose as another recipient.
    values = {name: ", ".join(map(repr, distinct(recipient.values, name))) or "(blank)" for name in batch.fields}
    parts = [f"{name}: {value}" for name, value in values.items() if name != batch.column]
    if len(recipient.indexes) > 1:
        parts.append(f"{len(recipient.indexes):,} rows in one mail")
    if context.journal.get(recipient.key):
        parts = ["already handed to the server, and will not be sent again"]
    return f"- {recipient.address}" + f" ({'; '.join(parts)})" * bool(parts)


def _failures(report: Report) -> list[str]:
    by_cause = defaultdict(list)
    for recipient, error in report.failed:
        by_cause[_cause(error)].append(recipient)
    lines = [f"Not sent to {_names(recipients)}: {cause}" for cause, recipients in by_cause.items()]
    more = len(lines) - _NAMED_IN_MESSAGE
    return lines[:_NAMED_IN_MESSAGE] + [f"… and {more:,} more failures."] * (more > 0)


def _skipped(batch: Batch) -> list[str]:
    cells = [f"{index + 1} ({cell[:60]!r})" for index, cell in batch.skipped.items()]
    lines = [f"Skipped {counted(len(cells), 'row')} with no single valid address, at places {_some(cells)}."]
    return lines * bool(cells)


def _cause(error: SkillError) -> str:
    return str(error).removeprefix("Nothing was sent: ")


def _names(recipients: list[Recipient]) -> str:
    return _some([recipient.address.addr_spec for recipient in recipients])


def _some(names: list[str]) -> str:
    more = len(names) - _NAMED_IN_MESSAGE
    return ", ".join(names[:_NAMED_IN_MESSAGE]) + f" and {more:,} more" * (more > 0)

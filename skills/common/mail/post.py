"""SMTP with verified TLS. Its errors say whether the mail surely did not go, or may have."""

import ipaddress
import smtplib
import ssl
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.headerregistry import Address
from email.message import EmailMessage
from typing import Any
from urllib.parse import unquote, urlsplit

from skillway.skills.common.contract import SkillError
from skillway.skills.common.mail.letter import parse_address

TIMEOUT = 30
_PORTS = {"smtp": 587, "smtps": 465}


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    implicit_tls: bool
    may_be_plain: bool
    user: str
    password: str = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Server":
        try:
            parts = urlsplit(url.strip())
            if parts.scheme in _PORTS and parts.hostname and parts.path in ("", "/") and parts.query in ("", "tls=off"):
                return cls(
                    host=parts.hostname,
                    port=parts.port or _PORTS[parts.scheme],
                    implicit_tls=parts.scheme == "smtps",
                    may_be_plain=parts.query == "tls=off" or _is_loopback(parts.hostname),
                    user=unquote(parts.username or ""),
                    password=unquote(parts.password or ""),
                )
        except ValueError:
            pass
        raise SkillError(
            "bad_setting",
            "SKILLWAY_SMTP_URL is not an SMTP address.",
            "Write smtps://USER:PASSWORD@HOST or smtp://HOST:PORT, "
            "with / ? # [ ] in the password as %2F %3F %23 %5B %5D.",
        )

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Post:
    """Where mail goes, and from whom. With no server, it is only saved as a draft."""

    server: Server | None
    sender: Address | None

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Post":
        server = Server.parse(settings["smtp_url"]) if settings.get("smtp_url") else None
        sender = settings.get("mail_from") or (server.user if server and "@" in server.user else None)
        if server and not sender:
            raise SkillError("not_set_up", "No sender is set.", "Set SKILLWAY_MAIL_FROM to your mail address.")
        return cls(server, parse_address(sender, "SKILLWAY_MAIL_FROM") if sender else None)

    @property
    def destination(self) -> str:
        if self.server:
            return f"Send through {self.server}"
        return "Save as a draft only: no mail server is set (SKILLWAY_SMTP_URL), so nothing will be sent"

    @contextmanager
    def connect(self) -> Iterator["Connection"]:
        assert self.server and self.sender
        smtp = _log_in(self.server)
        try:
            yield Connection(smtp, self.server, self.sender.addr_spec)
        finally:
            # What the server has accepted is sent, however the goodbye goes.
            with suppress(OSError):
                smtp.quit()
            smtp.close()


@dataclass
class Connection:
    smtp: smtplib.SMTP
    server: Server
    sender: str

    def send(self, message: EmailMessage, recipients: Sequence[str], on_handover: Callable[[], None]) -> None:
        """To all of the recipients or none. `on_handover` is called just before the point of no return."""
        content = message.as_bytes()
        try:
            self._expect(self.smtp.mail(self.sender), f"the sender {self.sender}")
            for recipient in recipients:
                self._expect(self.smtp.rcpt(recipient), f"the recipient {recipient}")
        except OSError as error:
            raise _unreachable(self.server, error) from error
        on_handover()
        try:
            self._expect(self.smtp.data(content), "the mail")
        except smtplib.SMTPDataError as error:
            self._expect((error.smtp_code, error.smtp_error), "the mail")
        except OSError as error:
            cause = f"{self.server} did not answer after the mail was handed over, so it may have been sent."
            raise SkillError("outcome_unknown", cause, "Ask the recipient, or look in the server's log.") from error

    def _expect(self, reply: tuple[int, bytes | str], what: str) -> None:
        code, said = reply
        if code < 200:
            raise smtplib.SMTPServerDisconnected("the reply could not be read")
        if code >= 300:
            with suppress(OSError):
                self.smtp.rset()
            words = said.decode(errors="replace") if isinstance(said, bytes) else said
            suggestion = "Try again later." if code < 500 else "Check the addresses, and what the server allows."
            cause = f"Nothing was sent: {self.server} refused {what} ({code} {words})."
            raise SkillError("deferred" if code < 500 else "refused", cause, suggestion)


def _log_in(server: Server) -> smtplib.SMTP:
    # A fixed name for the greeting: looking up our own can hang for seconds, and tells the recipient too much.
    options: dict[str, Any] = {"timeout": TIMEOUT, "local_hostname": "[127.0.0.1]"}
    try:
        if server.implicit_tls:
            smtp: smtplib.SMTP = smtplib.SMTP_SSL(
                server.host, server.port, context=ssl.create_default_context(), **options
            )
        else:
            smtp = smtplib.SMTP(server.host, server.port, **options)
            smtp.ehlo_or_helo_if_needed()
            if smtp.has_extn("starttls") or not server.may_be_plain:
                _start_tls(smtp, server)
        smtp.ehlo_or_helo_if_needed()
        if server.user:
            smtp.login(server.user, server.password)
    except (smtplib.SMTPAuthenticationError, smtplib.SMTPNotSupportedError, UnicodeError) as error:
        suggestion = "Check the user and password in SKILLWAY_SMTP_URL; many providers want an app password."
        raise SkillError("login_failed", f"Nothing was sent: {server} refused the login.", suggestion) from error
    except ssl.SSLCertVerificationError as error:
        cause = f"Nothing was sent: the TLS certificate of {server} cannot be verified ({error.verify_message})."
        raise SkillError("untrusted", cause, "Check the host name, or name your own CA in SSL_CERT_FILE.") from error
    except OSError as error:
        raise _unreachable(server, error) from error
    return smtp


def _start_tls(smtp: smtplib.SMTP, server: Server) -> None:
    if not smtp.has_extn("starttls"):
        suggestion = "Use smtps://, or end SKILLWAY_SMTP_URL with ?tls=off for a relay on a network that you trust."
        raise SkillError("no_tls", f"Nothing was sent: {server} offers no TLS.", suggestion)
    smtp.starttls(context=ssl.create_default_context())


def _unreachable(server: Server, error: OSError) -> SkillError:
    return SkillError(
        "unreachable",
        f"Nothing was sent: the connection to the mail server {server} failed ({error}).",
        "Check SKILLWAY_SMTP_URL: port 465 takes smtps://, and ports 587 and 25 take smtp://.",
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

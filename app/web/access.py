"""Who a token or a session cookie stands for, and how often they may come."""

import hashlib
import hmac
import time
from collections import defaultdict
from collections.abc import Hashable

from skillway.errors import CallRefused, SettingsError
from skillway.settings import Settings
from skillway.web.remote import Caller

OWNER = "owner"
SESSION_SECONDS = 7 * 86_400
# A token this long cannot be guessed, and so is never locked out by someone else's guesses.
STRONG_TOKEN = 16
WRONG_TOKENS_A_MINUTE = 30
POSTS_A_MINUTE = 6000


class Access:
    def __init__(self, settings: Settings, *, exposed: bool) -> None:
        """`exposed`: other machines can reach the server."""
        assert settings.token
        named = [(Caller(name, entry.approves), entry.token) for name, entry in settings.tokens.items()]
        everyone = [(Caller(OWNER, approves=True), settings.token), *named]
        self._tokens = {caller: token.get_secret_value().strip().encode() for caller, token in everyone}
        if OWNER in settings.tokens:
            raise SettingsError(f"In `tokens`, the name {OWNER} belongs to SKILLWAY_TOKEN. Choose another.")
        if len({*self._tokens.values()} - {b""}) < len(everyone):
            raise SettingsError("A token is blank, or two are the same. Give each name in `tokens` its own.")
        weak = [caller.name for caller, token in self._tokens.items() if len(token) < STRONG_TOKEN]
        if weak and exposed:
            raise SettingsError(
                f"The token of `{weak[0]}` is too short for a server that other machines can reach. "
                f"Use at least {STRONG_TOKEN} random characters."
            )
        self._minute = 0
        self._guesses: defaultdict[str, set[Hashable]] = defaultdict(set)
        self._posts: defaultdict[Caller, int] = defaultdict(int)

    def by_token(self, token: bytes, address: str) -> Caller:
        """Raises CallRefused."""
        self._start_afresh_each_minute()
        # Distinct ones, so that a client which repeats an old token locks nobody out.
        guesses = self._guesses[address]
        locked = len(guesses) >= WRONG_TOKENS_A_MINUTE
        for caller, known in self._tokens.items():
            if hmac.compare_digest(token.strip(), known) and not (locked and len(known) < STRONG_TOKEN):
                return caller
        if locked:
            raise CallRefused("too_many_requests", "Too many wrong tokens came from this address.", "Wait a minute.")
        guesses.add(hash(token))
        raise CallRefused(
            "unauthorized", "That token is wrong.", "Use SKILLWAY_TOKEN, or the one that `serve` printed."
        )

    def by_cookie(self, cookie: str) -> Caller:
        """Raises CallRefused."""
        expires = cookie.partition(".")[0]
        for caller in self._tokens:
            genuine = hmac.compare_digest(cookie.encode(), self._signed(caller, expires).encode())
            if genuine and time.time() < int(expires):
                return caller
        raise CallRefused("unauthorized", "This needs a token.", "Sign in, or send `Authorization: Bearer TOKEN`.")

    def cookie_for(self, caller: Caller) -> str:
        """Signed with the caller's token: it outlives a restart, and ends when that token changes."""
        return self._signed(caller, str(int(time.time() + SESSION_SECONDS)))

    def count_post(self, caller: Caller) -> None:
        """Raises CallRefused."""
        self._start_afresh_each_minute()
        self._posts[caller] += 1
        if self._posts[caller] > POSTS_A_MINUTE:
            message = f"A token may send {POSTS_A_MINUTE:,} POST requests a minute."
            raise CallRefused("too_many_requests", message, "Wait a minute.")

    def _signed(self, caller: Caller, expires: str) -> str:
        return f"{expires}.{hmac.new(self._tokens[caller], f'session {expires}'.encode(), hashlib.sha256).hexdigest()}"

    def _start_afresh_each_minute(self) -> None:
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute = minute
            self._guesses.clear()
            self._posts.clear()

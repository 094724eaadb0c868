"""Settings: the environment over skillway.toml. Nothing is ever picked up from the working folder."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote
from zoneinfo import ZoneInfo

import pydantic_settings
from platformdirs import user_data_path
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PrivateAttr, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from skillway.errors import SettingsError
from skillway.mcp.config import McpServer
from skillway.store.masking import SECRET_NAME, Masker
from skillway.store.store import Store
from skillway.web.config import NamedToken
from skillway.workers.config import Schedule

PREFIX = "SKILLWAY_"
# Not urlsplit, which raises on some passwords and quotes them as it does.
_PASSWORD = re.compile(r"\s*[\w+.-]+://[^:/]*:([^/]+)@")


def _split(separator: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: (
            [part.strip() for part in value.split(separator) if part.strip()] if isinstance(value, str) else value
        )
    )


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("not a time zone; use a name such as Asia/Shanghai or Europe/London") from None


def _absolute(path: Path | str, start: Path = Path()) -> Path:
    return (start / os.path.expanduser(path)).absolute()  # noqa: PTH111 - Path's raises on "~$book.xlsx"


Location = Annotated[Path, AfterValidator(_absolute)]


class Group(BaseModel, extra="forbid"):
    """A chat group's incoming webhook."""

    kind: Literal["feishu", "dingtalk", "wecom", "slack"]
    url: SecretStr
    secret: SecretStr | None = None
    keyword: str | None = None


class Settings(BaseSettings):
    """Each field is a key in skillway.toml, and SKILLWAY_<NAME> in the environment. See docs/settings.md."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True)

    home: Location = Field(default_factory=lambda: user_data_path("skillway", appauthor=False))
    skills: Annotated[list[Location], NoDecode, _split(os.pathsep)] = []
    workspace: Location | None = None
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    log_level: Literal["debug", "default", "error"] = "default"

    model: str | None = None
    openai_base_url: str | None = Field(None, validation_alias="openai_base_url")
    openai_api_key: SecretStr | None = Field(None, validation_alias="openai_api_key")
    model_timeout: float = Field(120, gt=0)
    model_options: dict[str, Any] = {}

    threshold: float = Field(0.6, ge=0, le=1)
    encoder: str = "default"
    embeddings_url: str | None = None
    embeddings_key: SecretStr | None = None
    max_steps: int = Field(5, ge=1, le=100)
    alert_webhook: SecretStr | None = None

    approval_days: float = Field(7, gt=0)
    standing_approvals: Annotated[list[str], NoDecode, _split(",")] = []

    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    groups: dict[str, Group] = {}
    calendar_file: Location | None = None
    orders_file: Location | None = None
    orders_table: str | None = None
    news_feeds: dict[str, list[str]] = {}
    weather_key: SecretStr | None = None
    weather_url: str | None = None
    geocoding_url: str | None = None

    skill_memory_mb: int = Field(4096, ge=64)

    token: SecretStr | None = None
    tokens: dict[str, NamedToken] = {}
    public_url: str | None = None
    approval_webhook: SecretStr | None = None
    mcp_servers: dict[str, McpServer] = {}

    database_url: SecretStr | None = None
    schedules: dict[str, Schedule] = {}

    # The settings that users' own skills declare.
    custom: dict[str, Any] = Field({}, repr=False)

    _file: Path | None = PrivateAttr(None)

    @classmethod
    def load(cls, config: Path | str | None = None, **overrides: Any) -> Self:
        """Reads `config`, or else the home's skillway.toml if there is one. Raises SettingsError."""
        settings = cls._validated(overrides, {}, None)
        file = _absolute(config) if config else settings.home / "skillway.toml"
        if config or os.path.exists(file):  # noqa: PTH110 - Path's raises where the home cannot be entered
            given = {name: getattr(settings, name) for name in settings.model_fields_set}
            settings = cls._validated(given, _read_toml(file), file)
        settings._file = file
        return settings

    @classmethod
    def _validated(cls, given: dict[str, Any], from_file: dict[str, Any], file: Path | None) -> Self:
        try:
            return cls(**(from_file | given))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            name = str(error["loc"][0])
            where = f"`{name}` in {file}" if name in from_file else variable_name(name)
            if inner := ".".join(map(str, error["loc"][1:])):
                where += f" (at {inner})"
            elif error["type"] == "extra_forbidden":
                close = difflib.get_close_matches(name.lower().removeprefix(PREFIX.lower()), cls.model_fields, n=1)
                remedy = f"Did you mean `{close[0]}`?" if close else "A skill's own settings go under [custom]."
                raise SettingsError(f"There is no setting {where}. {remedy}") from None
            raise SettingsError(f"The setting {where} is wrong: {error['msg']}. Correct or remove it.") from None
        except pydantic_settings.SettingsError as error:
            raise SettingsError(f"A setting in the environment is wrong: {error}. Write its value as JSON.") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings

    @property
    def file(self) -> Path | None:
        """Where `load` looked for the settings."""
        return self._file

    @property
    def private_places(self) -> tuple[Path, ...]:
        return (self.home, self._file) if self._file else (self.home,)

    def zone(self) -> str:
        if self.timezone:
            return self.timezone
        from tzlocal import get_localzone_name

        try:
            return _known_zone(get_localzone_name() or "UTC")
        except (LookupError, ValueError):
            raise SettingsError(
                "This machine's time zone has no name. Set SKILLWAY_TIMEZONE=Asia/Shanghai, say."
            ) from None

    def value(self, name: str) -> Any:
        """A setting as a skill receives it: plain JSON, with secrets revealed."""
        if name == "calendar_file":
            return str(self.calendar_file or self.home / "calendar.ics")
        if name in type(self).model_fields:
            return _revealed(getattr(self, name))
        return os.environ.get(variable_name(name)) or self.custom.get(name)

    def secrets(self) -> Iterator[str]:
        """Every text that must not be shown: secret settings, and the passwords inside them."""
        named = [*self.custom.items(), *((name, text) for name, text in os.environ.items() if name.startswith(PREFIX))]
        hidden = [SecretStr(text) for name, text in named if isinstance(text, str) and SECRET_NAME.search(name)]
        for secret in _secrets_in([hidden, *dict(self).values()]):
            if password := _PASSWORD.match(secret):
                yield from (password[1], unquote(password[1]))
            # A mail server's bare address is no secret, and errors must be able to name it.
            if "@" in secret or not secret.startswith(("smtp://", "smtps://")):
                yield secret


def open_store(settings: Settings) -> Store:
    return Store(settings.home, settings.log_level, Masker(settings.secrets()), settings.value("database_url"))


def variable_name(name: str) -> str:
    return name.upper() if name.startswith("openai_") else PREFIX + name.upper()


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"The settings file {file} cannot be read: {error.strerror}. Check its path.") from None
    except ValueError as error:
        raise SettingsError(f"The settings file {file} is not valid UTF-8 TOML: {error}. Correct it.") from None
    # The name that MCP clients' own settings use.
    if "mcpServers" in values:
        values["mcp_servers"] = values.pop("mcpServers")
    # Paths start at the file, so that they mean the same from every folder.
    for name, field in Settings.model_fields.items():
        value = values.get(name)
        if "Path" in str(field.annotation) and isinstance(value, str | list):
            paths = [_absolute(str(path), file.parent) for path in (value if isinstance(value, list) else [value])]
            values[name] = paths if name == "skills" else next(iter(paths), None)
    return values


def _revealed(value: Any) -> Any:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, list):
        return [_revealed(item) for item in value]
    if isinstance(value, dict) or hasattr(value, "model_dump"):
        return {name: _revealed(item) for name, item in dict(value).items()}
    return str(value) if isinstance(value, Path) else value


def _secrets_in(value: Any) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, list | dict) or hasattr(value, "model_dump"):
        for item in value if isinstance(value, list) else dict(value).values():
            yield from _secrets_in(item)

"""Settings: a flag, then the environment, then config.toml in the home folder, then the default."""

import codecs
import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from assistant.core.errors import AssistantError

DEFAULT_MODEL = "llama3.1"
DEFAULT_EMBED_MODEL = "jina/jina-embeddings-v2-base-en"


def _split(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _web_address(value: str) -> str:
    if not value.startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    return value.rstrip("/")


def _places(value: object) -> object:
    """An address may hold commas, so spaces separate them."""
    return [place for place in value.split() if place != "off"] if isinstance(value, str) else value


def _place(value: str) -> str:
    if value != "desktop" and "://" not in value:
        raise ValueError("it takes desktop, off, or Apprise addresses such as ntfys://host/topic")
    return value


Provider = Literal["ddgs", "searxng", "wikipedia", "brave", "arxiv", "openalex", "pubmed"]
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
Url = Annotated[str, AfterValidator(_web_address)]


class Settings(BaseSettings):
    """Each field is `ASSISTANT_<NAME>` in the environment and `<name>` in config.toml."""

    model_config = SettingsConfigDict(env_prefix="ASSISTANT_", env_ignore_empty=True, frozen=True)

    home: Path
    model: str = DEFAULT_MODEL
    embed_model: str = DEFAULT_EMBED_MODEL
    ollama_host: str = "127.0.0.1:11434"
    base_url: Url | None = None
    api_key: str | None = Field(None, repr=False)
    context: int | None = Field(None, ge=1024)
    capable: bool | None = None
    keep_warm: float = Field(600, ge=0, le=1e9)
    instructions: str = ""
    temperature: float = Field(0.6, ge=0, le=2)

    search: Annotated[tuple[Provider, ...], NoDecode, BeforeValidator(_split)] = Field(
        ("ddgs", "wikipedia"), min_length=1
    )
    searxng_url: Url | None = None
    brave_key: str | None = Field(None, repr=False)
    openalex_key: str | None = Field(None, repr=False)
    contact: str | None = None
    region: str | None = None
    allow_hosts: Names = ()
    offline: bool = False
    share_queries: bool = False

    memory: bool = True
    learn: Literal["ask", "auto", "off"] | None = None
    notify: Annotated[
        tuple[Annotated[str, AfterValidator(_place)], ...], NoDecode, BeforeValidator(_places)
    ] = Field(("desktop",), repr=False)
    chroma_url: Url | None = None
    web_cache_mb: float = Field(200, gt=0)
    speech_model: Literal["tiny", "base", "small"] = "base"
    browser: str | None = None

    sandbox: Literal["auto", "docker", "bubblewrap", "modal", "off"] = "auto"
    sandbox_image: str = "python:3.12-slim"
    sandbox_packages: Names = ()
    sandbox_network: bool = False
    sandbox_seconds: float = Field(30, gt=0)
    sandbox_memory_mb: int = Field(1024, ge=64)

    max_model_calls: int = Field(24, ge=2)
    max_tokens: int = Field(100_000, ge=1000)
    max_seconds: float = Field(600, gt=0)
    report_seconds: float = Field(1800, gt=0)
    tree_breadth: int = Field(2, ge=1)
    tree_depth: int = Field(3, ge=1)
    tree_threshold: float = Field(0.8, ge=0, le=1)


def cache_folder() -> Path:
    """Downloaded programs and models live here, so that an empty home downloads nothing again."""
    return platformdirs.user_cache_path("assistant", appauthor=False)


def load_settings(**flags: Any) -> Settings:
    """A flag of None is not set. `model_fields_set` on the result tells what the user chose."""
    flags = {name: value for name, value in flags.items() if value is not None}
    default_home = platformdirs.user_data_path("assistant", appauthor=False)
    home = Path(flags.get("home") or os.environ.get("ASSISTANT_HOME") or default_home).expanduser().absolute()
    file = home / "config.toml"
    saved = {name: value for name, value in _read(file).items() if not os.environ.get(_variable(name))}
    if host := os.environ.get("OLLAMA_HOST"):
        flags.setdefault("ollama_host", host)
    flags["home"] = home
    try:
        return Settings(**saved | flags)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        where = name if name in flags else f"`{name}` in {file}" if name in saved else _variable(name)
        reason = problem["msg"].removeprefix("Value error, ")
        raise AssistantError("config", f"{where} is not valid: {reason}. Correct or remove it.") from None


def read_config_text(file: Path) -> str:
    """The file's text, in whichever encoding an editor or PowerShell saved it."""
    data = file.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def setting_name(key: str) -> str:
    """People also write a key of config.toml as its variable, or with hyphens."""
    return key.lower().removeprefix("assistant_").replace("-", "_")


def _variable(name: str) -> str:
    return "OLLAMA_HOST" if name == "ollama_host" else f"ASSISTANT_{name.upper()}"


def _read(file: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_config_text(file))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise AssistantError(
            "config", f"{file} cannot be read: {error.strerror}. Check its permissions."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise AssistantError(
            "config", f"{file} is not valid TOML: {error}. Correct or remove that line."
        ) from None
    known = [name for name in Settings.model_fields if name != "home"]
    values = {setting_name(key): value for key, value in table.items()}
    for name in values:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            fix = (
                f"Did you mean `{close[0]}`?" if close else "Remove it; docs/settings.md lists the settings."
            )
            raise AssistantError("config", f"{file} has an unknown setting, `{name}`. {fix}")
    return values

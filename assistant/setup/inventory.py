"""Which models a server has."""

from contextlib import suppress
from dataclasses import dataclass

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy
from assistant.models import derived
from assistant.models.ollama import Refused, address, connect, has_cloud_tag, http_options, ollama_url
from assistant.models.profile import served_models

REPLY_SECONDS = 10


@dataclass(frozen=True)
class ListedModel:
    """`cloud` models run on someone else's machine; the local Ollama only forwards to them."""

    name: str
    size: int = 0
    cloud: bool = False


def short_name(name: str) -> str:
    return name.removesuffix(":latest")


def find(models: list[ListedModel], name: str) -> ListedModel | None:
    return next((model for model in models if model.name.lower() == short_name(name).lower()), None)


def runs_in_cloud(models: list[ListedModel], name: str) -> bool:
    model = find(models, name)
    return model.cloud if model else has_cloud_tag(name)


async def list_models(url: str) -> list[ListedModel] | None:
    """Ollama's models, or None when nothing listens there."""
    import httpx

    try:
        # Not the ollama package's `list`: it drops `remote_host`, the one sign of a renamed cloud model.
        async with httpx.AsyncClient(**http_options(url, REPLY_SECONDS)) as server:
            listed = (await server.get(f"{url}/api/tags")).raise_for_status().json()["models"]
        return [
            ListedModel(
                short_name(name := entry.get("name") or entry["model"]),
                entry.get("size") or 0,
                bool(entry.get("remote_host")) or has_cloud_tag(name),
            )
            for entry in listed or ()
            if not (entry.get("name") or entry["model"]).startswith(derived.PREFIX)
        ]
    except (httpx.ConnectError, httpx.ConnectTimeout):
        return None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError):
        raise AssistantError(
            "ollama",
            f"The server at {address(url)} does not answer as Ollama does. "
            "Restart Ollama, or correct OLLAMA_HOST.",
        ) from None


async def server_version(url: str) -> str:
    """Ollama's, or nothing if it does not say."""
    import httpx

    with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
        async with httpx.AsyncClient(**http_options(url, REPLY_SECONDS)) as server:
            return str((await server.get(f"{url}/api/version")).json()["version"])
    return ""


async def capable_of(capability: str, url: str, models: list[ListedModel]) -> list[ListedModel]:
    """The models that offer "completion" or "embedding"."""
    capable = []
    for model in models:
        with suppress(OSError, Refused):
            async with connect(url, REPLY_SECONDS) as server:
                shown = await server.show(model.name)
            if capability in (shown.capabilities or ["completion"]):
                capable.append(model)
    return capable


async def installed_models(settings: Settings) -> list[str]:
    """The chat models that the configured server offers."""
    import httpx

    if settings.base_url:
        try:
            return sorted(entry["id"] for entry in await served_models(settings, REPLY_SECONDS))
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
            raise AssistantError(
                "model",
                f"The server at {address(settings.base_url)} does not list its models. "
                "Start it, or correct ASSISTANT_BASE_URL and ASSISTANT_API_KEY.",
            ) from None
    url = ollama_url(settings)
    models = await list_models(url)
    if models is None:
        raise AssistantError("ollama", f"Ollama does not answer at {address(url)}.", Remedy("doctor"))
    return sorted(model.name for model in await capable_of("completion", url, models))

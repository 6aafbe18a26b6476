"""What the chat model can take: its real context window, its size and how fast it reads and writes."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy
from assistant.models.derived import DerivedModel, Loaded
from assistant.models.notes import note, noted
from assistant.models.ollama import Refused, address, connect, is_nearby, ollama_url
from assistant.models.speeds import measured_speed

if TYPE_CHECKING:
    import ollama

DEFAULT_WINDOW = 4096
# Tokens a second, until a call has been timed.
_ASSUMED_CPU, _ASSUMED_GPU, _ASSUMED_ELSEWHERE = 40.0, 600.0, 120.0
_LISTING_SECONDS = 3


@dataclass(frozen=True)
class Profile:
    """`name` is the model to call, which in Ollama is derived from the user's.

    Speeds are tokens a second, cached ones not counted. Until a call has been timed, `reading_speed` is
    assumed from where the model runs, and `writing_speed` is None.

    `capable` is the trial's result, or None before it. `version` changes when other weights get the same name.
    `gpu_share` is how much of the model the GPU holds, where the server tells.
    """

    name: str
    window: int = DEFAULT_WINDOW
    billions: float | None = None
    reading_speed: float = _ASSUMED_CPU
    tools: bool = True
    thinks: bool = False
    writing_speed: float | None = None
    always_thinks: bool = False
    sees: bool = False
    capable: bool | None = None
    version: str | None = None
    gpu_share: float | None = None


async def load_profile(settings: Settings) -> Profile:
    """Loads the model if need be: Ollama tells the window of a loaded model only."""
    return _measured(settings, await (_served_profile if settings.base_url else _ollama_profile)(settings))


async def unloaded_profile(settings: Settings) -> Profile:
    """For a model of Ollama's that is only being tried: nothing is derived from it, so nothing is left behind."""
    return _measured(settings, await _ollama_profile(settings, derive=False))


def last_known_profile(settings: Settings) -> Profile:
    """For a command that must not load the model."""
    return _measured(settings, Profile(settings.model))


def note_trial(settings: Settings, profile: Profile, passed: bool) -> None:
    note(settings, "trial", {"version": profile.version, "passed": passed})


def _measured(settings: Settings, profile: Profile) -> Profile:
    trial = noted(settings, "trial", dict) or {}
    passed = trial.get("passed") if profile.version in (None, trial.get("version")) else None
    return replace(
        profile,
        capable=passed if settings.capable is None else settings.capable,
        reading_speed=measured_speed(settings, "reading") or profile.reading_speed,
        writing_speed=measured_speed(settings, "writing"),
    )


async def _ollama_profile(settings: Settings, derive: bool = True) -> Profile:
    try:
        async with connect(ollama_url(settings)) as server:
            loaded = await DerivedModel(settings, server).load() if derive else Loaded(settings.model)
            shown = await _described(server, settings, loaded.digest)
    except Refused as error:
        raise server_refusal(settings, error.status, str(error)) from None
    except OSError:
        raise server_unreachable(settings) from None
    return Profile(
        loaded.name,
        window=loaded.window or settings.context or DEFAULT_WINDOW,
        billions=shown["parameters"] / 1e9 if shown["parameters"] else None,
        reading_speed=_ASSUMED_GPU if loaded.size_on_gpu else _ASSUMED_CPU,
        tools="tools" in shown["capabilities"],
        thinks="thinking" in shown["capabilities"],
        # Told not to think, gpt-oss gives an empty reply.
        always_thinks=shown.get("architecture") == "gptoss" or "gpt-oss" in settings.model,
        sees="vision" in shown["capabilities"],
        version=loaded.digest,
        gpu_share=loaded.size_on_gpu / loaded.size if loaded.size else None,
    )


async def _served_profile(settings: Settings) -> Profile:
    """llama.cpp lists a model's size and vLLM its window. Elsewhere the name may give the size, as in `qwen3-8b`."""
    parameters, window = await _listed(settings)
    if not parameters and (
        size := re.search(r"(?i)(?:^|[-_:/])(\d+(?:\.\d+)?)([bm])(?![a-z0-9])", settings.model)
    ):
        parameters = float(size[1]) * (1e9 if size[2] in "bB" else 1e6)
    return Profile(
        settings.model,
        window=settings.context or window or DEFAULT_WINDOW,
        billions=parameters / 1e9 or None,
        reading_speed=_ASSUMED_ELSEWHERE,
        version=f"{parameters:.0f} parameters" if parameters else None,
    )


async def _listed(settings: Settings) -> tuple[float, int]:
    """Parameters and window, or 0. A hosted service tells neither, so it is not asked."""
    if not is_nearby(settings.base_url or ""):
        return 0, 0
    import httpx

    try:
        models = await served_models(settings, _LISTING_SECONDS)
        [model] = [model for model in models if len(models) == 1 or model["id"] == settings.model]
        meta = model.get("meta") or {}
        return float(meta.get("n_params") or 0), int(model.get("max_model_len") or meta.get("n_ctx") or 0)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError):
        return 0, 0


async def served_models(settings: Settings, seconds: float) -> list[dict[str, Any]]:
    """What the server at `base_url` lists."""
    import httpx

    url, key = settings.base_url or "", settings.api_key
    async with httpx.AsyncClient(trust_env=not is_nearby(url), timeout=seconds) as server:
        response = await server.get(
            f"{url}/models", headers={"Authorization": f"Bearer {key}"} if key else {}
        )
    return list(response.raise_for_status().json()["data"])


def server_unreachable(settings: Settings) -> AssistantError:
    if settings.base_url:
        problem = f"No model server answers at {address(settings.base_url)}. Start it, or correct ASSISTANT_BASE_URL."
        return AssistantError("model_server", problem)
    problem = f"Ollama does not answer at {address(ollama_url(settings))}. It may not be running."
    return AssistantError("model_server", problem, Remedy("setup"))


def server_refusal(settings: Settings, status: int, reason: str) -> AssistantError:
    if status == 404:
        missing = f"The server has no model named {settings.model}."
        if settings.base_url:
            return AssistantError("model", f"{missing} Check ASSISTANT_MODEL and ASSISTANT_BASE_URL.")
        return AssistantError("model", missing, Remedy("setup"))
    if status in (401, 403):
        return AssistantError("model_server", "The model server refused the key. Check ASSISTANT_API_KEY.")
    code = "no_tools" if re.search(r"support tools|tools param|tool choice", reason) else "model_server"
    reason = " ".join(reason.split())[:200].rstrip(".")
    return AssistantError(
        code, f"The model server failed: {reason}. It may work if you try again.", Remedy("doctor")
    )


async def _described(server: "ollama.AsyncClient", settings: Settings, digest: str | None) -> dict[str, Any]:
    """Ollama reads the model's file for this, so it is asked once for each version of a model."""
    known: dict[str, Any] = noted(settings, "description", dict) or {}
    if digest and known.get("digest") == digest:
        return known
    shown = await server.show(settings.model)
    known = {
        "digest": digest,
        "parameters": (shown.modelinfo or {}).get("general.parameter_count"),
        "architecture": (shown.modelinfo or {}).get("general.architecture"),
        "capabilities": shown.capabilities or [],
    }
    if digest:
        note(settings, "description", known)
    return known

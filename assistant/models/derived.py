"""The model that we call in Ollama. Its /v1 takes no options, so they are set on one that shares the weights."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from assistant.config import Settings
from assistant.models.imports import import_clients_meanwhile
from assistant.models.notes import note, noted
from assistant.models.ollama import has_cloud_tag, is_local, ollama_url

if TYPE_CHECKING:
    import ollama

PREFIX = "assistant-context/"
# The opening, the largest evidence and its reply fit in this.
WIDE_WINDOW = 8192


@dataclass(frozen=True)
class Loaded:
    """`name` is the one to call. The rest is unknown for a model that Ollama does not list as loaded."""

    name: str
    window: int | None = None
    digest: str | None = None
    size: int = 0
    size_on_gpu: int = 0

    @property
    def fits_gpu(self) -> bool:
        return 0 < self.size <= self.size_on_gpu


class DerivedModel:
    def __init__(self, settings: Settings, server: "ollama.AsyncClient") -> None:
        self._settings = settings
        self._server = server

    async def load(self) -> Loaded:
        import ollama

        settings = self._settings
        if has_cloud_tag(settings.model):
            return Loaded(settings.model)
        user_chose = settings.context or os.environ.get("OLLAMA_CONTEXT_LENGTH")
        window = settings.context if user_chose else noted(settings, "window", int)
        if loaded := await self._find(self._name(window)):
            return loaded
        import_clients_meanwhile()
        shown = await self._server.show(
            settings.model
        )  # first, since `create` would download a missing model
        try:
            await self._create(window)
        except ollama.ResponseError:
            if settings.context:
                raise
            return await self._start(settings.model)  # a shared server may forbid new models
        loaded = await self._start(self._name(window))
        if not (user_chose or window) and self._may_widen(shown, loaded):
            return await self._widen(loaded)
        return loaded

    def _may_widen(self, shown: "ollama.ShowResponse", loaded: Loaded) -> bool:
        import psutil

        about = shown.modelinfo or {}
        trained = about.get(f"{about.get('general.architecture')}.context_length") or 0
        if not (loaded.window or WIDE_WINDOW) < WIDE_WINDOW <= trained:
            return False
        if noted(self._settings, "window spills", bool) or "num_ctx" in (shown.parameters or ""):
            return False
        here = is_local(ollama_url(self._settings))
        return loaded.fits_gpu or (here and 2 * loaded.size <= psutil.virtual_memory().total)

    async def _widen(self, narrow: Loaded) -> Loaded:
        """Only loading tells whether the GPU holds the wider window. The outcome is noted, so it is tried once."""
        import ollama

        with suppress(ollama.ResponseError):  # too little memory
            await self._create(WIDE_WINDOW)
            wide = await self._start(self._name(WIDE_WINDOW))
            if wide.fits_gpu or not narrow.fits_gpu:
                note(self._settings, "window", WIDE_WINDOW)
                return wide
        note(self._settings, "window spills", True)
        return await self._start(narrow.name)

    def _name(self, window: int | None) -> str:
        base = re.sub(r"[^a-z0-9._-]", "-", self._settings.model.lower())[-70:].lstrip(".-_")
        return f"{PREFIX}{base}:{window or 'default'}"

    async def _create(self, window: int | None) -> None:
        # Older versions penalise the prompt's last tokens too, which works against copying figures and commands.
        parameters = {"repeat_penalty": 1.0} | ({"num_ctx": window} if window else {})
        await self._server.create(self._name(window), from_=self._settings.model, parameters=parameters)

    async def _start(self, name: str) -> Loaded:
        await self._server.generate(name)
        # Weights that were loaded already keep the name that they were loaded under.
        return (
            await self._find(name) or await self._find(name, listed_as=self._settings.model) or Loaded(name)
        )

    async def _find(self, name: str, listed_as: str = "") -> Loaded | None:
        wanted = (listed_as or name).lower()
        for model in (await self._server.ps()).models:
            if (model.model or "").lower() in (wanted, f"{wanted}:latest"):
                return Loaded(name, model.context_length, model.digest, model.size or 0, model.size_vram or 0)
        return None

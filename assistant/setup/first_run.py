"""Making the server and the models ready, at every start."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from assistant.config import DEFAULT_EMBED_MODEL, DEFAULT_MODEL, Settings
from assistant.core.errors import AssistantError
from assistant.core.events import Emit
from assistant.models.encoders import ENTAILMENT, MULTILINGUAL_RERANKER, RERANKER
from assistant.models.ollama import ollama_url
from assistant.setup.choices import Confirm, remember, save_setting
from assistant.setup.encoders import offer
from assistant.setup.inventory import ListedModel, find
from assistant.setup.models import ModelChooser
from assistant.setup.server import SharedServer
from assistant.setup.small_models import SMALL_CHAT, SMALL_EMBED


@asynccontextmanager
async def ready(
    settings: Settings,
    *,
    confirm: Confirm | None,
    emit: Emit,
    chat: bool = True,
    reranker: bool = True,
    small: bool = False,
    thorough: bool = False,
    save_choices: bool = False,
) -> AsyncIterator[Settings]:
    """Yield the settings to use, keeping a server that we started running meanwhile.

    `confirm` is None when there is nobody to ask. Only a missing chat model is an error: keyword search
    serves without the embedding model and the reranker. `thorough` offers again what was refused or
    replaced before. `save_choices` writes an accepted stand-in to config.toml; without it, every start
    mentions the stand-in.
    """
    chat = chat and not settings.base_url
    if small:
        pair = {"embed_model": SMALL_EMBED} | ({"model": SMALL_CHAT} if chat else {})
        settings = settings.model_copy(update=pair)
    url = ollama_url(settings)
    async with aclosing(SharedServer(url, settings.keep_warm)) as server:
        try:
            may_install = (chat or thorough) and not settings.offline
            if thorough and confirm and may_install:
                await server.offer_update(confirm, emit)
            models = await server.reach(confirm if may_install else None, emit)
        except AssistantError:
            if chat or small:
                raise
        else:
            chooser = ModelChooser(settings, url, models, confirm, emit, thorough, save_choices)
            chosen = {"model": await chooser.choose_chat()} if chat else {}
            chosen["embed_model"] = await chooser.choose_embedding()
            changed = {name: value for name, value in chosen.items() if value != getattr(settings, name)}
            settings = settings.model_copy(update=changed)
            if small:
                _keep_small_pair(settings, models, chat)
        if reranker and confirm and not settings.offline:
            # A first run leaves out what only other languages need.
            for encoder in (
                (RERANKER, ENTAILMENT, MULTILINGUAL_RERANKER) if thorough else (RERANKER, ENTAILMENT)
            ):
                await offer(encoder, confirm, emit, thorough)
        yield settings


def _keep_small_pair(settings: Settings, models: list[ListedModel], chat: bool) -> None:
    if chat:
        save_setting(settings.home, "model", SMALL_CHAT)
        remember(DEFAULT_MODEL, SMALL_CHAT)
    if find(models, SMALL_EMBED):
        save_setting(settings.home, "embed_model", SMALL_EMBED)
        remember(DEFAULT_EMBED_MODEL, SMALL_EMBED)

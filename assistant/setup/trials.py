"""Real calls of each kind that a turn makes, for setup and the doctor."""

import asyncio
from contextlib import aclosing
from typing import Literal

from pydantic import BaseModel

from assistant.config import Settings
from assistant.core.budget import Budget, BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.models.model import Model
from assistant.models.profile import load_profile, unloaded_profile
from assistant.models.prompt import Part
from assistant.models.server import ChatServer
from assistant.models.trial import tried

# Long enough to load a large model from a slow disk.
TRIAL_SECONDS = 180
_ASK = [Part("instructions", "system", "Be brief."), Part("message", "user", "Is snow cold? Say yes or no.")]


class YesOrNo(BaseModel):
    answer: Literal["yes", "no"]


async def try_chat(settings: Settings) -> str:
    """What worked. A server that refuses text or JSON, or sends nothing, is an error."""
    server = ChatServer(settings)
    try:
        model = Model(server, await load_profile(settings), Budget(24, 100_000, TRIAL_SECONDS), ignore)
        reply = await model.write("trial", _ASK, max_tokens=16)
        if not (reply.text and reply.finish):
            raise AssistantError("model", f"{settings.model} sent no whole reply. See the server's log.")
        fits = await model.structured("trial", _ASK, YesOrNo, max_tokens=40) is not None
        json = "JSON" if fits else "no valid JSON (questions will be understood less well)"
        capable = (await tried(server, model.profile, ignore)).capable
        return f"text, {json}, {'tool calls' if capable else 'no dependable tool calls (it gets a simpler turn)'}"
    except BudgetSpent:
        raise TimeoutError from None
    finally:
        await server.aclose()


async def passes_trial(settings: Settings) -> bool:
    """For one of the user's own models in Ollama. One that cannot be loaded does not pass."""
    try:
        async with aclosing(ChatServer(settings)) as server:
            return bool((await tried(server, await unloaded_profile(settings), ignore)).capable)
    except AssistantError:
        return False


async def try_embedding(settings: Settings) -> str:
    from assistant.library.embeddings import Embedder

    return f"{len(await asyncio.to_thread(Embedder(settings).query, 'snow'))} dimensions"

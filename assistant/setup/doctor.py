"""Checking each part, and naming the fix for each that fails."""

import asyncio
import os
import sqlite3
from collections.abc import Awaitable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Self

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.core.events import ignore
from assistant.models.encoders import ENTAILMENT, RERANKER, Encoder
from assistant.models.ollama import address, is_local, ollama_url
from assistant.models.profile import load_profile
from assistant.setup.inventory import (
    ListedModel,
    capable_of,
    find,
    installed_models,
    runs_in_cloud,
    server_version,
)
from assistant.setup.machine import prompt_cache_megabytes, unused_gpu
from assistant.setup.models import CHAT, EMBEDDING, Role, model_in_use
from assistant.setup.program import CURRENT_ENGINE, INSTALLER, version_numbers
from assistant.setup.server import SharedServer
from assistant.setup.trials import TRIAL_SECONDS, try_chat, try_embedding

CHECK_SECONDS = 15
SETUP = "Run `assistant setup`."
# Before this version, Ollama drops the grammar for some models when their thinking is turned off.
_KEEPS_SCHEMAS = (0, 31, 2)


@dataclass(frozen=True)
class Check:
    """Questions can still be answered when a check that is not `required` fails."""

    name: str
    ok: bool
    detail: str
    fix: str = ""
    required: bool = True

    @classmethod
    def failed(cls, name: str, problem: AssistantError | str) -> Self:
        """The first sentence of the problem is its cause, and the rest its fix."""
        cause, stop, fix = str(problem).partition(". ")
        return cls(name, False, cause + stop.strip(), fix)


async def diagnose(settings: Settings, *, search: bool = True) -> list[Check]:
    """Nothing is installed. With `search`, one query goes to the search providers."""
    home, models, web, sandbox = await asyncio.gather(
        check_home(settings),
        _models(settings),
        _guarded("Web search", _web_search(settings, search)),
        _guarded("Sandbox", _sandbox(settings)),
    )
    optional = [_encoder(RERANKER), _encoder(ENTAILMENT), web, sandbox]
    if settings.chroma_url:
        optional.append(await _guarded("Chroma server", _chroma(settings.chroma_url)))
    optional += await _mcp_servers(settings)
    return [home, *models, *(replace(check, required=False) for check in optional)]


async def check_home(settings: Settings) -> Check:
    return await _guarded("Home folder", asyncio.to_thread(_home, settings), seconds=TRIAL_SECONDS)


async def _guarded(name: str, detail: Awaitable[str], seconds: float = CHECK_SECONDS) -> Check:
    try:
        return Check(name, True, await asyncio.wait_for(detail, seconds))
    except AssistantError as error:
        return Check.failed(name, error)
    except TimeoutError:
        return Check(name, False, f"No reply in {seconds} s.", "Check that it is running.")


def _home(settings: Settings) -> str:
    home, database = settings.home, settings.home / "assistant.db"
    nearest = next(path for path in (home, *home.parents) if os.access(path, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise AssistantError("home", f"{home} cannot be written. Choose another folder with --home.")
    if database.exists():
        from assistant.store import failures, salvage

        try:
            salvage.examine(home)
        except sqlite3.Error as error:
            raise failures.damaged(database, str(error)) from None
    return str(home)


async def _models(settings: Settings) -> list[Check]:
    checks = []
    if settings.base_url:
        checks.append(await _guarded("Chat model", _other_server(settings), seconds=TRIAL_SECONDS))
    required = not settings.base_url
    try:
        url = ollama_url(settings)
        async with aclosing(SharedServer(url, settings.keep_warm)) as server:
            state = f"answers at {address(url)}"
            if await server.models() is None:
                state, server.keep_warm = "installed; starts when it is needed", 0
            elif server.is_ours:
                state += f"; we started it, and it stops after {settings.keep_warm:g} idle seconds or `assistant stop`"
            elif is_local(url):
                limit = f"LLAMA_ARG_CACHE_RAM={prompt_cache_megabytes()}"
                state += f"; from version 0.30, start it with {limit} to limit its prompt cache"
            models = await server.reach(None, ignore)
            checks.append(Check("Ollama", True, state, required=required))
            if required:
                checks.append(await _model("Chat model", CHAT, settings, models))
                if checks[-1].ok and (name := model_in_use(CHAT, settings, models)):
                    checks += await _engine(settings.model_copy(update={"model": name}))
            checks.append(await _model("Embedding model", EMBEDDING, settings, models))
    except AssistantError as error:
        checks.append(replace(Check.failed("Ollama", error), required=required))
    return checks


async def _engine(settings: Settings) -> list[Check]:
    """Warnings of what would make the chat model faster or more exact."""
    profile, version = await load_profile(settings), await server_version(ollama_url(settings))
    numbers, update = version_numbers(version), f"Get the newest Ollama at {INSTALLER}."
    warnings = []
    if gpu := await asyncio.to_thread(unused_gpu, settings, profile):
        warnings.append(Check.failed("GPU", gpu))
    known = any(numbers)  # A build from source calls itself 0.0.0.
    if known and profile.thinks and numbers < _KEEPS_SCHEMAS:
        detail = f"{version} may not hold a thinking model to a schema; 0.31.2 does."
        warnings.append(Check("Ollama's version", False, detail, update))
    elif known and profile.gpu_share == 0 and numbers < CURRENT_ENGINE:
        detail = f"{version} has an older engine; that of 0.30 is about twice as fast on a CPU."
        warnings.append(Check("Ollama's version", False, detail, update))
    return [replace(check, required=False) for check in warnings]


async def _other_server(settings: Settings) -> str:
    served = await installed_models(settings)
    detail = f"{settings.model} at {address(settings.base_url or '')}"
    # Servers that hold one model, such as llama.cpp's, accept any name.
    if len(served) > 1 and not {settings.model, f"{settings.model}:latest"} & set(served):
        raise AssistantError(
            "model", f"There is no {detail}. Pass --model with one of: {', '.join(served[:8])}."
        )
    return f"{detail}: {await try_chat(settings)}"


async def _model(label: str, role: Role, settings: Settings, models: list[ListedModel]) -> Check:
    wanted = getattr(settings, role.setting)
    name = model_in_use(role, settings, models)
    if name is None:
        return Check(label, False, f"{wanted} is not installed.", SETUP, role.required)
    if runs_in_cloud(models, name):
        detail = f"{name} is a cloud model: what it is given leaves this machine."
        return Check(label, False, detail, "Choose a local model.", settings.offline)
    if not await capable_of(role.capability, ollama_url(settings), [find(models, name) or ListedModel(name)]):
        detail = f"{name} does not offer {role.capability}."
        return Check(label, False, detail, f"Set `{role.setting}` to one that does.", role.required)
    trial = (try_chat if role is CHAT else try_embedding)(settings.model_copy(update={role.setting: name}))
    tried = replace(await _guarded(label, trial, TRIAL_SECONDS), required=role.required)
    if not tried.ok:
        return tried
    if name != wanted:
        detail = f"{name}, in place of {wanted}: {tried.detail}"
        return replace(tried, detail=detail, fix=f"`assistant setup` gets {wanted}.")
    return replace(tried, detail=f"{name}: {tried.detail}")


def _encoder(encoder: Encoder) -> Check:
    label = encoder.name.capitalize()
    if encoder.installed():
        return Check(label, True, "installed")
    return Check(label, False, f"Not installed, so {encoder.loss}.", SETUP)


async def _web_search(settings: Settings, attempt: bool) -> str:
    providers = ", ".join(settings.search)
    if settings.offline or not attempt:
        return "off (offline)" if settings.offline else f"{providers} (`assistant doctor` tries a search)"
    from assistant.web.connections import check_name_service
    from assistant.web.fetch import Fetcher
    from assistant.web.search import search

    async with aclosing(Fetcher(settings)) as fetcher:
        hits = await search(settings, fetcher, "weather", ignore)
    if hits:
        await check_name_service(hits[0].url, settings.allow_hosts)
    return f"{providers}: {len(hits)} results for “weather”"


async def _sandbox(settings: Settings) -> str:
    if settings.sandbox == "off":
        return "off"
    from assistant.sandbox.sandbox import detect_backend

    return await detect_backend(settings)


async def _mcp_servers(settings: Settings) -> list[Check]:
    from assistant.tools.mcp.servers import Servers

    async with aclosing(Servers()) as servers:
        available = await servers.available(settings)
    names: dict[str, list[str]] = {}
    for tool in available.tools:
        names.setdefault(tool.server, []).append(tool.name)
    checks = [Check("MCP server", True, f"{server}: {', '.join(tools)}") for server, tools in names.items()]
    return checks + [Check.failed("MCP server", problem) for problem in available.problems]


async def _chroma(url: str) -> str:
    from assistant.library.chroma import check_server

    await asyncio.to_thread(check_server, url)
    return address(url)

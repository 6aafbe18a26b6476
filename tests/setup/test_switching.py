import asyncio

import pytest

from assistant.app.configuring import model_choices
from assistant.app.runtime import Runtime
from assistant.config import DEFAULT_EMBED_MODEL, load_settings
from assistant.core.approval import Approval, refuse
from assistant.core.errors import AssistantError
from assistant.core.events import Progress, ignore
from assistant.setup.choices import DECLINED, remember
from tests.setup.fake_ollama import LAYER


@pytest.fixture
async def runtime(ollama):
    ollama.add("llama3.1")
    ollama.add(DEFAULT_EMBED_MODEL)
    for encoder in ("reranker", "entailment model"):
        remember(encoder, DECLINED)
    runtime = Runtime(load_settings(), incognito=False, yes=False)
    yield runtime
    await runtime.aclose()


async def agree(request):
    return Approval(granted=True)


async def test_a_suggested_model_is_pulled_with_progress_used_and_saved(runtime):
    first, second, *_ = await model_choices(runtime.services.settings)
    assert (first.name, first.installed, second.name, second.installed) == (
        "llama3.1",
        True,
        "llama3.2",
        False,
    )
    events = []
    await runtime.switch_model(second.name, agree, events.append, save=True)
    assert Progress("Downloading llama3.2", LAYER, LAYER) in events
    assert runtime.services.settings.model == load_settings().model == "llama3.2"


@pytest.mark.parametrize(("name", "approve"), [("qwen3", refuse), ("absent", agree), (" ", agree)])
async def test_a_switch_that_fails_changes_nothing(runtime, ollama, name, approve):
    ollama.pull_error = "pull model manifest: file does not exist"
    with pytest.raises(AssistantError):
        await runtime.switch_model(name, approve, ignore, save=True)
    assert runtime.services.settings.model == load_settings().model == "llama3.1"
    assert "qwen3" not in ollama.pulls


async def test_a_wait_for_the_model_outlasts_a_set_up_that_is_begun_again(runtime):
    runtime.set_up_again()
    waiting = asyncio.create_task(runtime.ready())
    await asyncio.sleep(0)
    runtime.set_up_again()
    await waiting
    assert runtime.is_ready

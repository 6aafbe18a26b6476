"""Real replies of real models, found by a hash of the whole request. A changed prompt needs a new recording.

With Ollama running:  RECORD=http://127.0.0.1:11434 scripts/test tests/recorded --timeout 0
"""

import asyncio
import json
import os
from functools import cache
from pathlib import Path

import httpx
import pytest

from assistant.config import load_settings
from assistant.models.profile import load_profile
from scripts.bench.replay import key
from tests.fakes import Say

MODELS = {"smollm3-3b": 3_075_000_000}


@cache
def loaded(name, server):
    """The name to call. Each test has a cache folder of its own, and would load the model again."""
    return asyncio.run(load_profile(load_settings(model=name, ollama_host=server))).name


@pytest.fixture(params=MODELS)
def model(request, world, encoders, monkeypatch):
    """The name of the model that answers in `world`."""
    name, server = request.param, os.environ.get("RECORD")
    file = Path(__file__).parent / name / f"{request.node.originalname.removeprefix('test_')}.json"
    saved, used = json.loads(file.read_text("utf-8")) if file.exists() else {}, {}

    def record(call):
        whole = call | {"model": loaded(name, server), "stream": False, "stream_options": None}
        reply = httpx.post(f"{server}/v1/chat/completions", json=whole, timeout=None, trust_env=False)
        [choice] = reply.raise_for_status().json()["choices"]
        asked = call["messages"][-1]["content"]
        return {"asked": asked, "text": choice["message"]["content"], "finish": choice["finish_reason"]}

    def reply_to(call):
        if not (said := saved.get(key(call)) or (server and record(call))):
            return Say("The turn makes other calls now, so record it again", status=400)
        used[key(call)] = said
        return Say(said["text"], said["finish"])

    # A replay would pass for a very fast model, which gets other prompts.
    monkeypatch.setattr("assistant.models.profile.measured_speed", lambda *_: None)
    world.model.parameters = MODELS[name]
    world.model.next_reply = reply_to
    world.restart(max_seconds=3600)
    yield name
    if server:
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(used, ensure_ascii=False, indent=1) + "\n", "utf-8")
    assert server or used.keys() == saved.keys(), "the turn makes other calls now, so record it again"

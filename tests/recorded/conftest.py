"""Replies of real models, found by a hash of the whole request. A changed prompt needs a new recording.

    RECORD=http://127.0.0.1:11434/v1 scripts/test tests/recorded -k smollm3 --timeout 0
    RECORD=http://127.0.0.1:11434/v1 RECORD_MODEL=NAME scripts/test tests/recorded -k capable --timeout 0

`capable` holds the replies of a large hosted model that was shown each request and nothing else.
"""

import json
import os
from pathlib import Path

import httpx
import pytest

from scripts.bench.replay import key
from tests.fakes import Say

PARAMETERS = {"smollm3-3b": 3_075_000_000, "capable": 14_000_000_000}


def record(call, name):
    whole = call | {"model": os.environ.get("RECORD_MODEL", name), "stream": False, "stream_options": None}
    reply = httpx.post(f"{os.environ['RECORD']}/chat/completions", json=whole, timeout=None, trust_env=False)
    [choice] = reply.raise_for_status().json()["choices"]
    functions = [made["function"] for made in choice["message"].get("tool_calls") or ()]
    return {
        "asked": call["messages"][-1]["content"],
        "text": choice["message"]["content"] or "",
        "calls": [[function["name"], json.loads(function["arguments"])] for function in functions],
        "finish": choice["finish_reason"],
    }


@pytest.fixture(params=PARAMETERS)
def model(request, world, encoders, monkeypatch):
    """The name of the model that answers in `world`."""
    name, recording = request.param, "RECORD" in os.environ
    file = Path(__file__).parent / name / f"{request.node.originalname.removeprefix('test_')}.json"
    saved, used = json.loads(file.read_text("utf-8")) if file.exists() else {}, {}

    def reply_to(call):
        if not (said := saved.get(key(call)) or (recording and record(call, name))):
            return Say("The turn makes other calls now, so record it again", status=400)
        used[key(call)] = said
        return Say(said["text"], said["finish"], said["calls"])

    # A replay would pass for a very fast model, which gets other prompts.
    monkeypatch.setattr("assistant.models.profile.measured_speed", lambda *_: None)
    world.model.parameters = PARAMETERS[name]
    world.model.window = 16384 if name == "capable" else 4096
    world.model.next_reply = reply_to
    world.restart(max_seconds=3600)
    yield name
    if recording:
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(used, ensure_ascii=False, indent=1) + "\n", "utf-8")
    assert recording or used.keys() == saved.keys(), "the turn makes other calls now, so record it again"

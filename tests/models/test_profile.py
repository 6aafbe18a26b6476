"""The derived model, its window, and the sizes and speeds that a policy goes by."""

from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from assistant.config import load_settings
from assistant.models.profile import load_profile
from assistant.models.prompt import Part
from assistant.models.speeds import measured_speed, record_call
from tests.models.habits import Habits

GB = 10**9


class Ollama:
    """Holds one model at a time. It takes 5 GB, and 1 GB more for each 8,192 tokens of window."""

    def __init__(self):
        self.default_window, self.trained, self.vram, self.own_parameters = 4096, 131072, 0, ""
        self.derived, self.loaded, self.loads, self.forbids = {}, [], 0, False

    async def handle(self, http):
        request = await http.json() if http.method == "POST" else {}
        match http.match_info["route"]:
            case "show":
                about = {"general.architecture": "llama", "llama.context_length": self.trained}
                return web.json_response({"model_info": about, "parameters": self.own_parameters})
            case "create" if self.forbids:
                return web.json_response({"error": "forbidden"}, status=403)
            case "create":
                self.derived[request["model"]] = request["parameters"]
            case "generate":
                window = self.derived.get(request["model"], {}).get("num_ctx", self.default_window)
                size = 5 * GB + GB * window // 8192
                held = {"context_length": window, "size": size, "size_vram": min(size, int(self.vram * GB))}
                self.loaded, self.loads = [{"model": request["model"], **held}], self.loads + 1
        return web.json_response({"models": self.loaded})


@pytest.fixture
async def ollama(monkeypatch):
    state, app = Ollama(), web.Application()
    state.memory = 16
    app.router.add_route("*", "/api/{route}", state.handle)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=state.memory * GB))
    async with TestServer(app) as server:
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.port}")
        yield state


@pytest.mark.parametrize(
    ("machine", "window"),
    [
        ({}, 8192),
        ({"memory": 8}, 4096),
        ({"memory": 8, "vram": 8}, 8192),
        ({"vram": 5.7}, 4096),
        ({"vram": 24, "default_window": 32768}, 32768),
        ({"trained": 4096}, 4096),
        ({"own_parameters": "num_ctx 4096"}, 4096),
    ],
)
async def test_the_window_is_widened_where_memory_allows_and_the_penalty_is_off(ollama, machine, window):
    vars(ollama).update(machine)
    profile = await load_profile(load_settings())
    assert (profile.window, ollama.derived[profile.name]["repeat_penalty"]) == (window, 1.0)
    ollama.loaded, ollama.loads = [], 0
    assert [await load_profile(load_settings()) for _ in range(2)] == [profile] * 2
    assert ollama.loads == 1


async def test_a_window_that_the_user_set_is_kept(ollama, monkeypatch):
    assert (await load_profile(load_settings(context=2048))).window == 2048
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "4096")
    assert (await load_profile(load_settings())).window == 4096


async def test_a_server_that_forbids_new_models_is_used_as_it_is(ollama):
    ollama.forbids = True
    assert (await load_profile(load_settings())).name == "llama3.1"


@pytest.mark.parametrize(
    ("name", "listed", "billions", "window"),
    [
        ("any", {"meta": {"n_params": 8_030_000_000, "n_ctx": 16384}}, 8.03, 16384),
        ("Qwen/Qwen3-30B-A3B", {"max_model_len": 32768}, 30, 32768),
        ("smollm2:360m", {}, 0.36, 4096),
        ("llama-3.1-70b-4bit", {"meta": "rubbish"}, 70, 4096),
        ("mixtral-8x7b", {}, None, 4096),
        ("gpt-4o-mini", {}, None, 4096),
    ],
)
async def test_another_server_s_model_is_sized_by_its_listing_or_name(name, listed, billions, window):
    async def models(request):
        return web.json_response({"data": [{"id": name, **listed}]})

    app = web.Application()
    app.router.add_get("/v1/models", models)
    async with TestServer(app) as server:
        profile = await load_profile(load_settings(base_url=str(server.make_url("/v1")), model=name))
    assert (profile.billions, profile.window) == (billions, window)


@pytest.mark.parametrize(("cached", "counted"), [(None, [0, 500]), (900, [100, 100])])
async def test_cached_tokens_are_not_counted_as_read(monkeypatch, cached, counted):
    calls = []
    monkeypatch.setattr("assistant.models.server.record_call", lambda _, *call: calls.append(call[:2]))
    async with Habits().serving() as server:
        server.pieces = [{"content": "la "}] * 20
        server.usage = {"prompt_tokens": 1000, "completion_tokens": 20}
        server.usage["prompt_tokens_details"] = {"cached_tokens": cached}
        model = server.model()
        for word in ("one ", "two "):
            parts = [Part("instructions", "system", "Help" * 400), Part("message", "user", word * 400)]
            await model.write("answer", parts, max_tokens=30)
    assert [tokens for activity, tokens in calls if activity == "reading"] == pytest.approx(counted, rel=0.05)
    assert ("writing", 19) in calls


def test_one_odd_call_does_not_move_a_speed(settings):
    for tokens, seconds in ((400, 10), (400, 0.01), (20, 0.01), (420, 10)):
        record_call(settings, "reading", tokens, seconds)
    assert (measured_speed(settings, "reading"), measured_speed(settings, "writing")) == (42, None)

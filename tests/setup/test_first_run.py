import pytest

from assistant.config import DEFAULT_EMBED_MODEL, cache_folder, load_settings
from assistant.core.errors import AssistantError
from assistant.models.encoders import MULTILINGUAL_RERANKER
from assistant.setup.choices import save_setting
from assistant.setup.inventory import installed_models
from tests.setup.fake_ollama import LAYER
from tests.setup.user import User

UNREACHABLE = "pull model manifest: dial tcp: lookup failed"


@pytest.fixture(autouse=True)
def ample_memory(monkeypatch):
    monkeypatch.setattr("assistant.setup.machine.memory_gigabytes", lambda: 16)


@pytest.fixture
def stocked(ollama):
    ollama.add("llama3.1")
    ollama.add(DEFAULT_EMBED_MODEL, size=270_000_000)
    return ollama


async def test_a_ready_machine_is_timed_once_and_then_costs_one_request(stocked, home):
    first, later = User(), User()
    await first.start()
    assert "about 7 s" in first.notices
    stocked.paths.clear()
    assert await later.start() == load_settings()
    assert (stocked.paths, later.questions, later.events) == (["/api/tags"], [], [])
    assert not home.exists()


@pytest.mark.parametrize(("speeds", "smaller"), [((10, 2), "llama3.2"), ((3, 1), "smollm2-1.7b")])
async def test_a_slow_machine_is_offered_a_model_that_answers_in_time(stocked, speeds, smaller):
    stocked.speeds["llama3.1"] = speeds
    assert (await User("is slow here").start(save_choices=True)).model == smaller
    assert load_settings().model == smaller


@pytest.mark.parametrize("user", [User(False), User(model="llama3.1")])
async def test_a_slow_model_that_the_user_wants_is_kept(stocked, user):
    stocked.speeds["llama3.1"] = (10, 2)
    assert (await user.start(save_choices=True, thorough=True)).model == "llama3.1"
    assert "about 68 s" in user.notices and "--model llama3.2" in user.notices


async def test_a_model_too_large_for_the_memory_is_not_downloaded_first(ollama, monkeypatch):
    monkeypatch.setattr("assistant.setup.machine.memory_gigabytes", lambda: 6)
    user = User()
    assert (await user.start()).model == "llama3.2"
    assert "6 GB of memory" in user.questions[0] and "llama3.1" not in ollama.pulls


async def test_the_defaults_are_offered_with_their_sizes_and_pulled(ollama):
    user = User()
    await user.start()
    assert ollama.pulls == ["llama3.1", DEFAULT_EMBED_MODEL]
    assert "4.9 GB" in user.questions[0] and "270 MB" in user.questions[1]
    assert (LAYER, LAYER) in user.progress


@pytest.mark.parametrize("user", [User(None), User(False), User(offline=True)])
async def test_nothing_is_downloaded_without_consent_or_offline(ollama, hub, user):
    with pytest.raises(AssistantError, match=r"llama3\.1 is not installed.*`assistant setup --yes`"):
        await user.start()
    assert not ollama.pulls and not hub.downloads


async def test_a_pull_that_breaks_off_resumes(ollama):
    ollama.bytes_per_pull = LAYER // 5
    with pytest.raises(AssistantError, match=r"stopped early.*resume"):
        await User(model="big").start()
    user = User(model="big")
    assert (await user.start()).model == "big"
    assert user.progress[0] == (LAYER * 3 // 5, LAYER)


async def test_a_failed_pull_falls_back_and_every_start_says_so(ollama, hub, home, tmp_path):
    ollama.pull_error = UNREACHABLE
    first = User()
    settings = await first.start()
    assert (settings.model, settings.embed_model) == ("smollm3-3b", "minilm")
    assert "llama3.1 could not be downloaded" in first.notices
    assert (2_000_000, 2_000_000) in first.progress
    assert set(ollama.created) == {"smollm3-3b", "minilm"}
    assert not home.exists()

    later = User(None, home=tmp_path / "another")
    assert (await later.start()).model == "smollm3-3b"
    assert "in place of llama3.1. Run `assistant setup`." in later.notices
    assert len(ollama.pulls) == len(hub.downloads) == 2

    assert (await User().start(thorough=True)).model == "smollm3-3b"
    ollama.pull_error = None
    assert (await User().start(thorough=True)).model == "llama3.1"
    assert (await User(None).start()).model == "llama3.1"


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (UNREACHABLE, "could not be downloaded"),
        ("pull model manifest: file does not exist", "no model named"),
    ],
)
async def test_a_named_model_is_never_swapped(ollama, hub, error, message):
    ollama.add("qwen3")
    ollama.pull_error = error
    with pytest.raises(AssistantError, match=message):
        await User(model="llama3.1").start()
    assert not hub.downloads


async def test_a_suitable_model_of_the_users_is_offered_and_saved(ollama):
    ollama.add("toy", size=300_000_000)
    ollama.add("huge:70b", size=40_000_000_000)
    ollama.add("remote:cloud")
    ollama.add("qwen3:8b", size=5_200_000_000)
    ollama.add("nomic-embed-text", size=270_000_000)
    await User("already have").start(save_choices=True)
    saved = load_settings()
    assert (saved.model, saved.embed_model, ollama.pulls) == ("qwen3:8b", "nomic-embed-text", [])
    assert await installed_models(saved) == ["huge:70b", "qwen3:8b", "remote:cloud", "toy"]


async def test_small_goes_straight_to_the_pair_and_saves_it(ollama):
    await User().start(small=True, thorough=True)
    saved = load_settings()
    assert (saved.model, saved.embed_model, ollama.pulls) == ("smollm3-3b", "minilm", [])
    assert list(ollama.created["smollm3-3b"]["files"]) == ["smollm3-3b.gguf"]
    assert "/no_think" in ollama.created["smollm3-3b"]["template"]
    assert not list(cache_folder().glob("converting-*"))


async def test_a_failed_conversion_does_not_blame_the_network(ollama, tmp_path):
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/model-2.safetensors").write_text("cut short")
    with pytest.raises(AssistantError, match=r"could not be converted.*room"):
        await User().start(small=True, thorough=True)


@pytest.mark.parametrize("thorough", [False, True])
async def test_a_model_that_passes_the_trial_is_offered_before_the_download(ollama, thorough):
    for name, size in {"talker": 5e9, "fumbler": 5.1e9, "caller": 8e9}.items():
        ollama.add(
            name, int(size), capabilities=["completion"] if name == "talker" else ["completion", "tools"]
        )
    ollama.tool_callers.add("caller")
    user = User()
    assert (await user.start(thorough=thorough)).model == "caller"
    assert "passed the trial" in user.questions[0] and "llama3.1" not in ollama.pulls
    assert {request["from"] for request in ollama.derived.values()} == {"caller"}


async def test_a_model_that_fails_the_trial_is_offered_only_after_the_download(ollama):
    ollama.add("talker")
    user = User("already have")
    assert (await user.start()).model == "talker"
    assert user.questions[0].startswith("Download llama3.1")


async def test_small_is_not_saved_when_the_hub_is_unreachable(ollama, hub):
    hub.reachable = False
    with pytest.raises(AssistantError, match="no route to the hub"):
        await User().start(small=True, thorough=True)
    assert load_settings().model == "llama3.1"


async def test_a_missing_embedding_model_never_blocks_and_a_refusal_is_remembered(ollama):
    ollama.add("llama3.1")
    for user, questions in ((User(None), 0), (User(False), 1), (User(False), 0)):
        assert (await user.start()).embed_model == DEFAULT_EMBED_MODEL
        assert len(user.questions) == questions


async def test_an_embedding_model_that_cannot_be_had_is_not_tried_at_every_start(ollama, hub):
    ollama.add("llama3.1")
    ollama.pull_error, hub.reachable = UNREACHABLE, False
    user = User()
    await user.start()
    await user.start()
    assert "keywords only" in user.notices
    assert len(ollama.pulls) == 1


async def test_a_cloud_model_is_called_out_and_refused_offline(stocked):
    stocked.add("big", remote_host="https://cloud.example")
    user = User(model="big")
    await user.start()
    assert "off this machine" in user.notices
    with pytest.raises(AssistantError, match="cloud model"):
        await User(model="big", offline=True).start()


async def test_another_chat_server_and_search_need_no_ollama(no_ollama):
    user = User(base_url="http://127.0.0.1:1/v1")
    assert (await user.start()).model == "llama3.1"
    searcher = User()
    await searcher.start(chat=False)
    assert not user.questions and not searcher.questions


async def test_the_reranker_needs_consent_and_a_refusal_holds_until_setup(stocked, hub):
    hub.has_reranker = False
    for user in (User(None), User(offline=True), User(False), User()):
        await user.start()
    assert not hub.downloads
    await User().start(thorough=True)
    assert hub.downloads == ["reranker"]


async def test_only_setup_offers_the_multilingual_reranker(stocked, hub, monkeypatch):
    monkeypatch.setattr(MULTILINGUAL_RERANKER, "installed", lambda: False)
    monkeypatch.setattr(MULTILINGUAL_RERANKER, "install", lambda emit: hub.downloads.append("it"))
    await User().start()
    assert not hub.downloads
    await User().start(thorough=True)
    assert hub.downloads == ["it"]


async def test_a_failed_reranker_download_is_only_a_notice(stocked, hub):
    hub.has_reranker = hub.reachable = False
    user = User()
    await user.start()
    assert "without the reranker" in user.notices


async def test_a_proxy_is_not_used_for_a_local_server(ollama, monkeypatch):
    proxy = type(ollama)().start()
    monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.host}")
    await User().start()
    await User().start(small=True)
    assert await installed_models(load_settings(base_url=f"http://{ollama.host}/v1"))
    proxy.shutdown()
    proxy.server_close()
    assert not proxy.paths


def test_saving_a_setting_keeps_comments_and_the_users_spelling(home):
    home.mkdir()
    (home / "config.toml").write_text('# mine\r\nASSISTANT_MODEL = "old"\r\n', encoding="utf-16")
    save_setting(home, "model", "new")
    assert (home / "config.toml").read_text().split() == ["#", "mine", "ASSISTANT_MODEL", "=", '"new"']


async def test_a_login_in_ollama_s_address_goes_with_every_request(ollama):
    await User(ollama_host=f"http://me:p%40ss@{ollama.host}").start()
    assert ollama.pulls and ollama.logins == {"Basic bWU6cEBzcw=="}

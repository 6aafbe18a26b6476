import asyncio
import json
import os
from urllib.request import urlopen

import psutil
import pytest
import rattler

from assistant.cli.program import execute
from assistant.config import load_settings
from assistant.core.errors import AssistantError
from assistant.models.ollama import ollama_url
from assistant.setup.program import find_program
from tests.setup.fake_ollama import write_program
from tests.setup.user import User
from tests.web.site import Site

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in program is a shell script")


def server_process():
    with urlopen(ollama_url(load_settings())) as reply:
        return psutil.Process(json.load(reply)["pid"])


def alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


async def test_a_server_we_start_runs_until_its_last_user_leaves(no_ollama):
    write_program(no_ollama)
    starter = User(None).session()
    await starter.__aenter__()
    async with User(None).session():
        process = server_process()
        await starter.__aexit__(None, None, None)
        assert alive(process)
    assert not alive(process)


async def test_a_server_we_start_stays_warm_until_it_has_been_idle(no_ollama):
    write_program(no_ollama)
    async with User(None, keep_warm=2).session():
        process = server_process()
        await asyncio.sleep(3)
        assert alive(process)
    assert alive(process)
    async with asyncio.timeout(30):
        while alive(process):
            await asyncio.sleep(0.1)


def test_doctor_shows_a_warm_server_and_stop_stops_it(no_ollama, monkeypatch, capsys):
    write_program(no_ollama)
    monkeypatch.setenv("ASSISTANT_KEEP_WARM", "900")
    monkeypatch.setenv("ASSISTANT_SANDBOX", "off")
    asyncio.run(User(None).start())
    process = server_process()
    try:
        assert process.environ()["OLLAMA_KEEP_ALIVE"] == "900s"
        assert 256 <= int(process.environ()["LLAMA_ARG_CACHE_RAM"]) <= 8192
        assert execute(["doctor", "--offline"]) == 0
        assert "after 900 idle seconds" in capsys.readouterr().out
        assert server_process() == process
    finally:
        execute(["stop", "--json"])
    assert json.loads(capsys.readouterr().out) == {"stopped": True}
    assert not alive(process)


def test_stop_leaves_the_users_own_server(ollama, capsys):
    assert execute(["stop", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"stopped": False}
    assert server_process().pid == os.getpid()


async def test_the_server_is_stopped_when_the_first_run_fails(no_ollama):
    write_program(no_ollama)
    with pytest.raises(AssistantError, match="absent is not installed"):
        await User(None, model="absent").start()
    with pytest.raises(OSError, match="refused"):
        server_process()


async def test_the_users_own_server_is_left_running(ollama):
    await User().start()
    assert server_process().pid == os.getpid()


async def test_a_server_that_dies_at_once_is_quoted(no_ollama):
    write_program(no_ollama, "echo 'Error: no space left'; exit 1")
    with pytest.raises(AssistantError, match=r"did not start.*no space left"):
        await User().start()


@pytest.mark.parametrize("user", [User(None), User(False), User(offline=True)])
async def test_ollama_is_not_installed_without_consent(no_ollama, user):
    with pytest.raises(AssistantError, match=r"Ollama is not installed.*assistant setup --yes"):
        await user.start()


async def test_a_private_copy_counts_only_once_it_is_complete(no_ollama, monkeypatch):
    failures = [RuntimeError("connection reset")]

    async def install(records, prefix, *args, **options):
        write_program(prefix / "bin")
        if failures:
            raise failures.pop()

    monkeypatch.setattr(rattler, "install", install)
    with pytest.raises(AssistantError, match=r"could not be installed.*connection reset"):
        await User().start()
    assert find_program() is None
    user = User()
    async with user.session():
        assert server_process().environ()["OLLAMA_NO_CLOUD"] == "1"
        assert server_process().environ()["OLLAMA_FLASH_ATTENTION"] == "0"
    assert "GPU" in user.questions[0]


async def test_setup_updates_the_private_copy_when_there_is_a_newer_one(no_ollama, conda_forge):
    await User().start()
    await User().start(thorough=True)
    conda_forge.version = "0.32.15"
    await User().start()
    await User(False).start(thorough=True)
    assert conda_forge.installs == 1
    async with User("Update the private Ollama to 0.32.15").session(thorough=True):
        assert "OLLAMA_FLASH_ATTENTION" not in server_process().environ()
    assert conda_forge.installs == 2


async def test_a_server_behind_a_path_is_not_ours_to_start(no_ollama):
    write_program(no_ollama)
    with pytest.raises(AssistantError, match="Start it there"):
        await User(ollama_host=f"http://{os.environ['OLLAMA_HOST']}/ollama").start()


async def test_another_program_on_the_port_is_named():
    with Site() as site, pytest.raises(AssistantError, match="does not answer as Ollama does"):
        await User(ollama_host=site.url).start()


@pytest.mark.parametrize(("gigabytes", "limit"), [(4, 256), (8, 256), (16, 2125), (128, 8192)])
def test_doctor_names_a_prompt_cache_that_suits_the_memory(ollama, monkeypatch, capsys, gigabytes, limit):
    monkeypatch.setattr("assistant.setup.machine.memory_gigabytes", lambda: gigabytes)
    monkeypatch.setenv("ASSISTANT_SANDBOX", "off")
    execute(["doctor", "--offline", "--json"])
    assert f"LLAMA_ARG_CACHE_RAM={limit} " in capsys.readouterr().out

"""Choosing a backend, and what is particular to each."""

import os
import socket
import sys
import zipfile
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from assistant.core.errors import AssistantError
from assistant.sandbox.execution import MAX_CALLS
from assistant.sandbox.sandbox import STATE_LOST, detect_backend


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")


@pytest.fixture
async def engine(monkeypatch):
    """An engine that has only the images in `images`, and fails to pull or build."""
    log, images = [], []

    async def handle(request):
        if request.path.endswith("/version"):
            return web.json_response({"ApiVersion": "1.41"})
        if request.method == "POST":
            log.append(f"{request.path.rpartition('/')[2]} {(await request.read()).decode()}".strip())
            response = web.json_response({"error": "no route"})
            response.enable_chunked_encoding()
            return response
        found = any(image in request.path for image in images)
        return web.json_response({"Id": "1", "message": "no such image"}, status=200 if found else 404)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    async with TestServer(app) as server:
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.port}")
        yield log, images


async def test_without_a_backend_the_error_says_how_to_get_one(no_engine, new_sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    sandbox = new_sandbox("auto")
    for attempt in (detect_backend(sandbox.settings), sandbox.run(f"open({str(tmp_path / 'ran')!r}, 'w')")):
        with pytest.raises(AssistantError, match=r"start Docker or Podman.*bubblewrap") as error:
            await attempt
        assert error.value.code == "sandbox"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("off", {}, "sandbox is off"),
        ("modal", {"offline": True}, "offline mode"),
        ("bubblewrap", {"sandbox_packages": ("--upgrade",)}, "sandbox_packages holds"),
    ],
)
async def test_refusals(new_sandbox, name, changes, message):
    with pytest.raises(AssistantError, match=message):
        await new_sandbox(name, **changes).run("1")


async def test_unusable_files_are_refused_before_anything_starts(new_sandbox, tmp_path):
    (tmp_path / "other").mkdir()
    for name in ("a", "other/a", "large"):
        (tmp_path / name).touch()
    os.truncate(tmp_path / "large", 33 << 20)
    for names, message in [
        (["missing"], "not a file"),
        (["a", "other/a"], "Two files"),
        (["large"], "32 MB"),
    ]:
        with pytest.raises(AssistantError, match=message):
            await new_sandbox("off").run("1", files=[tmp_path / name for name in names])


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap exists only on Linux")
@pytest.mark.parametrize(("switch", "advice"), [("1\n", "AppArmor"), ("0\n", "version 0.8")])
async def test_a_refused_bubblewrap_names_the_cause(new_sandbox, monkeypatch, tmp_path, switch, advice):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'setting up uid map: Permission denied'; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "switch").write_text(switch)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("assistant.sandbox.bubblewrap._APPARMOR_SWITCH", tmp_path / "switch")
    with pytest.raises(AssistantError, match=f"uid map.*{advice}"):
        await detect_backend(new_sandbox("bubblewrap").settings)


async def test_auto_prefers_docker(docker, new_sandbox):
    assert await detect_backend(new_sandbox("auto").settings) == "docker"


async def test_auto_without_an_engine(bubblewrap, no_engine, new_sandbox):
    sandbox = new_sandbox("auto")
    assert await detect_backend(sandbox.settings) == (await sandbox.run("1")).backend == "bubblewrap"


async def test_a_pull_is_announced_first_and_a_failed_one_falls_back(bubblewrap, engine, new_sandbox):
    log, _ = engine
    sandbox = new_sandbox("auto", sandbox_image="absent")
    assert await detect_backend(sandbox.settings) == "docker" and log == []
    run = await sandbox.run("import os; os._exit(0)", emit=lambda event: log.append(event.text))
    assert run.backend == (await sandbox.run("1")).backend == "bubblewrap"
    assert log == ["Downloading the sandbox image absent, once.", "create"] and log[0] in run.notices


async def test_offline_never_pulls(bubblewrap, engine, new_sandbox):
    assert (await new_sandbox("auto", offline=True).run("1")).backend == "bubblewrap"
    with pytest.raises(AssistantError, match="docker pull"):
        await new_sandbox("docker", offline=True).run("1")
    assert engine[0] == []


async def test_docker_builds_packages_into_an_image_unless_offline(engine, new_sandbox):
    log, images = engine
    images.append("stock")
    wanted = {"sandbox_image": "stock", "sandbox_packages": ("scipy>=1",)}
    with pytest.raises(AssistantError, match="offline mode off"):
        await new_sandbox("docker", offline=True, **wanted).run("1")
    assert log == []
    with pytest.raises(AssistantError, match=r"could not be installed \(no route\)"):
        await new_sandbox("docker", **wanted).run("1")
    assert "FROM stock" in log[0] and '"scipy>=1"]' in log[0]


async def test_bubblewrap_installs_packages_once(bubblewrap, new_sandbox, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "answer = 42")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr(
            "tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    for name in ("PIP_NO_INDEX", "UV_OFFLINE"):
        monkeypatch.setenv(name, "1")
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(tmp_path))
    with pytest.raises(AssistantError, match="offline mode off"):
        await new_sandbox("bubblewrap", sandbox_packages=("tiny",), offline=True).run("1")
    with pytest.raises(AssistantError, match="could not be installed"):
        await new_sandbox("bubblewrap", sandbox_packages=("tiny==2",)).run("1")
    for offline, notices in [(False, ["Installing tiny for the sandbox, once."]), (True, [])]:
        sandbox = new_sandbox("bubblewrap", sandbox_packages=("tiny",), offline=offline)
        run = await sandbox.run("import tiny; tiny.answer")
        assert (run.result, run.notices) == ("42", notices)


async def test_bubblewrap_shows_nothing_of_home_but_the_interpreter(bubblewrap, new_sandbox):
    home = Path.home()
    run = await new_sandbox("bubblewrap").run(
        f"import glob; print(*glob.glob('{home}/*') + glob.glob('{home}/.*'))"
    )
    assert run.success and all(Path(sys.base_prefix).is_relative_to(seen) for seen in run.stdout.split())


@pytest.mark.parametrize("offline", [False, True])
async def test_the_network_can_be_turned_on_unless_offline(bubblewrap, new_sandbox, offline):
    sandbox = new_sandbox("bubblewrap", sandbox_network=True, offline=offline)
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = await sandbox.run(f"import socket\nsocket.create_connection({server.getsockname()}, 2)")
    assert run.success != offline


async def test_an_endless_loop_of_calls_is_stopped(bubblewrap, new_sandbox):
    calls = []

    async def count():
        calls.append(1)

    run = await new_sandbox("bubblewrap").run("while True: count()", functions={"count": count})
    assert "function calls" in run.error and len(calls) == MAX_CALLS


async def test_a_sandbox_that_ended_between_runs_is_replaced(bubblewrap, new_sandbox):
    sandbox = new_sandbox("bubblewrap")
    await sandbox.run("import os, json\njson.loads = lambda line: os._exit(1)")
    run = await sandbox.run("1")
    assert (run.result, run.notices) == ("1", [STATE_LOST])


@pytest.mark.parametrize("backend", ["docker", "bubblewrap"], indirect=True)
async def test_plots_and_magics_where_the_libraries_are_there(backend, new_sandbox):
    sandbox = new_sandbox(backend, sandbox_memory_mb=512, sandbox_seconds=100)
    probe = "from importlib.util import find_spec\nall(map(find_spec, ['IPython', 'matplotlib']))"
    if (await sandbox.run(f"x = 2\n{probe}")).result != "True":
        pytest.skip(f"{backend} has no IPython or matplotlib here")
    run = await sandbox.run(
        "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, x])\nplt.show()\n%time x * 2"
    )
    assert (run.error, run.result) == (None, "4")
    assert [(file.name, file.read_bytes()[1:4]) for file in run.files] == [("figure-1.png", b"PNG")]


async def test_modal_is_announced_and_confined(modal, new_sandbox):
    run = await new_sandbox("modal", sandbox_packages=("scipy",)).run("1")
    assert run.notices == ["The code and its files are sent to Modal."]
    assert modal.created[0].items() >= {"block_network": True, "memory": (128, 128)}.items()


async def test_modal_without_credentials(modal, new_sandbox):
    modal.failure = modal.modal.exception.AuthError("Token missing")
    with pytest.raises(AssistantError, match="modal setup"):
        await new_sandbox("modal").run("1")

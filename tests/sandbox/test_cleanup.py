"""Nothing outlives the host process, however it ends."""

import asyncio
import contextlib
import os
import secrets
import sys

import psutil
import pytest

from assistant.sandbox.docker import LABEL
from tests.sandbox.conftest import IMAGE

HOST = """
import asyncio, pathlib, sys
from assistant.config import load_settings
from assistant.sandbox.sandbox import Sandbox

async def main(backend, image, marker, ending):
    sandbox = Sandbox(load_settings(sandbox=backend, sandbox_image=image, offline=True), pathlib.Path())
    async def started():
        print("started", flush=True)
        await asyncio.to_thread(sys.stdin.readline)
        if ending == "cancel":
            task.cancel()
    code = f'''
import subprocess, time
subprocess.Popen(["sleep", "{marker}"], start_new_session=True)
started()
time.sleep({60 if ending in ("cancel", "kill") else 0})'''
    task = asyncio.create_task(sandbox.run(code, functions={"started": started}))
    await asyncio.wait([task])
    if ending == "close":
        await sandbox.aclose()

asyncio.run(main(*sys.argv[1:]))
"""


def containers(backend):
    if backend != "docker":
        return set()
    import docker

    with contextlib.closing(docker.from_env()) as client:
        return {found["Id"] for found in client.api.containers(all=True, filters={"label": LABEL})}


def sleepers(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", marker]]


async def eventually(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.1)


@pytest.mark.parametrize("backend", ["docker", "bubblewrap"], indirect=True)
@pytest.mark.parametrize("ending", ["close", "exit", "cancel", "kill"])
async def test_nothing_is_left(backend, ending):
    marker = f"60.{secrets.randbelow(10**9)}"
    before = containers(backend)
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    host = await asyncio.create_subprocess_exec(
        sys.executable, "-c", HOST, backend, IMAGE, marker, ending, env=os.environ, **pipes
    )
    assert await host.stdout.readline() == b"started\n"
    ours = containers(backend) - before
    assert ours or sleepers(marker)
    if ending == "kill":
        host.kill()
    await host.communicate(b"\n")
    await eventually(lambda: not sleepers(marker) and not ours & containers(backend))


@pytest.mark.parametrize("delay", [0, 0.03, 0.2])
async def test_cancelling_during_the_start_leaves_nothing(backend, sandbox, delay):
    before = containers(backend), psutil.Process().children()
    task = asyncio.create_task(sandbox.run("import time; time.sleep(20)"))
    await asyncio.sleep(delay)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await eventually(
        lambda: containers(backend) <= before[0] and {*psutil.Process().children()} <= {*before[1]}
    )


async def test_bubblewrap_can_be_cancelled_at_every_moment_of_its_start(bubblewrap, new_sandbox):
    before = {*psutil.Process().children()}
    for step in range(60):
        task = asyncio.create_task(new_sandbox("bubblewrap").run("import time; time.sleep(20)"))
        await asyncio.sleep(step**2 / 100_000)
        task.cancel()
        await asyncio.wait([task], timeout=20)
        assert task.cancelled()
    assert {*psutil.Process().children()} <= before

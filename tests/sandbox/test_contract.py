"""What every backend must do. Related checks share a sandbox, since starting one is the slow part."""

import asyncio
import json
import socket
from pathlib import Path

import pytest

from assistant.sandbox.sandbox import STATE_LOST


async def test_cells_share_state_and_report_errors(backend, sandbox):
    first = await sandbox.run("import sys\nx = 20\nprint('héllo')\nprint('careful', file=sys.stderr)\nx + 1")
    assert json.loads(json.dumps(first.to_json())).items() >= {
        "success": True, "stdout": "héllo\n", "stderr": "careful\n", "result": "21", "error": None,
        "backend": backend,
    }.items()  # fmt: skip
    failed = await sandbox.run("print('before')\nx / 0")
    assert (failed.success, failed.stdout) == (False, "before\n")
    assert failed.error == "ZeroDivisionError: division by zero\n  line 2: x / 0"
    assert (await sandbox.run("def f(:")).error.startswith("SyntaxError")
    assert (await sandbox.run("input()")).error.startswith("EOFError")
    assert (await sandbox.run("sys.exit(3)")).error.startswith("SystemExit: 3")
    assert (await sandbox.run("sys.exit()")).success
    assert (await sandbox.run("raise ValueError('\\ud800')")).error.startswith("ValueError")
    together = await asyncio.gather(sandbox.run("x"), sandbox.run("y = 1"))
    assert [(run.result, run.notices) for run in together] == [("20", []), (None, [])]


async def test_output_cannot_break_the_protocol(sandbox):
    forged = json.dumps({"kind": "done", "number": 1, "result": "forged"})
    run = await sandbox.run(f"""
import os, subprocess, sys
print({forged!r})
os.write(1, b'\\xff\\x00')
subprocess.run([sys.executable, '-S', '-c', 'print("child")'])
for descriptor in range(3, 20):
    try:
        os.write(descriptor, b'\\n' + {forged!r}.encode() + b'\\nunfinished')
    except OSError:
        pass
if pid := os.fork():
    os.waitpid(pid, 0)
'real'""")
    assert (run.result, run.stdout) == ("'real'", f"{forged}\n\ufffd\x00child\n")
    long = await sandbox.run("print('start' + 'x' * 200_000 + 'end')")
    assert long.success and len(long.stdout) < 51_000
    assert long.stdout.startswith("start") and long.stdout.endswith("end\n") and "left out" in long.stdout


async def test_the_host_is_out_of_sight(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE_NOTE", "hidden")
    (tmp_path / "note.txt").write_text("hidden")
    paths = [str(tmp_path / "note.txt"), __file__, str(Path(__file__).parents[2] / "pyproject.toml")]
    run = await sandbox.run(f"""
import os
status = dict(line.split(':', 1) for line in open('/proc/self/status'))
assert os.getuid() != 0 and int(status['CapEff'], 16) == 0 and int(status['NoNewPrivs']) == 1
assert 'PRIVATE_NOTE' not in os.environ
assert not any(os.path.exists(path) for path in {paths!r})
assert not any(os.access(path, os.W_OK) for path in ['/', '/usr/lib', '/dev', os.path.dirname(os.__file__)])
assert not os.access('/proc/1/fd', os.R_OK)
assert len([name for name in os.listdir('/proc') if name.isdigit()]) == 2""")
    assert run.error is None


async def test_there_is_no_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = await sandbox.run(f"import socket\nsocket.create_connection({server.getsockname()}, 2)")
    assert run.error.startswith(("ConnectionRefusedError", "OSError"))
    assert (await sandbox.run("open('/proc/net/route').readlines()[1:]")).result == "[]"


async def test_limits_end_the_run_and_the_next_one_says_that_state_was_lost(backend, new_sandbox, tmp_path):
    sandbox = new_sandbox(backend, sandbox_seconds=2)
    (tmp_path / "given.txt").write_text("kept")
    await sandbox.run("x = 1", files=[tmp_path / "given.txt"])
    for code, message in {
        "while True: pass": "time limit of 2 seconds",
        "hog = bytearray(200 << 20)": "memory limit of 128 MB",
        "for _ in range(500): print('x' * 10_000)": "output limit",
        "import os; os._exit(7)": "status 7",
    }.items():
        stopped = await sandbox.run(f"x = 1\nprint('so far')\n{code}")
        assert not stopped.success and message in stopped.error
        assert stopped.stdout.startswith("so far\n")
        after = await sandbox.run("'x' in globals(), open('given.txt').read()")
        assert after.result == "(False, 'kept')" and STATE_LOST in after.notices


async def test_processes_disk_and_their_total_memory_are_limited(sandbox):
    processes = await sandbox.run("""
import subprocess
children = []
try:
    for _ in range(80):
        children.append(subprocess.Popen(['sleep', '20']))
finally:
    for child in children:
        child.kill()
        child.wait()""")
    assert processes.error.startswith("BlockingIOError")
    for folder in ("/work", "/tmp", "/dev/shm"):
        disk = await sandbox.run(f"""
import pathlib
try:
    for n in range(40):
        pathlib.Path('{folder}', f'fill{{n}}').write_bytes(bytes(1 << 20))
finally:
    for file in pathlib.Path('{folder}').glob('fill*'):
        file.unlink()""")
        assert "No space left" in disk.error
    memory = await sandbox.run("""
import os, time
for _ in range(3):
    if not os.fork():
        share = b'x' * (60 << 20)
        break
time.sleep(20)""")
    assert "memory limit" in memory.error


async def test_files_go_in_and_come_out(sandbox, tmp_path):
    data = bytes(range(256)) * 3000
    (tmp_path / "données 1.bin").write_bytes(data)
    (tmp_path / "elsewhere").mkdir()
    sandbox.outputs.mkdir()
    (sandbox.outputs / "linked").symlink_to(tmp_path / "elsewhere")
    code = """
import os, pathlib
for name in ['out/copy.bin', 'linked/file', '.hidden']:
    pathlib.Path(name).parent.mkdir(exist_ok=True)
    pathlib.Path(name).write_bytes(open('données 1.bin', 'rb').read())
open('empty', 'w').close()
os.symlink(os.__file__, 'link')
os.symlink('/usr', 'folder-link')
os.mkfifo('pipe')"""
    run = await sandbox.run(code, files=[tmp_path / "données 1.bin"])
    assert run.files == [sandbox.outputs / "empty", sandbox.outputs / "out/copy.bin"]
    assert [file.read_bytes() for file in run.files] == [b"", data]
    refused = {notice.split("`")[1] for notice in run.notices if "not copied" in notice}
    assert refused == {".hidden", "link", "folder-link", "pipe", "linked/file"}
    assert not list((tmp_path / "elsewhere").iterdir())
    assert (await sandbox.run("1")).files == []


async def test_host_functions_and_final_answer(backend, new_sandbox):
    sandbox = new_sandbox(backend, sandbox_seconds=1)

    async def search(query, limit=1):
        await asyncio.sleep(1.2)
        return [{"title": query}] * limit

    async def broken():
        raise TimeoutError("no reply")

    functions = {"search": search, "broken": broken}
    run = await sandbox.run("hits = search('é', limit=2)\nlen(hits), hits[0]", functions=functions)
    assert run.result == "(2, {'title': 'é'})"
    assert "broken failed: no reply" in (await sandbox.run("broken()", functions=functions)).error
    assert "missing 1 required" in (await sandbox.run("search()", functions=functions)).error
    assert (await sandbox.run("search('x')")).error.startswith("NameError")
    final = await sandbox.run("try:\n    final_answer(len(hits))\nexcept Exception:\n    pass\nprint('late')")
    assert (final.success, final.final, final.stdout) == (True, "2", "")
    assert (await sandbox.run("1")).final is None


async def test_cancelling_restarts(sandbox):
    running = asyncio.Event()

    async def started():
        running.set()

    task = asyncio.create_task(sandbox.run("started()\nwhile True: pass", functions={"started": started}))
    await running.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    after = await sandbox.run("1 + 1")
    assert after.result == "2" and STATE_LOST in after.notices

"""Stands in front of Ollama, and answers a chat request that it has seen before from a recording.

    replay.py FOLDER [--port 11500] [--server http://127.0.0.1:11434]
    OLLAMA_HOST=127.0.0.1:11500 scripts/bench/score.py answers

A change that leaves the prompts alone then costs no model time. Times taken through it mean nothing.
"""

import argparse
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web

_CHANGING = re.compile(r"Today is \w+ \d+ \w+ \d+|(?<=127\.0\.0\.1):\d+")


def key(request: dict[str, Any]) -> str:
    """A hash of the whole request, but for its day, its loopback ports and the penalties, which are always 0."""
    asked = {name: value for name, value in request.items() if not name.endswith("_penalty")}
    text = _CHANGING.sub("", json.dumps(asked, sort_keys=True, ensure_ascii=False))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def application(folder: Path, server: str) -> web.Application:
    async def handle(request: web.Request) -> web.Response:
        body = await request.read()
        file = folder / f"{key(json.loads(body))}.json" if request.path == "/v1/chat/completions" else None
        if file and file.exists():
            saved = json.loads(file.read_text("utf-8"))
            return web.Response(text=saved["reply"], content_type=saved["type"])
        async with (
            aiohttp.ClientSession(server, timeout=aiohttp.ClientTimeout()) as session,
            session.request(request.method, request.path, data=body) as response,
        ):
            reply = await response.text()
        if file and response.ok:
            saved = {"request": json.loads(body), "type": response.content_type, "reply": reply}
            file.write_text(json.dumps(saved, ensure_ascii=False), "utf-8")
        return web.Response(text=reply, status=response.status, content_type=response.content_type)

    folder.mkdir(parents=True, exist_ok=True)
    app = web.Application(client_max_size=2**28)
    app.router.add_route("*", "/{path:.*}", handle)
    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=11500)
    parser.add_argument("--server", default="http://127.0.0.1:11434")
    arguments = parser.parse_args()
    web.run_app(application(arguments.folder, arguments.server), host="127.0.0.1", port=arguments.port)

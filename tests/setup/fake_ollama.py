"""The parts of Ollama that setup uses. Run as a program, it stands in for `ollama serve`."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LAYER = 3_000_000


def call(name, **arguments):
    return {"tool_calls": [{"index": 0, "function": {"name": name, "arguments": json.dumps(arguments)}}]}


TRIAL = [
    call("find_booking", reference="KX42"),
    call("baggage_fee", flight="NV587", excess_kg=7),
    {"content": "91 euros."},
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        if self.path == "/api/tags":
            self.send({"models": [{"name": name, **model} for name, model in self.server.models.items()]})
        elif self.path == "/api/version":
            self.send({"version": self.server.version})
        elif self.path == "/api/ps":
            loaded = {"size": 100, "size_vram": self.server.percent_on_gpu, "digest": "d"}
            self.send({"models": [{"model": name, **loaded} for name in self.server.derived]})
        else:
            self.send(
                {"data": [{"id": name} for name in self.server.models], "models": [], "pid": os.getpid()}
            )

    def do_POST(self):
        server = self.server
        server.paths.append(self.path)
        body = self.body()
        if self.path.startswith("/api/blobs/"):
            return self.send({})
        request = json.loads(body)
        name = request["model"]
        if self.path == "/api/create" and "from" in request:
            server.derived[name] = request
            return self.send({"status": "success"})
        name = server.derived.get(name, {}).get("from", name)
        if self.path == "/api/generate":
            reading, writing = server.speeds.get(name, (100, 20))
            times = {"prompt_eval_duration": 10**9, "eval_duration": 10**9}
            return self.send({"prompt_eval_count": reading, "eval_count": writing, **times})
        if self.path == "/api/embed":
            return self.send({"embeddings": [[0.6, 0.8]]})
        if self.path == "/v1/chat/completions":
            return self.chat(request)
        if self.path == "/api/show":
            return self.send(
                {"model_info": {}, "modelfile": f"FROM {__file__}", **server.models[tagged(name)]}
            )
        if self.path == "/api/create":
            gguf = all(file.endswith(".gguf") for file in request["files"]) and "quantize" not in request
            if not gguf:
                return self.send({"error": "unsupported quantize type"})
            server.created[name] = request
            server.add(name)
            return self.send({"status": "success"})
        return self.send(*server.pull(name))

    def chat(self, request):
        part = {"content": self.server.reply}
        if request.get("tools") and request["model"] in self.server.tool_callers:
            part = TRIAL[len(request["messages"]) // 2 - 1]
        body = json.dumps({"choices": [{"delta": part, "message": part, "finish_reason": "stop"}]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\n" if request.get("stream") else body).encode())

    def body(self):
        if length := self.headers["Content-Length"]:
            return self.rfile.read(int(length))
        while size := int(self.rfile.readline(), 16):
            self.rfile.read(size + 2)
        return self.rfile.readline()

    def send(self, *lines):
        self.server.logins.add(self.headers["Authorization"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write("".join(json.dumps(line) + "\n" for line in lines).encode())

    def log_message(self, *_):
        pass


def write_program(folder, script=f'exec "{sys.executable}" "{__file__}"'):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ollama").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "ollama").chmod(0o755)


def tagged(name):
    return name if ":" in name else f"{name}:latest"


class FakeOllama(ThreadingHTTPServer):
    """A pull fails with `pull_error`, or stops short once it has moved `bytes_per_pull`."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.models, self.created, self.derived, self.partial = {}, {}, {}, {}
        self.paths, self.pulls, self.logins = [], [], set()
        self.speeds, self.reply = {}, '{"answer": "yes"}'
        self.pull_error, self.bytes_per_pull = None, LAYER
        self.version, self.percent_on_gpu = "0.32.15", 0
        self.tool_callers = set()  # The models that pass the trial.

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def add(self, name, size=5_000_000_000, **details):
        embeds = "embed" in name or "minilm" in name
        capabilities = ["embedding" if embeds else "completion"]
        self.models[tagged(name)] = {"size": size, "capabilities": capabilities, **details}

    def pull(self, name):
        self.pulls.append(name)
        if self.pull_error:
            return [{"status": "pulling manifest"}, {"error": self.pull_error}]
        before = self.partial.get(name, 0)
        after = self.partial[name] = min(LAYER, before + self.bytes_per_pull)
        lines = [
            {"status": "pulling", "digest": "d", "total": LAYER, "completed": n} for n in (before, after)
        ]
        if after < LAYER:
            return lines
        self.add(name)
        return [*lines, {"status": "success"}]


if __name__ == "__main__":
    ollama = FakeOllama(int(os.environ["OLLAMA_HOST"].rpartition(":")[2]))
    ollama.add("llama3.1")
    ollama.add("jina/jina-embeddings-v2-base-en")
    ollama.serve_forever()

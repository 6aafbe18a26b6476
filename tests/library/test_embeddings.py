import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from assistant.config import load_settings
from assistant.core.errors import AssistantError
from assistant.library.embeddings import Embedder
from tests.web.site import Site


class Ollama(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.inputs.append(request["input"])
        if request["model"] == "absent":
            status, body = 404, {"error": "model not found"}
        elif max(map(len, request["input"])) > 300:
            status, body = 400, {"error": "the input length exceeds the context length"}
        else:
            status, body = 200, {"embeddings": [[len(text), 1] for text in request["input"]]}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def ollama(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Ollama) as server:
        server.inputs = []
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_texts_go_in_batches_with_their_models_prefixes(ollama):
    embedder = Embedder(load_settings(embed_model="nomic-embed-text"))
    embedder.query("why")
    assert len(embedder.documents(["because"] * 20)) == 20
    assert [(batch[0], len(batch)) for batch in ollama.inputs] == [
        ("search_query: why", 1),
        ("search_document: because", 16),
        ("search_document: because", 4),
    ]


def test_a_text_that_is_too_long_is_shortened_alone(ollama):
    assert Embedder(load_settings()).documents(["x" * 290, "y" * 800]) == [[290, 1], [200, 1]]


def test_neither_a_proxy_nor_a_tracer_hears_of_it(ollama, monkeypatch):
    with Site() as recorder:
        monkeypatch.setenv("HTTP_PROXY", recorder.url)
        monkeypatch.setenv("LANGSMITH_ENDPOINT", recorder.url)
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        assert Embedder(load_settings()).query("why") == [3, 1]
        assert recorder.requests == []


def test_failures_name_the_fix(ollama):
    with pytest.raises(AssistantError, match="assistant setup"):
        Embedder(load_settings(embed_model="absent")).query("why")
    ollama.shutdown()
    ollama.server_close()
    with pytest.raises(AssistantError, match="may not be running"):
        Embedder(load_settings()).query("why")

"""A scripted model server on loopback that speaks Ollama's API and its OpenAI-compatible one.

with FakeModel() as model:
    model.route("web", shape="fact")
    model.say("It opened in 1932.")
    settings = load_settings(**model.settings)
"""

import json
import threading
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from assistant.core.approval import Approval
from assistant.models import trial
from assistant.text.words import words
from assistant.turn.shapes import SHAPES


@dataclass
class Say:
    """One reply. `text` may be a list of chunks. `endless` repeats the last chunk until the client leaves."""

    text: str | list[str] = ""
    finish: str | None = "stop"
    calls: list[tuple[str, object]] = field(default_factory=list)
    reasoning: str = ""
    status: int = 200
    endless: bool = False


PASSING_TRIAL = [
    Say(calls=[("find_booking", {"reference": "KX42"})]),
    Say(calls=[("baggage_fee", {"flight": "NV587", "excess_kg": 7})]),
    Say("It will cost 91 euros."),
]


async def grant(request):
    return Approval(granted=True)


class FakeModel:
    def __init__(self, window=4096, tools=True):
        self.window, self.tools = window, tools
        self.parameters = 1_700_000_000
        # Whether it passes the trial, whose calls are kept apart from `requests`. None: if it is large.
        self.capable = None
        self.sees = False
        self.trial_requests: list[dict] = []
        self.models = ["fake:latest", "fake-embed:latest"]
        self.requests: list[dict] = []
        self.created: dict[str, int] = {}
        self.hung_up = threading.Event()
        # Called with the request when nothing is queued. It returns text, a dict or a Say.
        self.respond = lambda request: "Hello."
        # The router's step where none is queued, if it is on offer. None: no step, as in small talk.
        self.default_step = "web"
        self.opinion = {"statements": [], "answered": True}
        self.reach = "all"
        self.about_memory = {
            "Statement": {"said": "", "kind": "request"},
            "Change": {"a": "", "b": "", "answers": "several"},
        }
        # Called with the query that is being screened.
        self.redact = lambda query: {"private": [], "search": ""}
        self._routes, self._replies = deque(), deque()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def settings(self):
        return {"ollama_host": self.url, "model": "fake", "embed_model": "fake-embed"}

    @property
    def environment(self):
        return {"OLLAMA_HOST": self.url, "ASSISTANT_MODEL": "fake", "ASSISTANT_EMBED_MODEL": "fake-embed"}

    @property
    def last_prompt(self):
        last = next(
            request
            for request in reversed(self.requests)
            if schema_of(request) not in ("Redacted", "SecondOpinion", *self.about_memory)
        )
        return "\n".join(message["content"] for message in last["messages"])

    def route(self, *steps, shape="fact"):
        """Queue the router's reply. A step is {name: text}, or a name, whose text is the message. A Say goes as it is."""
        self._routes.append(steps[0] if steps and isinstance(steps[0], Say) else (steps, shape))

    def say(self, *replies):
        """Queue replies to the other calls: text, a dict (sent as JSON) or a Say."""
        self._replies.extend(replies)

    def trial_reply(self, request):
        self.trial_requests.append(request)
        capable = self.parameters >= 7e9 if self.capable is None else self.capable
        results = sum(message["role"] == "tool" for message in request["messages"])
        return PASSING_TRIAL[results] if capable else Say("I cannot tell.")

    def next_reply(self, request):
        self.requests.append(request)
        if schema_of(request) == "Route":
            reply = self._route_for(request)
        elif schema_of(request) == "Redacted":
            reply = self.redact(request["messages"][-1]["content"].rpartition("Search: ")[2])
        elif request.get("max_tokens") == 1:  # A warm-up.
            reply = "{"
        elif schema_of(request) == "SecondOpinion":
            reply = self.opinion
        elif schema_of(request) == "Reach":
            reply = {"needs": self.reach}
        elif schema_of(request) in self.about_memory:
            reply = self.about_memory[schema_of(request)]
        elif request.get("tools") and not self.tools:
            reply = Say("fake does not support tools", status=400)
        else:
            reply = self._replies.popleft() if self._replies else self.respond(request)
        return (
            reply if isinstance(reply, Say) else Say(reply if isinstance(reply, str) else json.dumps(reply))
        )

    def _route_for(self, request):
        message, offered = request["messages"][-1]["content"].rpartition("Message: ")[2], steps_of(request)
        if message in ("hi", "hello") or not (self._routes or self.default_step):
            return routing(shape="chat")
        is_usual = self.default_step in offered and not request["messages"][-1]["content"].startswith(
            "Attached"
        )
        queued = (
            self._routes.popleft()
            if self._routes
            else ([self.default_step if is_usual else offered[0]], "fact")
        )
        if isinstance(queued, Say):
            return queued
        return routing(*({s: message} if isinstance(s, str) else s for s in queued[0]), shape=queued[1])


def routing(*steps, shape="fact"):
    return {"steps": list(steps), "reply": SHAPES[shape].word}


def steps_of(request):
    """Those that the router's schema allows, in its order."""
    schema = request["response_format"]["json_schema"]["schema"]
    items = schema["properties"]["steps"]["items"]
    options = items.get("anyOf", [items])
    return [option["$ref"].rpartition("/")[2] if "$ref" in option else option["title"] for option in options]


def schema_of(request):
    return request.get("response_format", {}).get("json_schema", {}).get("name")


def embedding(text):
    vector = [0.01] * 32
    for word in words(text):
        vector[zlib.crc32(word.encode()) % 32] += 1
    length = sum(x * x for x in vector) ** 0.5
    return [x / length for x in vector]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        model = self.server.model
        windows = dict.fromkeys(model.models, model.window) | model.created
        listed = [
            {"name": name, "model": name, "size": 1, "context_length": window, "details": {"family": "llama"}}
            for name, window in windows.items()
        ]
        self.reply({"version": "0.24.0", "models": listed, "data": [{"id": "fake"}]})

    def do_POST(self):
        model = self.server.model
        length = int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) < length:
            return  # The client cancelled while sending.
        request = json.loads(body)
        name = request.get("model", "")
        if self.path == "/api/create":
            model.created[name] = request["parameters"].get("num_ctx", model.window)
            self.reply({"status": "success"})
        elif not {name, f"{name}:latest"} & {*model.models, *model.created}:
            self.reply({"error": f"model '{name}' not found"}, 404)
        elif self.path == "/api/show":
            able = ["embedding"] if "embed" in name else ["completion", *(["tools"] if model.tools else [])]
            able += ["vision"] if model.sees else []
            self.reply({"capabilities": able, "model_info": {"general.parameter_count": model.parameters}})
        elif self.path == "/api/embed":
            texts = request["input"] if isinstance(request["input"], list) else [request["input"]]
            self.reply({"embeddings": [embedding(text) for text in texts]})
        elif self.path == "/v1/chat/completions":
            on_trial = request.get("tools") == trial.TOOLS
            self.chat(request, model.trial_reply(request) if on_trial else model.next_reply(request))
        else:
            self.reply({"done": True, "response": ""})

    def chat(self, request, say):
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        envelope = {"id": "1", "created": 0, "model": request["model"]}
        chunks = [say.text] if isinstance(say.text, str) else say.text
        if say.status != 200:
            self.reply({"error": {"message": say.text}}, say.status)
            return
        if not request.get("stream"):
            message = {"role": "assistant", "content": "".join(chunks)}
            choice = {"index": 0, "message": message, "finish_reason": say.finish}
            self.reply(envelope | {"object": "chat.completion", "choices": [choice], "usage": usage})
            return

        def send(delta=None, finish=None, **more):
            choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
            self.wfile.write(f"data: {json.dumps(envelope | {'choices': choices} | more)}\n\n".encode())

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            send({"role": "assistant", "content": "", "reasoning": say.reasoning})
            for chunk in chunks:
                send({"content": chunk})
            while say.endless and not self.server.model._closed.wait(0.02):
                send({"content": chunks[-1]})
            for index, (name, arguments) in enumerate(say.calls):
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                send(
                    {
                        "tool_calls": [
                            {"index": index, "id": f"c{index}", "function": {"name": name, "arguments": text}}
                        ]
                    }
                )
            if say.finish:
                send({}, "tool_calls" if say.calls else say.finish)
                send(usage=usage)
                self.wfile.write(b"data: [DONE]\n\n")
        except OSError:
            self.server.model.hung_up.set()

    def reply(self, body, status=200):
        data = json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass

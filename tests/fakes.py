"""A scripted model server on loopback that speaks Ollama's API and its OpenAI-compatible one.

with FakeModel() as model:
    model.route("search", shape="fact")
    model.say("It opened in 1932.")
    settings = load_settings(**model.settings)
"""

import json
import re
import threading
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from assistant.core.approval import Approval
from assistant.models import trial
from assistant.prompts.answers import WANTS
from assistant.text.words import words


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
        self.trial_requests: list[dict] = []
        self.models = ["fake:latest", "fake-embed:latest"]
        self.requests: list[dict] = []
        self.created: dict[str, int] = {}
        self.hung_up = threading.Event()
        # Called with the request when nothing is queued. It returns text, a dict or a Say.
        self.respond = lambda request: "Hello."
        self.default_action = "search"
        self.about_memory = {
            "Statement": {"said": "", "kind": "request"},
            "Change": {"a": "", "b": "", "answers": "several"},
        }
        # Called with the message whose private details are asked for.
        self.part = lambda message: {"private": [], "search": message}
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
            if schema_of(request) not in ("Parted", *self.about_memory)
        )
        return "\n".join(message["content"] for message in last["messages"])

    def route(self, action, question="", **details):
        """Queue the router's reply. A Say is sent as it is."""
        self._routes.append(
            action if isinstance(action, Say) else reading(action, question=question, **details)
        )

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
        if schema_of(request) == "Reading":
            message = re.search("Sort(?: the next)?: (.*)|$", request["messages"][-1]["content"])[1]
            if message in ("hi", "hello"):
                reply = reading("chat")
            elif self._routes:
                reply = self._routes.popleft()
            else:
                possible = actions_of(request)
                wanted = self.default_action
                reply = reading(
                    wanted if wanted in (*possible, *["chat"] * ("thanks" in possible)) else possible[0]
                )
            if (
                isinstance(reply, dict)
                and reply["do"]["action"] == "chat"
                and "thanks" in actions_of(request)
            ):
                reply = reading("thanks")
        elif schema_of(request) == "Parted":
            reply = self.part(request["messages"][-1]["content"].removeprefix("Message: "))
        elif schema_of(request) in self.about_memory:
            reply = self.about_memory[schema_of(request)]
        elif request.get("tools") and not self.tools:
            reply = Say("fake does not support tools", status=400)
        else:
            reply = self._replies.popleft() if self._replies else self.respond(request)
        return (
            reply if isinstance(reply, Say) else Say(reply if isinstance(reply, str) else json.dumps(reply))
        )


def reading(action, shape="fact", **details):
    usual = {
        "files_dated": "any time",
        "when": "any time",
        "question": "",
        "want": {name: word for word, name in WANTS.items()}[shape],
        "language": "en",
        "queries": [""],
        "english": "",
        "about": "",
        "documents": "one",
        "tool": "calculator",
        "fact": "",
        "kind": "poem",
        "result": "chart",
    }
    return {"do": {"action": action, **usual, **details}}


def actions_of(request):
    """Those that the router's schema allows, in its order."""
    schema = request["response_format"]["json_schema"]["schema"]
    choice = schema["properties"]["do"]
    options = [
        schema["$defs"][o["$ref"].rpartition("/")[2]] if "$ref" in o else o
        for o in choice.get("anyOf", [choice])
    ]
    actions = [option["properties"]["action"] for option in options]
    return list(dict.fromkeys(name for action in actions for name in action.get("enum") or [action["const"]]))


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

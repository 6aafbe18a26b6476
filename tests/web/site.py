"""A web on loopback for tests: pages, and a SearXNG-compatible engine that finds them.

with Site() as site:
    url = site.article("/bridge", "Harbour Bridge", "It opened in 1932.")
    settings = load_settings(**site.settings)
"""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from assistant.text.words import STOP_WORDS, words

PAGE = """<!doctype html><html><head><meta charset="utf-8"><title>{title} | The Daily Test</title>
<meta property="article:published_time" content="{published}"></head><body>
<nav><a href="/">Front page</a></nav><main><article><h1>{title}</h1>{body}</article></main>
<footer><p>All rights reserved.</p></footer></body></html>"""


@dataclass(frozen=True)
class Request:
    """`target` is as sent: a whole URL when the site is used as a proxy."""

    target: str
    path: str
    query: dict[str, str]
    headers: Message


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, parts = self.server.site, urlsplit(self.path)
        self.seen = Request(self.path, parts.path, dict(parse_qsl(parts.query)), self.headers)
        site.requests.append(self.seen)
        with suppress(OSError):
            site.routes.get(parts.path, lambda handler: handler.reply(b"Not found", 404))(self)

    def do_POST(self):
        self.posted = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.do_GET()

    def do_CONNECT(self):
        self.server.site.requests.append(Request(self.path, "", {}, self.headers))
        self.reply(b"", 502)

    def reply(self, body, status=200, content_type="text/html; charset=utf-8", headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(body),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Site:
    def __init__(self):
        self.requests: list[Request] = []
        self.routes: dict[str, Callable[[Handler], None]] = {"/search": self._search}
        self._index: dict[str, tuple[dict, set[str]]] = {}
        self._closed = threading.Event()
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.site = self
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
        """Keywords for load_settings that make this site the whole web."""
        return {"search": "searxng", "searxng_url": self.url, "allow_hosts": "127.0.0.1"}

    @property
    def environment(self):
        return {f"ASSISTANT_{name.upper()}": value for name, value in self.settings.items()}

    @property
    def queries(self):
        return [request.query.get("q", "") for request in self.requests if request.path == "/search"]

    def article(self, path, title, text, *, published=None, headers=None):
        """A page that the engine finds. Each line is a paragraph, or a heading if it starts with "## "."""
        body = "".join(
            f"<h2>{escape(line[3:])}</h2>" if line.startswith("## ") else f"<p>{escape(line)}</p>"
            for line in text.splitlines()
        )
        self.index(path, title, text, published=published)
        page = PAGE.format(title=escape(title), body=body, published=published or "")
        return self.serve(path, page, headers=headers)

    def index(self, path, title, text="", *, published=None):
        """Make the engine return `path` for queries that share a word with the title or text."""
        result = {"url": self.url + path, "title": title, "content": text[:120], "publishedDate": published}
        self._index[path] = (result, set(words(f"{title} {text}")) - STOP_WORDS)

    def serve(self, path, body, *, status=200, content_type="text/html; charset=utf-8", headers=None):
        """A fixed reply. With an ETag among its headers, it answers 304 to a matching request."""

        def respond(handler):
            etag = (headers or {}).get("ETag")
            if etag and handler.headers["If-None-Match"] == etag:
                handler.reply(b"", 304)
            else:
                handler.reply(body, status, content_type, headers)

        return self.route(path, respond)

    def redirect(self, path, target):
        return self.serve(path, "", status=302, headers={"Location": target})

    def endless(self, path):
        """A page that trickles on until the site closes."""

        def respond(handler):
            handler.send_response(200)
            handler.end_headers()
            while not self._closed.wait(0.02):
                handler.wfile.write(b"<p>more</p>")

        return self.route(path, respond)

    def route(self, path, respond):
        self.routes[path] = respond
        return self.url + path

    def _search(self, handler):
        wanted = set(words(handler.seen.query.get("q", "")))
        ranked = sorted(self._index.values(), key=lambda entry: -len(wanted & entry[1]))
        results = [result for result, vocabulary in ranked if wanted & vocabulary][:10]
        handler.reply(json.dumps({"results": results, "unresponsive_engines": []}), 200, "application/json")

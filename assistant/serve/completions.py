"""The route for chat completions: a turn's events as one reply or as a stream, for as long as the client stays."""

import asyncio
from contextlib import aclosing
from dataclasses import replace

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from assistant.core import events
from assistant.core.answers import Answer
from assistant.core.trail import Step, describe
from assistant.serve.content import Content
from assistant.serve.open_webui import named
from assistant.serve.replies import Completion, Refusal, server_event
from assistant.serve.requests import Asked, read_request
from assistant.serve.turn_queue import TurnQueue
from assistant.text.inert import inert
from assistant.text.plain import one_line

BODY_BYTES = 8_000_000
# Proxies and clients give up on a silent stream, and a request may wait minutes for its turn.
_PING_SECONDS = 10
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]


class Completions:
    def __init__(self, queue: TurnQueue) -> None:
        self._queue = queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            asked = read_request(await _body(Request(scope, receive)))
        except ClientDisconnect:
            return
        with self._queue.place():
            reply = self._streamed(asked, send) if asked.stream else self._whole(asked, scope, receive, send)
            working = asyncio.create_task(reply)
            # With the body read, the only message left is the client's leaving.
            leaving = asyncio.ensure_future(receive())
            try:
                await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            finally:
                working.cancel()
                leaving.cancel()
                await asyncio.wait([working, leaving])
            if not working.cancelled():
                working.result()

    async def _whole(self, asked: Asked, scope: Scope, receive: Receive, send: Send) -> None:
        content, trail = Content(), ""
        async with aclosing(self._queue.turn(asked, content)) as turn:
            async for event in turn:
                trail += _trail(asked, event)
                if isinstance(event, events.Finished):
                    if event.error:
                        raise Refusal.of(event.error)
                    content.finish(answer := _shown(asked, event))
        message = {"content": content.text, "reasoning_content": trail, "annotations": content.annotations}
        await JSONResponse(Completion(asked.model).whole(message, answer))(scope, receive, send)

    async def _streamed(self, asked: Asked, send: Send) -> None:
        async def write(data: bytes, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": data, "more_body": more})

        async def ping() -> None:
            while True:
                await asyncio.sleep(_PING_SECONDS)
                await write(b": working\n\n")

        completion, content = Completion(asked.model), Content()
        await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        await write(completion.chunk(role="assistant", content=""))
        pinging = asyncio.create_task(ping())
        try:
            async with aclosing(self._queue.turn(asked, content)) as turn:
                async for event in turn:
                    if isinstance(event, events.Finished):
                        ending = _ending(asked, event, completion, content)
                    elif isinstance(event, events.Checked):
                        await write(completion.chunk(content=content.extend(event.answer.answer)))
                    elif line := _trail(asked, event):
                        await write(completion.chunk(reasoning_content=line))
        finally:
            pinging.cancel()
        await write(ending, more=False)


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > BODY_BYTES:
            raise Refusal(413, "usage", f"A request holds at most {BODY_BYTES:,} bytes. Send fewer messages.")
    return bytes(body)


def _ending(asked: Asked, finished: events.Finished, completion: Completion, content: Content) -> bytes:
    if finished.error:
        return server_event(Refusal.of(finished.error).body)
    rest = content.finish(_shown(asked, finished))
    last = completion.chunk(content=rest, annotations=content.annotations)
    return last + completion.last_chunks(finished.answer, asked.wants_usage)


def _shown(asked: Asked, finished: events.Finished) -> Answer:
    """A program parses the reply to its own task, so nothing is added to that."""
    answer = finished.answer
    if asked.is_task:
        return replace(answer, notices=[])
    return replace(answer, sources=[named(source, asked.files) for source in answer.sources])


def _trail(asked: Asked, event: events.Event) -> str:
    if asked.is_task or not isinstance(event, Step):
        return ""
    return inert(f"- {one_line(describe(event), 300)}") + "\n"

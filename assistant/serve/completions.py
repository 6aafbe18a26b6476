"""The route for chat completions: a turn's events as one reply or as a stream, for as long as the client stays."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import replace

from aiohttp import web

from assistant.app.turn_state import is_detail, step_line
from assistant.core import events
from assistant.core.answers import Answer
from assistant.core.trail import Step
from assistant.serve.content import Content
from assistant.serve.open_webui import named
from assistant.serve.replies import Completion, Refusal, server_event
from assistant.serve.requests import Asked, read_request
from assistant.serve.turn_queue import TurnQueue
from assistant.text.inert import inert

BODY_BYTES = 8_000_000
# Proxies and clients give up on a silent stream, and a request may wait minutes for its turn.
_PING_SECONDS = 10
_STREAM_HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
}
QUEUE = web.AppKey("queue", TurnQueue)


async def complete(request: web.Request) -> web.StreamResponse:
    asked, queue = read_request(await _body(request)), request.app[QUEUE]
    with queue.place():
        if not asked.stream:
            return await _whole(queue, asked)
        response = web.StreamResponse(headers=_STREAM_HEADERS)
        await response.prepare(request)
        with suppress(ConnectionError):
            await _stream(queue, asked, response)
        return response


async def _whole(queue: TurnQueue, asked: Asked) -> web.Response:
    content, trail = Content(), ""
    async with aclosing(queue.turn(asked, content)) as turn:
        async for event in turn:
            trail += _trail(asked, event)
            if isinstance(event, events.Finished):
                if event.error:
                    raise Refusal.of(event.error)
                content.finish(answer := _shown(asked, event))
    message = {"content": content.text, "reasoning_content": trail, "annotations": content.annotations}
    return web.json_response(Completion(asked.model).whole(message, answer))


async def _stream(queue: TurnQueue, asked: Asked, response: web.StreamResponse) -> None:
    async def ping() -> None:
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(_PING_SECONDS)
                await response.write(b": working\n\n")

    completion, content = Completion(asked.model), Content()
    await response.write(completion.chunk(role="assistant", content=""))
    pinging = asyncio.create_task(ping())
    try:
        async with aclosing(queue.turn(asked, content)) as turn:
            async for event in turn:
                if isinstance(event, events.Finished):
                    ending = _ending(asked, event, completion, content)
                elif isinstance(event, events.Checked):
                    await response.write(completion.chunk(content=content.extend(event.answer.answer)))
                elif line := _trail(asked, event):
                    await response.write(completion.chunk(reasoning_content=line))
    finally:
        pinging.cancel()
    await response.write(ending)


async def _body(request: web.Request) -> bytes:
    body = bytearray()
    async for piece in request.content.iter_any():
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
    if not (isinstance(event, events.ToolCalled) or is_detail(event)):
        return ""
    return inert(f"- {step_line(event)}") + "\n"

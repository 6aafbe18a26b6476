"""A turn that calls one of the user's tools: choose it, call it, and answer from what it gave."""

import asyncio
import functools
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, create_model

from assistant.agents.run import Run
from assistant.core.answers import Answer, Draft, Source
from assistant.core.documents import Document, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import Progress
from assistant.core.trajectory import Step
from assistant.library.chunking import chunk
from assistant.library.embeddings import Embedder
from assistant.models.prompt import Part, as_json, examples
from assistant.prompts import agents as prompts
from assistant.prompts.answers import SHAPES
from assistant.retrieve.packing import pack
from assistant.store.database import now
from assistant.text.plain import fenced, one_line
from assistant.tools.mcp.nearest import Nearest
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Declined, signature, usage

_CALL_TOKENS = 600
_SHOWN_CHARACTERS = 4000


class Operation(BaseModel):
    function: str


async def call_once(run: Run) -> tuple[Answer, Draft | None]:
    """What the tool gave, quoted; and for a tool that reads, the model's answer from that."""
    try:
        step = await _call(run)
    except Declined as refusal:
        return Answer(str(refusal), status="declined"), None
    tool = run.toolbox.tools[step.tool]
    if not step.ok:
        raise AssistantError("tool", f"{tool.name} failed: {step.observation.removeprefix('Error: ')}")
    text = tool.format_output(step.output).strip()
    result = Passage(tool.url, _title(step), text, retrieved=now(), origin="document")
    # A model could add nothing to a receipt or a listing, and might drop a line of it.
    if not text or tool.effect != "read" or tool.ends_run or run.intent.shape == "list":
        return _quoted(tool, result), None
    shown = run.gatherer.evidence.render(await _passages(run, result))
    return _quoted(tool, result), await run.writer.from_sources(run.intent, shown, SHAPES[run.intent.shape])


async def _call(run: Run) -> Step:
    """An error often names the right argument, so a tool that only reads gets a second try."""
    run.emit(Progress("Choosing a tool"))
    toolbox, tools = run.toolbox, await _likeliest(run)
    request = prompts.CALL.format(tools="\n".join(map(_explained, tools)), request=run.intent.question)
    parts = [Part("tools", "user", request)]
    run.record.add(first := await toolbox.call(*(call := await _choose(run, tools, parts))))
    if first.ok or toolbox.tools[first.tool].effect != "read":
        return first
    parts += [
        Part("call", "assistant", as_json({"name": call[0], "arguments": call[1]})),
        Part("error", "user", prompts.CORRECT_THE_CALL.format(error=first.observation)),
    ]
    if signature(*(again := await _choose(run, tools, parts))) == signature(*call):
        return first
    run.record.add(second := await toolbox.call(*again))
    return second


async def _likeliest(run: Run) -> list[Tool]:
    """A small model picks badly from a list of similar tools, but says well what it needs."""
    tools, question = list(run.toolbox.tools.values()), run.intent.question
    if len(tools) == 1:
        return tools
    request = Part("message", "user", prompts.NAME_A_FUNCTION + one_line(question, 400))
    parts = [*run.opening, *examples(prompts.NAMED_FUNCTIONS), request]
    if (reply := await run.model.structured("tool", parts, Operation, max_tokens=40)) is None:
        return tools
    return await asyncio.to_thread(Nearest(Embedder(run.settings)).doing, reply.function, question, tools)


def _explained(tool: Tool) -> str:
    required = {name: field for name, field in tool.arguments.model_fields.items() if field.is_required()}
    notes = [
        f"  {f.alias or name}: {one_line(f.description, 100)}"
        for name, f in required.items()
        if f.description
    ]
    return "\n".join([f"- {usage(tool)}: {tool.summary}", *notes])


async def _choose(run: Run, tools: Sequence[Tool], parts: Sequence[Part]) -> tuple[str, dict[str, Any]]:
    reply = await run.model.structured("tool", [*run.opening, *parts], _shape(tools), max_tokens=_CALL_TOKENS)
    if reply is None:
        raise AssistantError(
            "model", "The model could not write the tool's call. Say more exactly what to do."
        )
    call = reply.model_dump(mode="json", exclude_unset=True)["call"]
    return call["name"], call["arguments"]


def _shape(tools: Sequence[Tool]) -> type[BaseModel]:
    literal: Any = Literal
    calls = [create_model(t.name, name=(literal[t.name], ...), arguments=(t.arguments, ...)) for t in tools]
    return create_model("ToolCall", call=(functools.reduce(operator.or_, calls), ...))


def _title(step: Step) -> str:
    return one_line(f"{step.tool}({', '.join(map(str, step.arguments.values()))})", 140)


async def _passages(run: Run, result: Passage) -> list[Source]:
    gatherer, room = run.gatherer, run.writer.policy.characters(SHAPES[run.intent.shape].characters)
    if len(result.text) <= room:
        return gatherer.admit([Source.of(0, result)])
    pieces = await asyncio.to_thread(chunk, Document(result.url, result.title, result.text))
    pieces = [replace(piece, origin=result.origin, retrieved=result.retrieved) for piece in pieces]
    return gatherer.keep(pack(await gatherer.research.choose(run.intent, pieces, run.emit), room))


def _quoted(tool: Tool, result: Passage) -> Answer:
    shown, rest = result.text[:_SHOWN_CHARACTERS], len(result.text) - _SHOWN_CHARACTERS
    if not shown:
        return Answer(f"`{tool.name}` ran, and gave no text.")
    more = f"\n\n{rest:,} more characters are left out. Ask about a part of it." * (rest > 0)
    source = Source.of(1, replace(result, text=shown))
    return Answer(f"`{tool.name}` gave [1]:\n\n{fenced(shown)}{more}", sources=[source])

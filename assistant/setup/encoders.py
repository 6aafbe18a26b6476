"""Offering the two small models that run beside the chat model: the reranker and the entailment model."""

from collections.abc import Callable
from dataclasses import dataclass

from assistant.core.events import Emit, Notice
from assistant.models import entailment_model, multilingual_reranker_model, reranker_model
from assistant.setup.choices import DECLINED, Confirm, recall, remember
from assistant.setup.downloads import in_thread
from assistant.text.plain import one_line


@dataclass(frozen=True)
class Encoder:
    """`gain` and `loss` tell the user what it is for, and what happens without it."""

    name: str
    size_mb: int
    installed: Callable[[], bool]
    install: Callable[[Emit], None]
    gain: str
    loss: str


def reranker() -> Encoder:
    return Encoder(
        "reranker",
        reranker_model.SIZE_MB,
        reranker_model.installed,
        reranker_model.install,
        "It picks better passages.",
        "passages are chosen less well",
    )


def multilingual_reranker() -> Encoder:
    return Encoder(
        "multilingual reranker",
        multilingual_reranker_model.SIZE_MB,
        multilingual_reranker_model.installed,
        multilingual_reranker_model.install,
        "It picks passages in other languages than English, and across languages.",
        "a question finds only what is written in its own language",
    )


def entailment() -> Encoder:
    return Encoder(
        "entailment model",
        entailment_model.SIZE_MB,
        entailment_model.installed,
        entailment_model.install,
        "It checks what an answer means against its sources.",
        "only a sentence that a source has word for word is confirmed",
    )


async def offer_encoders(confirm: Confirm, emit: Emit, thorough: bool) -> None:
    """A first run leaves out what only other languages need. `assistant setup` is `thorough`."""
    for encoder in (reranker(), entailment(), *[multilingual_reranker()] * thorough):
        await offer(encoder, confirm, emit, thorough)


async def offer(encoder: Encoder, confirm: Confirm, emit: Emit, thorough: bool = False) -> None:
    """`thorough` offers again what was refused before."""
    name = encoder.name
    if encoder.installed() or (not thorough and recall(name) == DECLINED):
        return
    if not await confirm(f"Download the {name} ({encoder.size_mb} MB) from Hugging Face? {encoder.gain}"):
        remember(name, DECLINED)
        return
    try:
        await in_thread(encoder.install, emit)
    except Exception as error:  # optional, so no failure of it may cost the user a turn
        # Or every start would wait for the same unreachable hub.
        remember(name, DECLINED)
        reason = one_line(str(error), 160).rstrip(".")
        emit(Notice(f"Going on without the {name} ({reason}). `assistant setup` tries again."))

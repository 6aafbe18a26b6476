"""Fetches the multilingual models when a text first needs them."""

import asyncio
from collections.abc import Sequence

from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress, ignore
from assistant.models.encoders import MULTILINGUAL_ENTAILMENT, MULTILINGUAL_RERANKER
from assistant.text.language import is_english
from assistant.verify.verifier import Verifier


async def fetch_missing(texts: Sequence[str], verifier: Verifier, approve: Approver, emit: Emit) -> None:
    """`texts` are the claims or their question, and the sources. A verifier asks once."""
    missing = [model for model in (MULTILINGUAL_ENTAILMENT, MULTILINGUAL_RERANKER) if not model.installed()]
    if verifier.offered or not missing or await asyncio.to_thread(all, map(is_english, texts)):
        return
    verifier.offered = True
    offer = "\n".join(
        f"The {model.name} ({model.size_mb} MB), from Hugging Face. {model.gain}" for model in missing
    )
    for model in missing if (await approve(ApprovalRequest("download", offer))).granted else ():
        emit(Progress(f"Downloading the {model.name} ({model.size_mb} MB)"))
        try:
            await asyncio.to_thread(model.install, ignore)
        except AssistantError:
            emit(Notice(f"Going on without the {model.name}, which could not be downloaded and saved."))

"""Fetches the multilingual entailment model when a text first needs it."""

import asyncio
from collections.abc import Sequence

from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress, ignore
from assistant.models.encoders import MULTILINGUAL_ENTAILMENT as MODEL
from assistant.verify.verifier import Verifier

_OFFER = f"The {MODEL.name} ({MODEL.size_mb} MB), from Hugging Face. {MODEL.gain}"


async def fetch_missing(texts: Sequence[str], verifier: Verifier, approve: Approver, emit: Emit) -> None:
    """`texts` are the claims or their question, and the sources. A verifier asks once."""
    if verifier.offered or await asyncio.to_thread(verifier.lacks, *texts) != MODEL.name:
        return
    verifier.offered = True
    if (await approve(ApprovalRequest("download", _OFFER))).granted:
        emit(Progress(f"Downloading the {MODEL.name} ({MODEL.size_mb} MB)"))
        try:
            await asyncio.to_thread(MODEL.install, ignore)
        except AssistantError:
            emit(Notice(f"Going on without the {MODEL.name}, which could not be downloaded and saved."))

"""Fetches the multilingual entailment model when a text first needs it."""

import asyncio
from collections.abc import Sequence

from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress, ignore
from assistant.models import entailment_multilingual
from assistant.models.entailment_multilingual import NAME, SIZE_MB
from assistant.verify.verifier import Verifier

_OFFER = f"The {NAME} ({SIZE_MB} MB), from Hugging Face. It checks claims in other languages than English."


async def fetch_missing(texts: Sequence[str], verifier: Verifier, approve: Approver, emit: Emit) -> None:
    """`texts` are the claims or their question, and the sources. A verifier asks once."""
    if verifier.offered or await asyncio.to_thread(verifier.lacks, *texts) != NAME:
        return
    verifier.offered = True
    if (await approve(ApprovalRequest("download", _OFFER))).granted:
        emit(Progress(f"Downloading the {NAME} ({SIZE_MB} MB)"))
        try:
            await asyncio.to_thread(entailment_multilingual.install, ignore)
        except AssistantError:
            emit(Notice(f"Going on without the {NAME}, which could not be downloaded and saved."))

"""Queries sheets for the turn, and tells the gate."""

from collections.abc import Sequence

from assistant.core.answers import Answer
from assistant.core.documents import Document
from assistant.core.events import Emit
from assistant.models.model import Model
from assistant.models.prompt import Part
from assistant.privacy.gate import PrivacyGate
from assistant.sheets.querying import query_sheets


async def from_sheets(
    question: str,
    documents: Sequence[Document],
    model: Model,
    opening: Sequence[Part],
    gate: PrivacyGate,
    emit: Emit,
) -> Answer | None:
    gate.withhold(" ".join(document.text[:20_000] for document in documents))
    return await query_sheets(question, documents, model, emit)

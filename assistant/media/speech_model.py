"""Which Whisper model is used, and offering to download it. Importing this costs little."""

import asyncio

from assistant.config import Settings
from assistant.core.approval import ApprovalRequest, Approver
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress, ignore
from assistant.core.remedies import Remedy
from assistant.media import whisper_model
from assistant.models.encoders import Encoder

_MODELS = {
    size: Encoder(
        "speech model",
        f"openai/whisper-{size}",
        megabytes,
        f"whisper-{size}-1",
        whisper_model.convert,
        "It transcribes recordings on this machine.",
        graph="model.bin",
    )
    for size, megabytes in (("tiny", 154), ("base", 293), ("small", 970))
}


def speech_model(settings: Settings) -> Encoder:
    return _MODELS[settings.speech_model]


def missing(settings: Settings) -> AssistantError:
    reason = (
        f"it is a recording, and the speech model ({speech_model(settings).size_mb} MB) is not downloaded."
    )
    return AssistantError("download", reason, Remedy("go_online" if settings.offline else "approve"))


async def offer(settings: Settings, approve: Approver, emit: Emit) -> bool:
    """Whether the model is there now."""
    model = speech_model(settings)
    if not (model.installed() or settings.offline):
        text = f"The {model.name} ({model.size_mb} MB), from Hugging Face. {model.gain}"
        if (await approve(ApprovalRequest("download", text))).granted:
            emit(Progress(f"Downloading the {model.name} ({model.size_mb} MB)"))
            await asyncio.to_thread(model.install, ignore)
    return model.installed()

"""Whether the chat model leaves a GPU unused."""

import subprocess
from pathlib import Path

from assistant.config import Settings
from assistant.models.ollama import is_local, ollama_url
from assistant.models.profile import Profile
from assistant.setup.program import INSTALLER, find_program, private_program


def graphics_card() -> str | None:
    """Its name and memory, where its driver tells. Every Ollama for a Mac uses that one's by itself."""
    try:
        query = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
        listed = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return "AMD" if Path("/dev/kfd").exists() else None
    return listed.strip().partition("\n")[0] or None


def unused_gpu(settings: Settings, profile: Profile) -> str | None:
    """What is left unused, and after the first full stop, how to get it. This blocks."""
    share = profile.gpu_share
    if share is None or share >= 1:
        return None
    if share > 0:
        return (
            f"Only {share:.0%} of {settings.model} fits the GPU, and the rest runs on the CPU. "
            "A smaller model or a lower `context` would answer several times as fast."
        )
    if not (is_local(ollama_url(settings)) and (card := graphics_card())):
        return None
    if private_program() and find_program() == private_program():
        fix = f"The private Ollama cannot use it: stop it, and install Ollama from {INSTALLER}."
    else:
        fix = f"Update the GPU's driver, and install Ollama from {INSTALLER}; its log says what it found."
    return f"{settings.model} runs on the CPU and leaves the GPU ({card}) unused. {fix}"

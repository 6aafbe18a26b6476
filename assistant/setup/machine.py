"""Whether a model suits this machine: its memory, its GPU, and how long an answer takes."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from assistant.config import Settings
from assistant.models.notes import note, noted
from assistant.models.ollama import Refused, connect, is_local, ollama_url
from assistant.models.profile import Profile
from assistant.models.speeds import record_speed
from assistant.setup.program import INSTALLER, find_program, private_program
from assistant.setup.small_models import SMALLEST_CHAT

MIDDLE_CHAT = "llama3.2"
PATIENCE_SECONDS = 60
# What a one-fact turn reads, beyond the cached opening, and writes.
_READ, _WRITTEN = 450, 45
# Billions of weights, and the gigabytes of memory that a machine needs to run the model beside other programs.
_DEFAULT_BILLIONS, _DEFAULT_GIGABYTES = 8.0, 7.5
_SMALLER = {MIDDLE_CHAT: (3.2, 5.0), SMALLEST_CHAT: (1.7, 0.0)}
_SAMPLE = "The ferry leaves the north quay at seven, calls at two islands and is back before dark. " * 5


@dataclass(frozen=True)
class Speed:
    """Tokens a second."""

    reading: float
    writing: float

    @property
    def answer_seconds(self) -> float:
        return _READ / self.reading + _WRITTEN / self.writing


def memory_gigabytes() -> float:
    import psutil

    return float(psutil.virtual_memory().total / 1e9)


def holds_default() -> bool:
    return memory_gigabytes() >= _DEFAULT_GIGABYTES


def prompt_cache_megabytes() -> int:
    """From 0.30 Ollama keeps earlier prompts in memory, up to 8 GiB for each model unless it is given less."""
    return round(min(max((memory_gigabytes() - _DEFAULT_GIGABYTES) * 1000 / 4, 256), 8192))


def smaller_model(default_seconds: float = 0) -> str:
    """The largest that fits the memory and should answer in time. Time grows with the number of weights."""
    for name, (billions, gigabytes) in _SMALLER.items():
        in_time = default_seconds * billions / _DEFAULT_BILLIONS <= PATIENCE_SECONDS
        if in_time and memory_gigabytes() >= gigabytes:
            return name
    return SMALLEST_CHAT


def was_timed(settings: Settings) -> bool:
    return bool(noted(settings, "timed", bool))


async def measure(settings: Settings, profile: Profile) -> Speed | None:
    """By Ollama's own clock, which leaves out loading. None if it gives no times."""
    # The random opening keeps Ollama's cache from answering.
    prompt = f"{os.urandom(4).hex()} {_SAMPLE}\nRetell this at length."
    note(settings, "timed", True)
    try:
        async with connect(ollama_url(settings), settings.max_seconds) as server:
            reply = await server.generate(profile.name, prompt, options={"num_predict": 12})
        speed = Speed(*(reply[f"{n}_count"] / reply[f"{n}_duration"] * 1e9 for n in ("prompt_eval", "eval")))
    except (OSError, Refused, LookupError, TypeError, ZeroDivisionError):
        return None
    if not (speed.reading and speed.writing):
        return None
    record_speed(settings, "reading", speed.reading)
    record_speed(settings, "writing", speed.writing)
    return speed


def _graphics_card() -> str | None:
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
    if not (is_local(ollama_url(settings)) and (card := _graphics_card())):
        return None
    if private_program() and find_program() == private_program():
        fix = f"The private Ollama cannot use it: stop it, and install Ollama from {INSTALLER}."
    else:
        fix = f"Update the GPU's driver, and install Ollama from {INSTALLER}; its log says what it found."
    return f"{settings.model} runs on the CPU and leaves the GPU ({card}) unused. {fix}"

"""The small pair, from Hugging Face's safetensors. They are converted here, and any Ollama can take the result."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.models.ollama import http_options
from assistant.text.plain import one_line


@dataclass(frozen=True)
class SmallModel:
    repository: str
    size: str
    chat: bool


SMALL_CHAT = "smollm2-1.7b"
SMALL_EMBED = "minilm"
SMALL_MODELS = {
    SMALL_CHAT: SmallModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", "3.4 GB", chat=True),
    SMALL_EMBED: SmallModel("sentence-transformers/all-MiniLM-L6-v2", "90 MB", chat=False),
    # Too weak to be offered. It checks an installation quickly, when asked for by name.
    "smollm2-360m": SmallModel("HuggingFaceTB/SmolLM2-360M-Instruct", "720 MB", chat=True),
}
_FILES = [
    "config.json",
    "1_Pooling/config.json",
    "modules.json",
    "model.safetensors",
    "*token*.json",
    "vocab.*",
    "merges.txt",
]


def import_model(url: str, name: str, converter: Path, emit: Emit) -> None:
    import ollama

    from assistant.setup.conversion import converted

    model, converting = SMALL_MODELS[name], Progress(f"Converting {name} for Ollama")
    failed, fix = "downloaded", "Check the network and the disk"
    try:
        weights = _fetch(model.repository, f"Downloading {name}", emit)
        failed, fix = "converted", "Check that the disk has room for three times its size"
        emit(converting)
        with (
            converted(converter, weights, "q8_0" if model.chat else None, lambda: emit(converting)) as file,
            ollama.Client(url, **http_options(url)) as server,
        ):
            failed, fix = "added to Ollama", "See Ollama's log"
            files, options = {f"{name}.gguf": server.create_blob(file)}, _chat_options() if model.chat else {}
            for update in server.create(name, files=files, stream=True, **options):
                if update.status == "success":
                    return
                emit(converting)
        reason = "it stopped early"
    except Exception as error:  # two HTTP libraries, the hub and the disk each have their own
        reason = one_line(str(error), 160)
    raise AssistantError(
        "download", f"{name} could not be {failed} ({reason}). {fix}, then run `assistant setup` again."
    )


def _chat_options() -> dict[str, Any]:
    # The template lists tools in plain words: shown a JSON schema, SmolLM2 echoes it as its arguments.
    template = Path(__file__).with_name("smollm2.template").read_text(encoding="utf-8")
    return {"template": template, "parameters": {"stop": ["<|im_end|>"]}}


def _fetch(repository: str, label: str, emit: Emit) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download
    from tqdm.asyncio import tqdm_asyncio

    class Bar(tqdm_asyncio):  # type: ignore[misc]
        """Turns the hub's progress bar into events."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"disable": False, "file": io.StringIO()})

        def display(self, *args: Any, **options: Any) -> None:
            if self.unit == "B" and self.total:
                emit(Progress(label, int(self.n), int(self.total)))

    emit(Progress(label))
    return Path(snapshot_download(repository, allow_patterns=_FILES, tqdm_class=Bar))

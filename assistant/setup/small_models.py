"""The small models, from Hugging Face's safetensors. They are converted here, and any Ollama can take the result."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from assistant.config import cache_folder
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.core.remedies import Remedy
from assistant.models.ollama import http_options
from assistant.text.plain import one_line


@dataclass(frozen=True)
class SmallModel:
    """`size` is the download's. A chat model has a `template`, which is a file beside this one."""

    repository: str
    size: str
    precision: str
    template: str = ""


SMALL_CHAT, SMALLEST_CHAT, SMALL_EMBED = "smollm3-3b", "smollm2-1.7b", "minilm"
# SmolLM3's template keeps it from reasoning. SmolLM2's lists tools in words: shown a schema, it echoes that.
SMALL_MODELS = {
    SMALL_CHAT: SmallModel("HuggingFaceTB/SmolLM3-3B", "6.2 GB", "Q4_0", "smollm3.template"),
    SMALLEST_CHAT: SmallModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", "3.4 GB", "Q8_0", "smollm2.template"),
    SMALL_EMBED: SmallModel("sentence-transformers/all-MiniLM-L6-v2", "90 MB", "F16"),
    # Too weak to be offered. It checks an installation quickly, when asked for by name.
    "smollm2-360m": SmallModel("HuggingFaceTB/SmolLM2-360M-Instruct", "720 MB", "Q8_0", "smollm2.template"),
}
_FILES = ["config.json", "tokenizer.json", "model*.safetensors"]


def import_model(url: str, name: str, emit: Emit) -> None:
    import ollama

    from assistant.setup.conversion import convert

    model, converting = SMALL_MODELS[name], f"Converting {name} for Ollama"
    failed, fix = "downloaded", "Check the network and the disk"
    try:
        weights = _fetch(model.repository, f"Downloading {name}", emit)
        failed, fix = "converted", "Check that the disk has room for twice its size"
        cache_folder().mkdir(parents=True, exist_ok=True)
        # Not in the system's temporary folder, which may be too small.
        with (
            TemporaryDirectory(prefix="converting-", dir=cache_folder()) as folder,
            ollama.Client(url, **http_options(url)) as server,
        ):
            file = Path(folder, f"{name}.gguf")
            convert(weights, file, model.precision, lambda *done: emit(Progress(converting, *done)))
            failed, fix = "added to Ollama", "See Ollama's log"
            emit(Progress(f"Adding {name} to Ollama"))
            server.create(name, files={file.name: server.create_blob(file)}, **_options(model))
    except Exception as error:  # two HTTP libraries, the hub and the disk each have their own
        reason = one_line(str(error), 160)
        raise AssistantError(
            "download", f"{name} could not be {failed} ({reason}). {fix}.", Remedy("setup")
        ) from None


def _options(model: SmallModel) -> dict[str, Any]:
    if not model.template:
        return {}
    template = Path(__file__).with_name(model.template).read_text(encoding="utf-8")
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

"""The small models that run beside the chat model: downloading each, and opening what was made of it."""

import json
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from assistant.config import cache_folder
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.core.remedies import Remedy
from assistant.models import entailment_model, reranker_model

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"


@dataclass(eq=False)
class Encoder:
    """`convert` takes the safetensors file, the model's configuration and the path of the graph to write.

    `gain` and `loss` tell the user what it is for, and what happens without it.
    """

    name: str
    repository: str
    size_mb: int
    folder_name: str
    convert: Callable[[Path, dict[str, Any], Path], None]
    gain: str
    loss: str = ""
    graph: str = GRAPH

    def folder(self) -> Path:
        return cache_folder() / self.folder_name

    def installed(self) -> bool:
        return (self.folder() / self.graph).is_file()

    def install(self, emit: Emit) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

        disable_progress_bars()
        emit(Progress(f"Downloading the {self.name} ({self.size_mb} MB)"))
        try:
            config, tokenizer, weights = (
                Path(hf_hub_download(self.repository, file))
                for file in ("config.json", TOKENIZER, "model.safetensors")
            )
        except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
            raise AssistantError(
                "download",
                f"The {self.name} could not be downloaded from huggingface.co. Check the connection.",
                Remedy("setup"),
            ) from error
        emit(Progress(f"Preparing the {self.name}"))
        folder = self.folder()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tokenizer, folder / TOKENIZER)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                self.convert(weights, json.loads(config.read_text("utf-8")), Path(scratch) / self.graph)
                # The graph arrives last and whole, so that half an install never looks like one.
                for made in sorted(Path(scratch).iterdir(), key=lambda file: file.name == self.graph):
                    made.replace(folder / made.name)
        except OSError as error:
            raise AssistantError(
                "download",
                f"The {self.name} could not be saved in {folder}: {error.strerror}. Make room there.",
            ) from error


RERANKER = Encoder(
    "reranker",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    91,
    "reranker-1",
    reranker_model.convert,
    "It picks better passages.",
    "passages are chosen less well",
)
MULTILINGUAL_RERANKER = Encoder(
    "multilingual reranker",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    488,
    "multilingual-reranker-1",
    reranker_model.convert_with_token_vectors,
    "It picks passages in other languages than English, and across languages.",
)
ENTAILMENT = Encoder(
    "entailment model",
    "cross-encoder/nli-deberta-v3-xsmall",
    292,
    "entailment-1",
    entailment_model.convert,
    "It checks what an answer means against its sources.",
    "only a sentence that a source has word for word is confirmed",
)
MULTILINGUAL_ENTAILMENT = Encoder(
    "multilingual entailment model",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    574,
    "entailment-multilingual-1",
    partial(entailment_model.convert, by_block=True),
    "It checks claims in other languages than English.",
)

_Model = TypeVar("_Model")
_loaded: dict[Path, object] = {}
_locks: dict[Path, threading.Lock] = {}


def load_once(kind: Callable[[Path], _Model], folder: Path) -> _Model:
    """The process's one copy of the model in this folder. This blocks."""
    folder = folder.resolve()
    with _locks.setdefault(folder, threading.Lock()):
        if folder not in _loaded:
            _loaded[folder] = kind(folder)
        return cast(_Model, _loaded[folder])


def open_graph(folder: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # One pair a thread needs no padding, and leaves no idle threads spinning beside the chat model.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])


def open_tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(folder / TOKENIZER)).compile()

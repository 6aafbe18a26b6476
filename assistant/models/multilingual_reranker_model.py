"""The multilingual reranker's files: an XLM-RoBERTa cross-encoder, and its table of word vectors."""

from pathlib import Path
from typing import Any

from assistant.config import cache_folder
from assistant.core.events import Emit
from assistant.models import encoder_files, reranker_model

REPOSITORY = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
SIZE_MB = 488
TOKEN_VECTORS = "tokens.npy"


def folder() -> Path:
    return cache_folder() / "multilingual-reranker-1"


def installed() -> bool:
    return (folder() / encoder_files.GRAPH).is_file()


def install(emit: Emit) -> None:
    encoder_files.install("multilingual reranker", REPOSITORY, SIZE_MB, convert, folder(), emit)


def convert(weights_file: Path, config: dict[str, Any], target: Path) -> None:
    """Beside the graph goes each token's direction from the middle of the vocabulary, in 8 bits."""
    import numpy as np
    from safetensors.numpy import load_file

    reranker_model.convert(weights_file, config, target)
    table = load_file(weights_file)["roberta.embeddings.word_embeddings.weight"]
    table -= table.mean(axis=0)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    table *= 127 / max(table.max(), -table.min())
    np.save(target.with_name(TOKEN_VECTORS), table.round(out=table).astype(np.int8))

"""The files of the entailment model for other languages than English, and across two."""

from functools import partial
from pathlib import Path

from assistant.config import cache_folder
from assistant.core.events import Emit
from assistant.models import encoder_files
from assistant.models.entailment_model import convert

NAME = "multilingual entailment model"
REPOSITORY = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
SIZE_MB = 574


def folder() -> Path:
    return cache_folder() / "entailment-multilingual-1"


def installed() -> bool:
    return (folder() / encoder_files.GRAPH).is_file()


def install(emit: Emit) -> None:
    encoder_files.install(NAME, REPOSITORY, SIZE_MB, partial(convert, by_block=True), folder(), emit)

"""Finds a model's files, in a folder or on the Hugging Face Hub, and loads its tokenizer."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pipes_core.errors import ConfigError, ServiceError, describe
from pipes_core.registry import Registration

TOKENIZER_FILE = "tokenizer.json"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def from_extra(target: str) -> Any:
    """Imports a module, or "module:attribute", that needs the extra `embeddings`."""
    return Registration(target, "embeddings", "docpipes").load()


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not name.endswith((".json", ".onnx"))


def model_folder(name: str, patterns: Sequence[str], is_whole: Callable[[Path], object]) -> Path:
    """A model that is in the Hub's cache is taken from there, so that it does not change between two runs."""
    if os.path.isdir(name):
        return Path(name)
    if not is_hub_name(name):
        raise ConfigError(f"{name} is not a folder, nor a name on the Hugging Face Hub such as owner/model")
    download = from_extra("huggingface_hub:snapshot_download")
    with suppress(OSError, ValueError):
        if is_whole(folder := Path(download(name, allow_patterns=list(patterns), local_files_only=True))):
            return folder
    try:
        return Path(download(name, allow_patterns=list(patterns)))
    except Exception as error:  # its HTTP client's errors share no base with its own
        cause = describe(error)[:200]
        raise ServiceError(f"{name} is not a folder, and cannot be had from the Hugging Face Hub: {cause}") from error


class Tokenizer:
    """Safe from several threads. It neither pads nor cuts, whatever its file says."""

    def __init__(self, path: str) -> None:
        described = from_extra("tokenizers:Tokenizer")
        try:
            self._encode = described.from_file(path).compile().encode
        except (OSError, ValueError) as error:
            raise ConfigError(f"cannot read the tokenizer {path}: {describe(error)}") from error
        self.special_count = len(self.ids(""))

    def ids(self, text: str) -> list[int]:
        """With the special tokens that the model expects around a text."""
        found: list[int] = self._encode(text, padding=None, truncation=None).ids
        return found

    def count(self, text: str) -> int:
        """The number of tokens, without the special ones."""
        return len(self._encode(text, add_special_tokens=False, padding=None, truncation=None))


def load_tokenizer(name: str) -> Tokenizer:
    """`name` is a tokenizer's file, a model's folder, or a model's name on the Hub."""
    path = _tokenizer_path(name)
    return _loaded(path, os.stat(path).st_mtime_ns)


@lru_cache(8)
def _tokenizer_path(name: str) -> str:
    if os.path.isfile(name):
        return name
    path = model_folder(name, [TOKENIZER_FILE], lambda folder: (folder / TOKENIZER_FILE).exists()) / TOKENIZER_FILE
    if not path.exists():
        raise ConfigError(f"{name} has no {TOKENIZER_FILE}")
    return str(path)


@lru_cache(8)
def _loaded(path: str, _version: int) -> Tokenizer:
    return Tokenizer(path)

"""What a local model's files say about how to run it. They are laid out as sentence-transformers saves them."""

import hashlib
import json
import re
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pipes_core.errors import ConfigError, ServiceError
from pipes_core.records.models import TOKENIZER_FILE, is_hub_name, model_folder
from pipes_emitters.embeddings.enricher import Embeddings, Pooling

_POOLING_FILE = "1_Pooling/config.json"
_TRAINING_FILES = [_POOLING_FILE, "modules.json", "sentence_bert_config.json", "config_sentence_transformers.json"]
_POOLINGS: dict[str, Pooling] = {"mean": "mean", "cls": "cls", "max": "max", "lasttoken": "last"}
# Families that all pool by the mean, so that a folder with one of them needs no look at the Hub.
_POOLS_BY_MEAN = re.compile(r"sentence-transformers/(all|paraphrase)-|intfloat/(multilingual-)?e5-(small|base|large)")
_BASE_IN_CARD = re.compile(r"^base_model:\s*(?:- )?['\"]?([\w./-]+)", re.MULTILINE)
_USUAL_TRAINED_LENGTH, _USUAL_LONGEST = 256, 512


class ModelFiles:
    def __init__(self, settings: Embeddings) -> None:
        self._name, self._given_pooling = settings.model, settings.pooling
        graphs = [settings.file] if settings.file else ["onnx/model.onnx", "model.onnx"]
        weights = [graph + ending for graph in graphs for ending in ("", "_data*", ".data")]
        patterns = [*weights, TOKENIZER_FILE, "config.json", "tokenizer_config.json", "README.md", *_TRAINING_FILES]

        def graph_in(folder: Path) -> Path | None:
            found = next((folder / name for name in graphs if (folder / name).is_file()), None)
            return found if (folder / TOKENIZER_FILE).is_file() else None

        self._folder = model_folder(self._name, patterns, lambda at: graph_in(at) and (at / "config.json").exists())
        if not (graph := graph_in(self._folder)):
            raise ConfigError(f"the model {self._name} must have {TOKENIZER_FILE}, and {' or '.join(graphs)}")
        self.graph, self.tokenizer = graph, self._folder / TOKENIZER_FILE

    @cached_property
    def digests(self) -> tuple[str, ...]:
        """Large weights lie beside the graph, under names that start with its own."""
        weights = sorted(path for path in self.graph.parent.iterdir() if path.name.startswith(self.graph.name))
        return tuple(_digest(path, path.stat().st_ctime_ns) for path in [*weights, self.tokenizer] if path.is_file())

    @cached_property
    def longest(self) -> int:
        """The most tokens that it can read."""
        limits = [_read(self._folder / "tokenizer_config.json").get("model_max_length")]
        limits.append(_read(self._folder / "config.json").get("max_position_embeddings"))
        # A tokenizer with no limit says 1e30.
        return min((limit for limit in limits if isinstance(limit, int) and limit < 1 << 24), default=_USUAL_LONGEST)

    @property
    def trained_length(self) -> int:
        return min(
            self.longest, self._training("sentence_bert_config.json").get("max_seq_length") or _USUAL_TRAINED_LENGTH
        )

    def prefix(self, *names: str) -> str:
        prompts = self._training("config_sentence_transformers.json").get("prompts") or {}
        return next(filter(None, map(prompts.get, names)), "")

    @property
    def has_more_layers(self) -> bool:
        """Whether it has layers after the pooling, which an export of the transformer alone lacks."""
        return any(module.get("type", "").endswith("Dense") for module in self._training("modules.json"))

    @cached_property
    def pooling(self) -> Pooling:
        """If the model's files do not say, it is the mean, as in sentence-transformers."""
        if self._given_pooling:
            return self._given_pooling
        said = self._training(_POOLING_FILE)
        flags = [re.sub(r"^pooling_mode_|_tokens?$", "", name) for name, on in said.items() if on is True]
        mode = said.get("pooling_mode") or "+".join(flag for flag in flags if flag != "include_prompt") or "mean"
        if str(mode) not in _POOLINGS:
            raise ConfigError(f"the model {self._name} pools by {mode}; only {', '.join(_POOLINGS)} are supported")
        return _POOLINGS[mode]

    def _training(self, name: str) -> Any:
        return _read(self._origin / name)

    @cached_property
    def _origin(self) -> Path:
        """An export often leaves out how its model was trained, and names the model that it was made from."""
        card = self._folder / "README.md"
        in_card = _BASE_IN_CARD.search(card.read_text(errors="replace")) if card.is_file() else None
        base = in_card[1] if in_card else str(_read(self._folder / "config.json").get("_name_or_path", ""))
        if (self._folder / _POOLING_FILE).exists() or "/" not in base or not is_hub_name(base) or base == self._name:
            return self._folder
        if not is_hub_name(self._name) and (self._given_pooling or _POOLS_BY_MEAN.match(base)):
            return self._folder
        try:
            return model_folder(base, _TRAINING_FILES, lambda folder: (folder / _POOLING_FILE).exists())
        except ServiceError as error:
            if self._given_pooling:
                return self._folder
            raise ConfigError(f"the model {self._name} does not say how it pools; set `pooling`. {error}") from error


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise ConfigError(f"{path} is not valid JSON: {error}") from None


@lru_cache(32)
def _digest(path: Path, _version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Loads the engines that a worker was booted with."""

from functools import lru_cache

from pipes_core.ocr import OcrEngine, OcrUnavailableError, installed_engines
from pipes_core.parsing import Context
from pipes_core.registry import Registration
from pipes_core.settings import OcrSettings

ILLEGIBLE = "OCR has too little confidence in it; if it is in another script, set ocr_options.languages"


def why_no_ocr(context: Context) -> str | None:
    """What to tell the user if OCR is off or not installed. It loads nothing."""
    if context.settings.ocr == "off":
        return "OCR is off"
    return _why_not_installed(tuple(context.ocr_engines.items()), context.settings.ocr_options)


def loaded_engines(context: Context) -> list[OcrEngine]:
    """The best first. Raises OcrUnavailableError."""
    return _loaded(tuple(context.ocr_engines.items()), context.settings.ocr_options)


@lru_cache(maxsize=8)
def _why_not_installed(choices: tuple[tuple[str, Registration], ...], options: OcrSettings) -> str | None:
    try:
        installed_engines(dict(choices), options)
    except OcrUnavailableError as error:
        return str(error)
    return None


@lru_cache(maxsize=1)
def _loaded(choices: tuple[tuple[str, Registration], ...], options: OcrSettings) -> list[OcrEngine]:
    engines, problems = [], []
    for engine in installed_engines(dict(choices), options).values():
        try:
            engine.load()
            engines.append(engine)
        except OcrUnavailableError as error:
            problems.append(str(error))
    if not engines:
        raise OcrUnavailableError("; or ".join(problems))
    return engines

"""PaddleOCR's PP-OCRv6 models, whose weights come in rapidocr's wheel.

rapidocr's own code is not used: it loads OpenCV, may download, and reads more slowly.
"""

import os
from importlib.util import find_spec

from pipes_core.ocr import INSTALL_OCR, OcrUnavailableError, OcrWord, Raster
from pipes_core.settings import OcrSettings
from pipes_workers.shared.patterns import regex

_FINDER, _READER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
# By Tesseract's names: Chinese, Japanese, and languages whose letters are all in the model's alphabet.
_LANGUAGES = """afr aze bos cat ces chi_sim chi_tra cym dan deu eng est eus fil fin fra gle glg hrv hun ind isl ita jpn
    lat lav lit ltz mlt mri msa nld nor oci pol por que ron slk slv spa sqi srp_latn swa swe tur uzb"""


class Paddle:
    half_known = regex("[\\u0391-\\u03c9]{3}|[ơưƠƯẠồ]")
    """Finds Greek and Vietnamese words. The model's alphabet lacks their accented letters."""

    def __init__(self, options: OcrSettings) -> None:
        spec = find_spec("onnxruntime") and find_spec("rapidocr")
        folder = os.path.join(os.path.dirname(spec.origin or ""), "models") if spec else ""
        self._models = os.path.join(folder, _FINDER), os.path.join(folder, _READER)
        if unknown := [name for name in options.languages if name not in _LANGUAGES.split()]:
            raise OcrUnavailableError(f"the engine `paddle` does not read {', '.join(unknown)}")
        if not all(map(os.path.isfile, self._models)):
            raise OcrUnavailableError(f"OCR is not installed; run: {INSTALL_OCR}")

    def load(self) -> None:
        """The models wait for the first `read`, since behind Tesseract there may be none."""

    def read(self, raster: Raster) -> list[list[OcrWord]]:
        from pipes_workers.ocr.paddle_models import read_lines  # numpy and ONNX Runtime take a fifth of a second

        return read_lines(raster, *self._models)

    def read_line(self, raster: Raster) -> list[OcrWord]:
        from pipes_workers.ocr.paddle_models import read_one_line

        return read_one_line(raster, self._models[1])

"""The system's Tesseract, through its C interface (capi.h).

A worker cannot start programs, and the wheels that hold the library hold GPL code with it.
"""

import os
import weakref
from contextlib import suppress
from ctypes import CDLL, byref, c_char_p, c_float, c_int, c_void_p, string_at
from functools import cache
from glob import glob

from pipes_core.ocr import OcrUnavailableError, OcrWord, Raster
from pipes_core.parse_errors import ParseError
from pipes_core.settings import OcrSettings
from pipes_workers.shared.patterns import regex

# The loader's own search comes first. Some systems put the minor version in the name too.
_LIBRARY_NAMES = ("libtesseract.so.5", "libtesseract.so.4", "libtesseract.5.dylib")
_SYSTEM_LIBRARIES = "/usr/lib64/libtesseract.so.*"
_SYSTEM_DATA = ("/usr/share/tesseract-ocr/*/tessdata", "/usr/share/tesseract/tessdata", "/usr/share/tessdata")
_SPARSE_TEXT = 11  # finds all the words and no layout; the usual mode drops what it takes for figures
_SINGLE_BLOCK, _SINGLE_LINE = 6, 7
# The last three skip parts of its own layout, which nothing uses.
_VARIABLES = {
    "debug_file": os.devnull,
    "preserve_interword_spaces": "1",
    "textord_all_prop": "1",
    "textord_tabfind_find_tables": "0",
    "paragraph_text_based": "0",
}
_LATIN_WORD = regex("[a-zà-ÿ]{3}")
_MU_IN_GREEK = regex(r"[\xb5\u03bc](?=\xb5?[\u0386-\u03ce])")
# It gives these scripts in syllables, and only a line's text tells where the spaces are: Thai, CJK and Korean.
_IN_SYLLABLES = regex(r"[\u0e00-\u0e7f\u2e80-\ud7ff]")
_FOREIGN = 0.68  # legible, but to be read again
_LINE, _WORD = 2, 3  # RIL_TEXTLINE and RIL_WORD
# Its time grows with the width, and words this narrow are still read. Numbers suffer, but are read again.
_NARROWED, _LARGE = 0.8, 1_500_000  # the second is in pixels

# Each function's result, then its arguments.
_SIGNATURES = {
    "TessBaseAPICreate": (c_void_p,),
    "TessBaseAPIDelete": (None, c_void_p),
    "TessBaseAPIInit3": (c_int, c_void_p, c_char_p, c_char_p),
    "TessBaseAPISetVariable": (c_int, c_void_p, c_char_p, c_char_p),
    "TessBaseAPISetPageSegMode": (None, c_void_p, c_int),
    "TessBaseAPISetImage": (None, c_void_p, c_char_p, c_int, c_int, c_int, c_int),
    "TessBaseAPIRecognize": (c_int, c_void_p, c_void_p),
    "TessBaseAPIGetIterator": (c_void_p, c_void_p),
    "TessPageIteratorIsAtBeginningOf": (c_int, c_void_p, c_int),
    "TessPageIteratorBoundingBox": (c_int, c_void_p, c_int, c_void_p, c_void_p, c_void_p, c_void_p),
    "TessResultIteratorGetUTF8Text": (c_void_p, c_void_p, c_int),
    "TessResultIteratorConfidence": (c_float, c_void_p, c_int),
    "TessResultIteratorWordIsFromDictionary": (c_int, c_void_p),
    "TessResultIteratorNext": (c_int, c_void_p, c_int),
    "TessResultIteratorDelete": (None, c_void_p),
    "TessBaseAPIClear": (None, c_void_p),
    "TessDeleteText": (None, c_void_p),
}


class Tesseract:
    def __init__(self, options: OcrSettings) -> None:
        self._languages = options.languages
        self._folder = _data_folder(options)
        # Looking for sparse text, it takes the parts of Korean syllables for lines.
        self._page_mode = _SINGLE_BLOCK if "kor" in options.languages else _SPARSE_TEXT

    def load(self) -> None:
        self._library = library = _library()
        self._handle = handle = library.TessBaseAPICreate()
        weakref.finalize(self, library.TessBaseAPIDelete, handle)
        if library.TessBaseAPIInit3(handle, os.fsencode(self._folder), "+".join(self._languages).encode()):
            raise OcrUnavailableError(f"Tesseract cannot load the language data in {self._folder}")
        for name, value in _VARIABLES.items():
            library.TessBaseAPISetVariable(handle, name.encode(), value.encode())

    def read(self, raster: Raster) -> list[list[OcrWord]]:
        from PIL import Image

        pixels, width, height = raster
        if width * height > _LARGE:
            width = round(width * _NARROWED)
            picture = Image.frombytes("L", (raster.width, height), pixels)
            pixels = picture.resize((width, height), Image.Resampling.BICUBIC).tobytes()
        return self._recognise(Raster(pixels, width, height), self._page_mode, raster.width / width)

    def read_line(self, raster: Raster) -> list[OcrWord]:
        return [word for line in self._recognise(raster, _SINGLE_LINE, 1) for word in line]

    def _recognise(self, raster: Raster, mode: int, widened: float) -> list[list[OcrWord]]:
        library, handle = self._library, self._handle
        library.TessBaseAPISetPageSegMode(handle, mode)
        library.TessBaseAPISetImage(handle, *raster, 1, raster.width)
        try:
            if library.TessBaseAPIRecognize(handle, None):
                raise ParseError("Tesseract could not read the picture")
            return self._lines(widened)
        finally:
            library.TessBaseAPIClear(handle)

    def _lines(self, widened: float) -> list[list[OcrWord]]:
        library = self._library
        lines: list[list[OcrWord]] = [[]]
        unknown: set[OcrWord] = set()
        sides = [c_int() for _ in range(4)]
        at = library.TessBaseAPIGetIterator(self._handle)
        has_more, rest_of_line = bool(at), ""
        while has_more:
            if library.TessPageIteratorIsAtBeginningOf(at, _LINE):
                lines.append([])
                rest_of_line = self._text(at, _LINE)
            text = self._text(at, _WORD)
            if text and library.TessPageIteratorBoundingBox(at, _WORD, *map(byref, sides)):
                left, top, right, bottom = (side.value for side in sides)
                confidence = library.TessResultIteratorConfidence(at, _WORD) / 100
                word = OcrWord(text, left * widened, top, right * widened, bottom, confidence)
                is_syllable = lines[-1] and _IN_SYLLABLES.search(lines[-1][-1].text[-1] + text[0])
                goes_on = is_syllable and rest_of_line.startswith(text)
                lines[-1].append(_joined(lines[-1].pop(), word) if goes_on else word)
                rest_of_line = rest_of_line.partition(text)[2]
                if _LATIN_WORD.search(text) and not library.TessResultIteratorWordIsFromDictionary(at):
                    unknown.add(lines[-1][-1])
            has_more = library.TessResultIteratorNext(at, _WORD)
        library.TessResultIteratorDelete(at)
        return [list(map(_as_typed, _doubting_foreign(line, unknown))) for line in lines if line]

    def _text(self, at: int, level: int) -> str:
        found = self._library.TessResultIteratorGetUTF8Text(at, level)
        text = string_at(found).decode(errors="replace").strip() if found else ""
        self._library.TessDeleteText(found)
        return text


def _joined(first: OcrWord, second: OcrWord) -> OcrWord:
    text = first.text + second.text
    confidence = (first.confidence * len(first.text) + second.confidence * len(second.text)) / len(text)
    left, top = min(first.left, second.left), min(first.top, second.top)
    return OcrWord(text, left, top, max(first.right, second.right), max(first.bottom, second.bottom), confidence)


def _as_typed(word: OcrWord) -> OcrWord:
    """Its Thai data has the vowel "am" in two parts.

    Its Greek data has both mu and the micro sign, which look alike, so it is never sure of a word with either.
    """
    text, mus = _MU_IN_GREEK.subn("\u03bc", word.text.replace("\u0e4d\u0e32", "\u0e33"))
    return word._replace(text=text, confidence=max(word.confidence, _FOREIGN) if mus else word.confidence)


def _doubting_foreign(line: list[OcrWord], unknown: set[OcrWord]) -> list[OcrWord]:
    """In a language that it was not given, Tesseract drops accents and stays sure of itself."""
    if sum(word in unknown and word.text[0].islower() for word in line) < max(2, len(line) / 4):
        return line
    return [word._replace(confidence=min(word.confidence, _FOREIGN)) for word in line]


@cache
def _library() -> CDLL:
    """`ctypes.util.find_library` would start a program."""
    for name in (*_LIBRARY_NAMES, *glob(_SYSTEM_LIBRARIES)):
        with suppress(OSError):
            library = CDLL(name)
            for function, (result, *arguments) in _SIGNATURES.items():
                getattr(library, function).restype, getattr(library, function).argtypes = result, arguments
            return library
    raise OcrUnavailableError(
        "Tesseract's library is missing; run: apt install tesseract-ocr, or name its folder in LD_LIBRARY_PATH"
    )


def _data_folder(options: OcrSettings) -> str:
    installed = (folder for pattern in _SYSTEM_DATA for folder in sorted(glob(pattern), reverse=True))
    folder = options.data or os.environ.get("TESSDATA_PREFIX") or next(installed, "")
    if missing := [name for name in options.languages if not os.path.isfile(f"{folder}/{name}.traineddata")]:
        packages = " ".join(f"tesseract-ocr-{name.lower().replace('_', '-')}" for name in missing)
        raise OcrUnavailableError(
            f"Tesseract has no data for {', '.join(missing)}; run: apt install {packages}, "
            "or set ocr_options.data to a folder that holds it"
        )
    return folder

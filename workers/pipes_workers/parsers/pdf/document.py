"""Opens a file in PDFium, with a password if it takes one, and lends its pages one at a time."""

import ctypes
import resource
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, byref, c_int, c_size_t, c_ulong, c_void_p
from typing import BinaryIO

from pipes_core.parsing import Context, EncryptedError, ParseError, ProtectedError
from pipes_core.source import Source
from pipes_workers.parsers.pdf.pdfium import Handle, lib

_HELD_WHOLE = 16 << 20
_WINDOW = 32 << 10
# PDFium keeps every object that it has read, pictures too, until the document is closed.
_REOPEN_BYTES, _REOPEN_PAGES, _MOST_REOPENINGS = 64 << 20, 2000, 20
_HUGE_PAGE = 64 << 20
_PASSWORD_ERROR, _SECURITY_ERROR = 4, 5  # FPDF_ERR_* in fpdfview.h
_FORM_INFO_VERSION, _FORM_INFO_WORDS = 1, 128  # an FPDF_FORMFILLINFO without callbacks, with room to spare

_ReadBlock = CFUNCTYPE(c_int, c_void_p, c_ulong, c_void_p, c_ulong)


class _FileAccess(ctypes.Structure):
    _fields_ = (("length", c_ulong), ("read_block", _ReadBlock), ("parameter", c_void_p))


class RefusedError(ParseError):
    """PDFium finds no pages in the file."""


class PdfFile:
    def __init__(self, source: Source, context: Context) -> None:
        source.spool()
        self.size = source.size or 0
        self._source = source
        self.is_small = self.size <= _HELD_WHOLE
        self._data = source.peek(self.size) if self.is_small else None
        self._context = context
        self._bytes_read = self._pages_read = self._swelling = 0
        self._form = Handle()
        if self._data is None:
            self._file = source.open()
            self._access = _FileAccess(self.size, _ReadBlock(self._read_block))
        self.password, self.handle = self._unlock(context.settings.passwords)
        self.page_count: int = lib.FPDF_GetPageCount(self.handle)
        if self.page_count <= 0 and not lib.FPDFDoc_GetAttachmentCount(self.handle):
            self.close()
            raise RefusedError("the PDF has no pages")
        self.is_tagged = bool(lib.FPDFCatalog_IsTagged(self.handle))

    @property
    def is_encrypted(self) -> bool:
        return bool(lib.FPDF_GetSecurityHandlerRevision(self.handle) >= 0)

    @property
    def form(self) -> Handle:
        """What the functions on form fields take. It loads every field, so it is made on first use."""
        if not self._form:
            self._form_info = (c_size_t * _FORM_INFO_WORDS)(_FORM_INFO_VERSION)
            self._form = lib.FPDFDOC_InitFormFillEnvironment(self.handle, self._form_info)
        return self._form

    def open(self) -> BinaryIO:
        return self._source.open()

    def bytes_at(self, offset: int, count: int) -> bytes:
        offset = max(0, offset)
        return self._source.peek(count, offset) if self._data is None else self._data[offset : offset + count]

    def find(self, word: bytes, start: int) -> int:
        """The offset of the next `word`, or -1."""
        if self._data is not None:
            return self._data.find(word, start)
        for position in range(start, self.size, _WINDOW):
            if (offset := self._source.peek(_WINDOW + len(word), position).find(word)) >= 0:
                return position + offset
        return -1

    @contextmanager
    def page(self, index: int) -> Iterator[Handle]:
        """Handles from before this call may no longer be used."""
        self._context.inflated(self._swelling)  # only now, so that the page which swelled was still delivered
        self._pages_read += 1
        if self._bytes_read > _REOPEN_BYTES or self._pages_read > max(
            _REOPEN_PAGES, self.page_count // _MOST_REOPENINGS
        ):
            self.close()
            self.handle = self._load(self.password)
            self._bytes_read = self._pages_read = 0
        before = _memory_touched()
        page = lib.FPDF_LoadPage(self.handle, index)
        # PDFium does not say how much it inflates, but a huge stream shows in the fresh memory that it takes.
        self._swelling = grown // 2 if (grown := _memory_touched() - before) > _HUGE_PAGE else 0
        if not page:
            raise ParseError("it is missing or damaged")
        try:
            yield page
        finally:
            lib.FPDF_ClosePage(page)

    def close(self) -> None:
        lib.FPDFDOC_ExitFormFillEnvironment(self._form)
        lib.FPDF_CloseDocument(self.handle)
        self._form = self.handle = Handle()

    def _unlock(self, passwords: tuple[str, ...]) -> tuple[bytes, Handle]:
        # AES-256 takes a password in its normalised form (ISO 32000-2, 7.6.4.3.3), but not every writer obeys.
        normalised = (unicodedata.normalize("NFKC", password) for password in passwords)
        for password in dict.fromkeys(("", *passwords, *normalised)):
            encoded = password.encode(errors="replace")
            if handle := self._load(encoded):
                return encoded, handle
            error = lib.FPDF_GetLastError()
            if error == _SECURITY_ERROR:
                raise ProtectedError("the PDF is locked by a certificate or a rights server, not by a password")
            if error != _PASSWORD_ERROR:
                raise RefusedError("the PDF's structure is damaged")
        raise EncryptedError("the PDF needs a password")

    def _load(self, password: bytes) -> Handle:
        handle: Handle = (
            lib.FPDF_LoadCustomDocument(byref(self._access), password)
            if self._data is None
            else lib.FPDF_LoadMemDocument64(self._data, c_size_t(self.size), password)
        )
        return handle

    def _read_block(self, _: int, offset: int, target: int, count: int) -> bool:
        self._bytes_read += count
        self._file.seek(offset)
        data = self._file.read(count)
        ctypes.memmove(target, data, len(data))
        return len(data) == count


def _memory_touched() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt * resource.getpagesize()

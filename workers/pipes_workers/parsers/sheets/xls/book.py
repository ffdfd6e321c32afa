"""What a workbook's sheets share ([MS-XLS] 2.1.7.20.3). Before BIFF5, these records stand in the one sheet."""

from pipes_core.model.status import Reason
from pipes_core.parsing import Context, EncryptedError
from pipes_workers.containers.ole.integers import number
from pipes_workers.parsers.sheets.fonts import binary_font
from pipes_workers.parsers.sheets.formats import CellStyles
from pipes_workers.parsers.sheets.memo import Memo
from pipes_workers.parsers.sheets.xls import records as biff
from pipes_workers.parsers.sheets.xls.records import BiffRecord, shared_strings, unicode_string
from pipes_workers.shared.text.codepages import DEFAULT_CODEC, codec_for_codepage
from pipes_workers.shared.zeros import SECTOR, report_zeros

BOOK_RECORDS = frozenset({
    biff.DATE_1904, biff.FILE_PASS, biff.CODE_PAGE, biff.BOUND_SHEET, biff.DRAWING_GROUP, biff.SST,
    biff.FORMAT, biff.FORMAT_2, biff.XF, biff.XF_3, biff.XF_4, biff.FONT,
})  # fmt: skip

_BIFF8_NUMBER, _UTF_16 = 0x0600, 1200
_BIFF2_FORMATS = 64
_VBA_MODULE = 6  # 2.4.28
_STRING_COUNT = 4  # 2.4.265: where cstUnique stands


class Book:
    def __init__(self, data: bytes, context: Context, *, is_decrypted: bool) -> None:
        self.data = data
        self.context = context
        self.version = biff.VERSION_BY_BOF.get(number(data, 0), 8)
        if self.version == 8 and number(data, 4) < _BIFF8_NUMBER:
            self.version = 5
        # A cell in BIFF2 names its format itself, which then stands for its style.
        self.styles = CellStyles(format_ids=list(range(_BIFF2_FORMATS)) if self.version == 2 else [])
        self.strings = Memo(self._missing_string)
        """The shared strings, by their index."""
        self.sheets: list[tuple[str, int]] = []
        """The name of each, and where it starts."""
        self.drawing_group: list[bytes] = []
        self._codec = DEFAULT_CODEC
        self._is_decrypted = is_decrypted

    def string(self, body: bytes, start: int, count_size: int = 2) -> str:
        """A count of characters, and then those."""
        if self.version == 8:
            return unicode_string(body, start, count_size)[0]
        return self.decode(body[start + count_size :][: number(body, start, count_size)])

    def decode(self, characters: bytes) -> str:
        return characters.decode(self._codec, "replace")

    def _missing_string(self, index: int) -> str:
        self.context.report(Reason.CORRUPT, "a cell refers to a shared string that is missing")
        return ""

    def _add_strings(self, table: BiffRecord) -> None:
        strings = shared_strings(table.pieces, self.styles.fonts)
        self.strings.update(enumerate(strings, len(self.strings)))
        # Empty strings are zeros too, and some writers repeat them. Then the table's own count is right.
        has_zeros = any(SECTOR in piece for piece in table.pieces)
        if has_zeros and (len(strings) != number(table.body, _STRING_COUNT, 4) or all(strings)):
            report_zeros("the workbook's text", self.context)

    def add(self, record: BiffRecord) -> None:
        body, styles = record.body, self.styles
        match record.kind:
            case biff.XF:
                styles.format_ids.append(number(body, 2))
                styles.fonts.add_style(number(body, 0))
            case biff.FONT if self.version >= 5:
                font = binary_font(self.string(body, 14, 1), number(body, 8), number(body, 2))
                styles.fonts.listed += [font] * (
                    2 if len(styles.fonts.listed) == 3 else 1
                )  # 2.5.129: there is no font 4
            case biff.XF_3 | biff.XF_4:
                styles.format_ids.append(number(body, 1, 1))
            case biff.FORMAT if self.version >= 5:
                styles.codes[number(body, 0)] = self.string(body, 2, 2 if self.version == 8 else 1)
            case biff.FORMAT | biff.FORMAT_2:
                styles.codes[len(styles.codes)] = self.string(body, 2 if record.kind == biff.FORMAT else 0, 1)
            case biff.BOUND_SHEET if self.version >= 5 and number(body, 5, 1) != _VBA_MODULE:
                self.sheets.append((self.string(body, 6, 1), number(body, 0, 4)))
            case biff.SST:
                self._add_strings(record)
            case biff.DRAWING_GROUP:
                self.drawing_group += record.pieces
            case biff.DATE_1904:
                styles.is_1904 = bool(number(body, 0))
            case biff.CODE_PAGE if number(body, 0) != _UTF_16:
                self._codec = codec_for_codepage(number(body, 0))
            case biff.FILE_PASS if not self._is_decrypted:
                raise EncryptedError("the workbook is encrypted")

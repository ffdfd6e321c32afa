"""A document's characters, with their formats and what their fields and note marks show."""

from bisect import bisect_right

from pipes_core.parsing import Context, TextBuilder
from pipes_workers.parsers.doc.fib import DocFile, Part
from pipes_workers.parsers.doc.fields import FieldMarks, find_fields, form_value
from pipes_workers.parsers.doc.fonts import decoded
from pipes_workers.parsers.doc.formats import Formats
from pipes_workers.parsers.doc.pieces import piece_text, read_pieces
from pipes_workers.parsers.doc.runs import character_runs, paragraph_runs
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.word.fields import hyperlink, instruction_text
from pipes_workers.shared.word.marks import note_mark

PICTURE, NOTE_MARK, SHAPE = "\x01", "\x02", "\x08"  # 2.6.1, under sprmCFSpec

_CONTROL = regex("[\0-\x08\n-\x1f]")
_CONTROLS_AS_ZERO = bytes(byte >= ord(" ") or byte == ord("\t") for byte in range(256))
_LONGEST_ADDRESS = 4096  # it is repeated in each paragraph that it covers


class DocText:
    def __init__(self, file: DocFile, context: Context) -> None:
        self._file = file
        formats = Formats(file, context)
        pieces = read_pieces(file, formats, context)
        self.characters = "".join([piece_text(file, piece) for piece in pieces])
        self.runs = character_runs(file, pieces, formats, context)
        self.paragraph_runs = paragraph_runs(file, pieces, formats, context)
        self.controls = self.characters.encode("latin-1", "replace").translate(_CONTROLS_AS_ZERO).decode("ascii")
        """As long as the text, with a NUL for each control character. That is much faster to find than a pattern."""
        self.fields = find_fields(self.characters, self.controls)
        self.note_marks: dict[int, str] = {}
        with context.tolerating("notes"):
            self._number_notes(Part.FOOTNOTE_REFERENCES, Part.FOOTNOTES, file.stories.footnotes, "footnotes")
            self._number_notes(Part.ENDNOTE_REFERENCES, Part.ENDNOTES, file.stories.endnotes, "endnotes")

    def open_field(self, builder: TextBuilder, begin: int, field: FieldMarks, link: str | None) -> str | None:
        """Add what a field without a result shows. For one with a result, give the address that it links to."""
        instruction = self.characters[begin + 1 : field.separator]
        own = self.runs.at(begin + 1)
        if own.encoding:
            instruction = decoded(instruction, own.encoding)
        if field.separator + 1 < field.end:
            return hyperlink(_CONTROL.sub("", instruction[:_LONGEST_ADDRESS]))
        data = self.runs.at(field.separator - 1)
        if data.is_data and data.location is not None and "FORM" in instruction and not self._file.is_old:
            builder.add(form_value(self._file.data, data.location), own.styles, link)
        elif shown := instruction_text(instruction):
            builder.add(_CONTROL.sub("", shown), own.styles, link)
        return None

    def ends_paragraph(self, at: int) -> bool:
        """One character is both a break within a paragraph and the mark that ends a section."""
        ends = self.paragraph_runs.ends
        return ends[bisect_right(ends, at)] == at + 1

    def _number_notes(self, references: Part, texts: Part, story: range, kind: str) -> None:
        """Some notes have a mark of their own, and take no number."""
        number = 0
        notes = self._file.divisions(texts, story)
        for at, note in zip(self._file.plc(references, 2)[0][:-1], notes, strict=False):
            if self.characters[at : at + 1] == NOTE_MARK and not self.runs.at(at).is_deleted:
                number += 1
                mark = self.note_marks[at] = note_mark(number, kind)
                self.note_marks[self.characters.find(NOTE_MARK, note.start, note.stop)] = mark

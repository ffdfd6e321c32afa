"""Writes small PDF files from page descriptions."""

import struct
import zlib

FONTS = {"R": "Helvetica", "B": "Helvetica-Bold", "I": "Helvetica-Oblique", "M": "Courier", "Z": "ZapfDingbats"}


def text(x, y, words, size=10, font="R"):
    escaped = words.replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


def lines(x, y, *rows, size=10, font="R"):
    return "".join(text(x, y - 1.2 * size * index, row, size, font) for index, row in enumerate(rows))


def rule(x1, y1, x2, y2):
    return f"{x1} {y1} m {x2} {y2} l S\n"


def truetype(characters, advance, tables=None):
    """A font file in which glyph `n` stands for `characters[n - 1]`. Each is a triangle.

    `tables` are added, or take the place of its own.
    """
    groups = sorted((ord(character), ord(character), n) for n, character in enumerate(characters, 1))
    mapping = struct.pack(">2H2HI2H3I", 0, 1, 3, 10, 12, 12, 0, 16 + 12 * len(groups), 0, len(groups))
    count = len(characters) + 1
    outline = struct.pack(
        ">5h2H3B6h", 1, 50, 0, advance - 50, 500, 2, 0, 1, 1, 1, 50, advance - 100, -200, 0, 0, 500
    ) + bytes(3)
    own = {
        b"cmap": mapping + b"".join(struct.pack(">3I", *group) for group in groups),
        b"glyf": outline * count,
        b"head": struct.pack(">4I2H16x4h5H", 1 << 16, 0, 0, 0x5F0F3CF5, 0, 1000, 0, -200, 1000, 800, 0, 8, 2, 1, 0),
        b"hhea": struct.pack(">I2h26xH", 1 << 16, 800, -200, 1),
        b"hmtx": struct.pack(">H", advance) + struct.pack(">h", 50) * count,
        b"loca": struct.pack(f">{count + 1}I", *range(0, len(outline) * (count + 1), len(outline))),
        b"maxp": struct.pack(">I3H22x", 1 << 16, count, 3, 1),
    }
    tables = own | (tables or {})
    directory, body = struct.pack(">I4H", 1 << 16, len(tables), 0, 0, 0), b""
    for tag, table in tables.items():
        directory += struct.pack(">4s3I", tag, 0, 12 + 16 * len(tables) + len(body), len(table))
        body += table + bytes(-len(table) % 4)
    return directory + body


class Pdf:
    def __init__(self):
        self.objects = [b"", b""]
        self.pages = []
        font = "/{} << /Type /Font /Subtype /Type1 /BaseFont /{} >>"
        self.fonts = " ".join(font.format(*entry) for entry in FONTS.items())

    def add(self, body):
        """Add an object, and return a reference to it."""
        self.objects.append(body.encode("latin-1") if isinstance(body, str) else body)
        return f"{len(self.objects)} 0 R"

    def reference(self, ahead=1):
        """A reference to an object that is yet to be added."""
        return f"{len(self.objects) + ahead} 0 R"

    def stream(self, data, entries="", deflate=False):
        data = data.encode("latin-1") if isinstance(data, str) else data
        if deflate:
            data, entries = zlib.compress(data), f"{entries} /Filter /FlateDecode"
        return self.add(f"<< {entries} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream")

    def page(self, content="", entries="", resources="", contents=None):
        contents = contents or self.stream(content)
        body = f"/Contents {contents} /Resources << /Font << {self.fonts} >> {resources} >> {entries}"
        self.pages.append(self.add(f"<< /Type /Page /Parent 2 0 R {body} >>"))
        return self

    def glyph_font(self, glyphs, vertical=False):
        """Add the font /G, whose glyph `n` is one em wide and stands for `glyphs[n - 1]`."""
        pairs = " ".join(f"<{n:04x}> <{glyph.encode('utf-16-be').hex()}>" for n, glyph in enumerate(glyphs, 1))
        mapping = self.stream(f"begincmap {len(glyphs)} beginbfchar {pairs} endbfchar endcmap")
        file = f"/FontFile2 {self.stream(truetype('x' * len(glyphs), 1000))}"
        descriptor = f"<< /FontName /Plum /Flags 32 /Ascent 800 /Descent -200 /FontBBox [0 -200 1000 800] {file} >>"
        descendant = f"<< /Subtype /CIDFontType2 /DW 1000 /CIDToGIDMap /Identity /FontDescriptor {descriptor} >>"
        self.fonts += (
            f" /G << /Type /Font /Subtype /Type0 /BaseFont /Helvetica /Encoding /Identity-{'V' if vertical else 'H'}"
            f" /ToUnicode {mapping} /DescendantFonts [{descendant}] >>"
        )

        def show(x, y, drawn):
            codes = "".join(f"{glyphs.index(glyph) + 1:04x}" for glyph in drawn)
            return f"BT /G 10 Tf {x} {y} Td <{codes}> Tj ET\n"

        return show

    def unmapped_font(self, words, program=None):
        """Add the font /N, which has no Unicode map, and return `words` in it. Its glyphs are half an em wide."""
        file = f"/FontFile2 {self.stream(program)}" if program else ""
        descriptor = f"<< /FontName /Orchard /Flags 4 /Ascent 800 /Descent -200 /FontBBox [0 -200 1000 800] {file} >>"
        descendant = (
            f"<< /Subtype /CIDFontType2 /BaseFont /Orchard /DW 500 /CIDToGIDMap /Identity /FontDescriptor {descriptor}"
            " /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) >> >>"
        )
        self.fonts += (
            f" /N << /Subtype /Type0 /BaseFont /Orchard /Encoding /Identity-H /DescendantFonts [{descendant}] >>"
        )
        return f"BT /N 10 Tf 50 400 Td <{''.join(f'{ord(character) - 29:04x}' for character in words)}> Tj ET\n"

    def build(self, catalog="", info=None):
        trailer = f"/Info {self.add(f'<< {info} >>')}" if info else ""
        tree = f"/Kids [{' '.join(self.pages)}] /Count {len(self.pages)} /MediaBox [0 0 600 800]"
        self.objects[0] = f"<< /Type /Catalog /Pages 2 0 R {catalog} >>".encode("latin-1")
        self.objects[1] = f"<< /Type /Pages {tree} >>".encode()
        data = bytearray(b"%PDF-1.7\n")
        table = ["0000000000 65535 f \n"]
        for number, body in enumerate(self.objects, 1):
            table.append(f"{len(data):010} 00000 n \n")
            data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        ending = f"trailer\n<< /Size {len(table)} /Root 1 0 R {trailer} >>\nstartxref\n{len(data)}\n%%EOF\n"
        return bytes(data) + f"xref\n0 {len(table)}\n{''.join(table)}{ending}".encode()

"""Tells zeros left by damage from the zeros that a sound record may hold."""

from pipes_workers.containers.ole.escher import HEADER_SIZE, Record
from pipes_workers.parsers.ppt.records import TEXT_BYTES, TEXT_CHARS
from pipes_workers.shared.zeros import SECTOR, has_zeros

_CONTAINER = 0xF  # [MS-PPT] 2.3.1: recVer
_DEEPEST = 16  # each level searches the same bytes again
_EMPTY_HEADER = bytes(HEADER_SIZE)


def is_overwritten(container: Record) -> bool:
    """Only the records that share bytes with a sector of zeros are looked at, and few files have one."""
    data, margin = container.data, len(SECTOR) - 1

    def touches_zeros(record: Record) -> bool:
        return data.find(SECTOR, max(record.start - HEADER_SIZE - margin, 0), record.end + margin) >= 0

    level = [container]
    for _ in range(_DEEPEST):
        inner = []
        for record in filter(touches_zeros, level):
            header = record.start - HEADER_SIZE
            if data.startswith(_EMPTY_HEADER, header):
                return True
            if record.kind in (TEXT_BYTES, TEXT_CHARS) and has_zeros(data, record.start, record.end):
                return True
            if data[header] & _CONTAINER == _CONTAINER:
                inner += record.children()
        if not (level := inner):
            break
    return False

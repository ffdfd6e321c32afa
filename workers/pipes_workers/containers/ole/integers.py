"""Reads the little-endian integers of Office's binary formats. Compiled code calls this without making any object."""


def number(data: bytes, start: int, size: int = 2) -> int:
    """An unsigned integer of up to four bytes. Any that lie past the end count as zeros."""
    if size == 2 and 0 <= start < len(data) - 1:
        return data[start] | data[start + 1] << 8
    if size == 4 and 0 <= start < len(data) - 3:
        high = data[start + 2] | data[start + 3] << 8
        return data[start] | data[start + 1] << 8 | high << 16
    return int.from_bytes(data[start : start + size], "little")

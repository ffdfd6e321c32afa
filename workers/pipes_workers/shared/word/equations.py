"""What Office's two equation editors share of the linear notation."""

from collections.abc import Iterable

from pipes_workers.shared.text.equations import grouped


def radical(base: str, degree: str | None) -> str:
    return f"√({degree}&{base})" if degree else f"√{grouped(base)}"


def scripts(below: str | None, above: str | None) -> str:
    return (f"_{grouped(below)}" if below else "") + (f"^{grouped(above)}" if above else "")


def in_a_row(parts: Iterable[tuple[str, bool, bool]]) -> str:
    """Each part is its text, and whether that stands apart from a letter before it, and from one after it.

    A space keeps a script or a fraction from running into its neighbour: `a_n x`, not `a_nx`.
    """
    pieces: list[str] = []
    needs_gap = False
    for text, apart_before, apart_after in parts:
        if text:
            if (needs_gap or apart_before) and pieces and (pieces[-1][-1] + text[0]).isalnum():
                pieces.append(" ")
            pieces.append(text)
            needs_gap = apart_after
    return "".join(pieces)

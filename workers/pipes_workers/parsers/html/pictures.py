"""Puts the pictures and frames that lie within a document in their places among its blocks."""

import binascii
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from urllib.parse import unquote_to_bytes

from selectolax.lexbor import LexborHTMLParser

from pipes_core.model.blocks import Block, Image
from pipes_core.parsing import Context, Embedded
from pipes_workers.parsers.html.flow import LONGEST_ADDRESS, PageWalker
from pipes_workers.parsers.html.roles import batches_with_roles

# Pages that load pictures lazily use data addresses up to this long as placeholders.
_LONGEST_PLACEHOLDER = 100


def page_items(
    tree: LexborHTMLParser,
    context: Context,
    member: Callable[[str], Embedded | None] = lambda address: None,
    shown: set[str] | None = None,
    sheets: Iterable[str] = (),
    *,
    is_web_page: bool = False,
) -> Iterator[list[Block] | Embedded]:
    """For a page within a container, `member` finds a picture by its address, and `shown` gathers their names.

    `sheets` are the texts of the style sheets that it links to. Only a web page has navigation and comments.
    """
    shown = set() if shown is None else shown
    walker = PageWalker(tree, context, sheets)
    uses_roles = is_web_page and (context.wanted != "text" or context.settings.omit)
    for blocks in batches_with_roles(tree, walker) if uses_roles else walker.batches():
        yield from _placed(blocks, member, shown)
    for markup in walker.frames:
        yield Embedded(markup.encode(), declared_type="text/html; charset=utf-8", inline=True)


def _placed(
    blocks: list[Block], member: Callable[[str], Embedded | None], shown: set[str]
) -> Iterator[list[Block] | Embedded]:
    batch: list[Block] = []
    for block in blocks:
        if type(block) is not Image or not (address := block.target):
            batch.append(block)
            continue
        child = _data_picture(address) if address.startswith("data:") else member(address)
        if not (child or address.startswith(("data:", "cid:")) or len(address) > LONGEST_ADDRESS):
            batch.append(block)
        elif block.text:
            batch.append(Image(block.text, role=block.role))
        if child and (key := child.name or address) not in shown:
            shown.add(key)
            if batch:
                yield batch
            yield child
            batch = []
    if batch:
        yield batch


def _data_picture(address: str) -> Embedded | None:
    """RFC 2397, 3."""
    header, _, data = address.removeprefix("data:").partition(",")
    if not data or (len(data) <= _LONGEST_PLACEHOLDER and not header.endswith("base64")):
        return None
    content = partial(_data_bytes, data, is_base64=header.endswith("base64"))
    return Embedded(content, declared_type=header.partition(";")[0] or None, inline=True)


def _data_bytes(data: str, *, is_base64: bool) -> bytes:
    content = unquote_to_bytes(data)
    return binascii.a2b_base64(content + b"==") if is_base64 else content

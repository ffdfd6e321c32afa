"""Gives the role `navigation` to what surrounds a web page's content, and `comment` to its readers' comments.

When unsure, it is content. On a page that says it is an article, the body is sought and all else is marked (`article`).
On any other, only what plainly stands apart is (`landmarks`).
"""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import force_setattr
from selectolax.lexbor import LexborHTMLParser

from pipes_core.model.blocks import Block
from pipes_workers.parsers.html.flow import Element, PageWalker
from pipes_workers.parsers.html.roles.article import article_roles
from pipes_workers.parsers.html.roles.body import has_one_body
from pipes_workers.parsers.html.roles.claims import page_claims
from pipes_workers.parsers.html.roles.landmarks import landmark_roles
from pipes_workers.parsers.html.roles.outline import Outline


def batches_with_roles(tree: LexborHTMLParser, walker: PageWalker) -> Iterator[list[Block]]:
    walker.elements = []
    batches = walker.batches()
    held = [next(batches, [])]  # the walk is over by then, unless the page is too long and the walker has given up
    if walker.elements and tree.body:
        held += batches
        blocks = [block for batch in held for block in batch]
        _set_roles(tree, blocks, [*walker.elements, (tree.body, 0, len(blocks))])
    yield from chain(held, batches)  # `yield from` raises on a compiled generator that has ended


def _set_roles(tree: LexborHTMLParser, blocks: list[Block], elements: list[Element]) -> None:
    claims = page_claims(tree)
    page = Outline(blocks, elements, claims.title)
    is_article = has_one_body(page) if claims.is_article is None else claims.is_article
    roles = (is_article and article_roles(page, claims)) or landmark_roles(page, is_article)
    if page.headline is not None:
        roles[page.headline] = None
    for block, role in zip(blocks, roles, strict=True):
        if role:
            force_setattr(block, "role", role)  # nobody else has seen the block, and a copy is slow

"""HTML as blocks, for pages, mail bodies, e-books and Markdown."""

from collections.abc import Iterator

from pipes_core.model.blocks import Block
from pipes_core.parsing import Context, Item
from pipes_core.source import Source
from pipes_workers.parsers.html.head import page_facts
from pipes_workers.parsers.html.pictures import page_items
from pipes_workers.parsers.html.tree import decode_html, parse_html
from pipes_workers.shared.text.charset import charset_parameter

__all__ = ["decode_html", "html_blocks", "page_facts", "page_items", "parse", "parse_html"]


def parse(source: Source, context: Context) -> Iterator[Item]:
    markup = decode_html(source.read_all(), charset_parameter(source.declared_type))
    tree = parse_html(markup, is_xml=(source.name or "").lower().endswith(".xhtml"))
    del markup
    if context.wanted != "text":
        yield from page_facts(tree)
    yield from page_items(tree, context, is_web_page=True)


def html_blocks(markup: str, context: Context) -> Iterator[list[Block]]:
    """The blocks alone. `page_items` also gives the pictures and frames that lie within the markup."""
    return (item for item in page_items(parse_html(markup), context) if isinstance(item, list))

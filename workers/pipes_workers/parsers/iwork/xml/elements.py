"""The namespaces, the references between elements, and what the styles mean for the text."""

from collections.abc import Iterator
from functools import cache

from pipes_core.model.blocks import SpanKind
from pipes_core.parsing.spans import Styles
from pipes_workers.parsers.iwork.blocks import ListLabel, heading_level
from pipes_workers.shared.xml import Element, integer

SF = "{http://developer.apple.com/namespaces/sf}"
SFA = "{http://developer.apple.com/namespaces/sfa}"

_MOST_ANCESTORS = 16
_LONGEST_LABEL = 32
_NUMBER_STYLES = {
    "upper-roman": "upperRoman",
    "lower-roman": "lowerRoman",
    "upper-alpha": "upperLetter",
    "lower-alpha": "lowerLetter",
}
_SWITCHES: dict[str, SpanKind] = {"bold": "bold", "italic": "italic", "underline": "underline", "strikethru": "strike"}
_SCRIPTS: dict[int, Styles] = {1: ("superscript",), 2: ("subscript",)}


class ElementIndex:
    """An element is written once, and elsewhere named by its ID. A style may also be named by its `ident`."""

    def __init__(self, root: Element) -> None:
        self._by_id = {name: element for element in root.iter("{*}*") if (name := element.get(f"{SFA}ID"))}
        self._by_ident: dict[str, Element] = {}
        self._by_sheet: dict[tuple[Element | None, str], Element] = {}
        self._parent_sheets = {ref.getparent(): self.target(ref) for ref in root.iter(f"{SF}parent-ref")}
        for style in root.iter(f"{SF}paragraphstyle", f"{SF}characterstyle", f"{SF}liststyle"):
            if ident := style.get(f"{SF}ident"):
                self._by_ident[ident] = self._by_sheet[_sheet_of(style), ident] = style
        self.heading_level = cache(self._heading_level)
        self.labels = cache(self._labels)
        self.emphasis = cache(self._emphasis)

    def target(self, element: Element) -> Element:
        """What it refers to, or else itself."""
        return self._by_id.get(element.get(f"{SFA}IDREF", ""), element)

    def _heading_level(self, name: str) -> int:
        named = next((style for style in self._lineage(self._named(name)) if style.get(f"{SF}name")), None)
        level = self._number(name, "outlineLevel")
        return (named is not None and heading_level(named.get(f"{SF}name", ""))) or (level if 0 < level < 10 else 0)

    def _labels(self, name: str) -> list[ListLabel | None]:
        """The label for each list level of a paragraph style."""
        kinds = self._property(self._property(self._named(name), "listStyle"), "listLabelTypes")
        return [] if kinds is None else [self._label(self.target(kind)) for kind in kinds]

    def _label(self, kind: Element) -> ListLabel | None:
        if kind.get(f"{SF}type", "none") == "none":
            return None
        text = self.target(kind[0]) if len(kind) else kind
        before, number, after = text.get(f"{SF}format", "")[:_LONGEST_LABEL].partition("%L")
        style = _NUMBER_STYLES.get(text.get(f"{SF}type", ""), "decimal")
        return ListLabel(style, before.replace("%P", ""), after, "%P" in before) if number else ListLabel()

    def _emphasis(self, name: str) -> Styles:
        script = _SCRIPTS.get(self._number(name, "superscript"), ())
        return (*(kind for key, kind in _SWITCHES.items() if self._number(name, key)), *script)

    def _number(self, name: str, key: str) -> int:
        value = self._property(self._named(name), key)
        return 0 if value is None else integer(value.get(f"{SFA}number"))

    def _named(self, name: str) -> Element | None:
        return self._by_id.get(name, self._by_ident.get(name))

    def _property(self, style: Element | None, key: str) -> Element | None:
        for ancestor in self._lineage(style):
            if (found := ancestor.find(f"{SF}property-map/{SF}{key}")) is not None:
                return self.target(found[0]) if len(found) else None
        return None

    def _lineage(self, style: Element | None) -> Iterator[Element]:
        """A style and its ancestors. Masters reuse idents, so a parent is sought from the style's own sheet up."""
        sheet, ident = None if style is None else _sheet_of(style), ""
        for _ in range(2 * _MOST_ANCESTORS):
            if style is not None:
                yield style
                if not (ident := style.get(f"{SF}parent-ident", "")):
                    return
            found = self._by_sheet.get((sheet, ident))
            if found is None or found is style:
                found, sheet = None, self._parent_sheets.get(sheet)
            style = found


def _sheet_of(style: Element) -> Element | None:
    return next(style.iterancestors("{*}stylesheet"), None)

"""Office Math (ECMA-376 part 1, 22.1) as linear text, such as `x=(-b±√(b^2-4ac))/(2a)`."""

from pipes_workers.parsers.ooxml.markup import M
from pipes_workers.shared.text.equations import grouped
from pipes_workers.shared.word.equations import in_a_row, radical, scripts
from pipes_workers.shared.xml import Element, local_name

_LEFT_OUT = frozenset({"del", "moveFrom"})
_TEXT = ("r", "t", "ins")
_SEPARATORS = {"oMathPara": "\n", "eqArr": "\n", "m": "; ", "mr": ", "}


def equation_text(element: Element) -> str:
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name.endswith("Pr") or name in _LEFT_OUT:
        return ""
    children = [(local_name(child), equation_text(child)) for child in element[:]]
    texts = [text for _, text in children if text]
    parts = dict(children)
    base, script = parts.get("e", ""), scripts(parts.get("sub"), parts.get("sup"))
    match name:
        case "f":
            bar = "¦" if _setting(element, "type", "bar") == "noBar" else "/"
            return grouped(parts.get("num", "")) + bar + grouped(parts.get("den", ""))
        case "sSub" | "sSup" | "sSubSup":
            return base + script
        case "sPre":
            return f"{script} {base}"
        case "rad":
            return radical(base, parts.get("deg"))
        case "nary":
            return f"{_setting(element, 'chr', '∫')}{script} {base}"
        case "d":
            inner = _setting(element, "sepChr", "|").join(texts)
            return _setting(element, "begChr", "(") + inner + _setting(element, "endChr", ")")
        case "func":
            return f"{parts.get('fName', '')} {base}"
        case "limLow" | "limUpp":
            return base + (scripts(parts.get("lim"), None) if name == "limLow" else scripts(None, parts.get("lim")))
        case "acc":
            return grouped(base) + _setting(element, "chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
        case "bar":
            is_above = _setting(element, "pos", "bot") == "top"
            return grouped(base) + ("\N{COMBINING OVERLINE}" if is_above else "\N{COMBINING LOW LINE}")
    if name in _SEPARATORS:
        return _SEPARATORS[name].join(texts)
    if len(texts) < 2:
        return "".join(texts)
    return in_a_row((text, kind in ("f", "func"), kind not in _TEXT) for kind, text in children)


def _setting(element: Element, name: str, default: str) -> str:
    setting = element.find(f"{M}{local_name(element)}Pr/{M}{name}")
    return default if setting is None else setting.get(f"{M}val", "")

"""How often the language of a text comes out right, wrong or not at all: with docpipes, and with other libraries.

The texts are the translated messages of the programs on this machine (/usr/share/locale), each labelled by its folder.
Other libraries are measured if they are installed.
"""

import gettext
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

LENGTHS = (40, 200, 2000)
SAMPLES_OF_EACH = 10
_SAME = {"nb": "no", "nn": "no", "iw": "he"}


def _cld2(text: str) -> str | None:
    is_reliable, _, found = import_module("pycld2").detect(text)
    return found[0][1] if is_reliable else None


DETECTORS: dict[str, Callable[[str], str | None]] = {
    "docpipes": lambda text: import_module("pipes_core.parsing.language").language_of(text),
    "pycld2": _cld2,
    "py3langid": lambda text: import_module("py3langid").classify(text)[0],
    "langdetect-rs": lambda text: import_module("langdetect_rs").detect(text),
}


def messages(folder: Path) -> list[str]:
    """Translated sentences, without placeholders and options."""
    found = set()
    for path in sorted(folder.glob("LC_MESSAGES/*.mo")):
        if not path.name.startswith(("iso_", "xkeyboard")):  # lists of names
            with path.open("rb") as file:
                try:
                    catalog = gettext.GNUTranslations(file)._catalog
                except (ValueError, IndexError):
                    continue
            found |= {text for key, text in catalog.items() if isinstance(key, str) and len(key) > 30 and text != key}
    return sorted(" ".join(re.sub(r"\S*[%_=<\[/]\S*|-+[a-zA-Z]\S*|[\x00-\x1f]", " ", text).split()) for text in found)


def samples() -> dict[int, list[tuple[str, str]]]:
    texts: dict[int, list[tuple[str, str]]] = {length: [] for length in LENGTHS}
    choice = random.Random(0).choice
    for folder in sorted(Path("/usr/share/locale").iterdir()):
        if re.fullmatch(r"[a-z]{2}|zh_CN|zh_TW|pt_BR|en_GB", folder.name) and len(lines := messages(folder)) >= 100:
            for length in LENGTHS * SAMPLES_OF_EACH:
                text = ""
                while len(text) < length:
                    text += choice(lines) + " "
                texts[length].append((folder.name[:2], text[:length]))
    return texts


def main() -> None:
    texts = samples()
    print(len({label for label, _ in texts[LENGTHS[0]]}), "languages;", len(texts[LENGTHS[0]]), "texts of each length")
    for name, detect in DETECTORS.items():
        start = time.process_time()
        try:
            detect("The first call loads the model, which a worker then shares with the others.")
        except ImportError:
            continue
        print(f"{name}: {(time.process_time() - start) * 1000:.0f} ms to load")
        for length, labelled in texts.items():
            counts: Counter[str] = Counter()
            start = time.process_time()
            for label, text in labelled:
                found = (detect(text) or "").partition("-")[0]
                is_right = _SAME.get(found, found) == _SAME.get(label, label)
                counts["right" if is_right else "wrong" if found else "unsure"] += 1
            each = (time.process_time() - start) / len(labelled) * 1000
            shares = ", ".join(f"{kind} {counts[kind] / len(labelled):.3f}" for kind in ("right", "wrong", "unsure"))
            print(f"  {length} characters: {shares}; {each:.2f} ms each")


if __name__ == "__main__":
    main()

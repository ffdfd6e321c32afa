"""Tells which files a change in OCR concerns, so that a job redoes those and no others.

A row's settings end with the state of OCR in its run: `off`, `none` if no engine was installed, or a hash of the
options with the engines' names. Rows from ledgers of version 2 have none.
"""

import json

from docpipes.job.ledger.rows import Known
from docpipes.job.plan import Action
from pipes_core.connectors.base import fingerprint
from pipes_core.model.status import Reason
from pipes_core.ocr import OcrUnavailableError, installed_engines
from pipes_core.settings import ParseSettings
from pipes_core.supervisor.boot import ocr_engines

_OFF, _NO_ENGINE = "off", "none"
_HOLD_NO_PICTURES = ("text/plain", "text/csv", "text/tab-separated-values", "application/json")


def ocr_state(settings: ParseSettings) -> str:
    if settings.ocr == "off":
        return _OFF
    try:
        engines = installed_engines(ocr_engines(settings.ocr_options), settings.ocr_options)
    except OcrUnavailableError:
        return _NO_ENGINE
    return "+".join([fingerprint(settings.ocr_options), *engines])


def can_read_scans(settings: ParseSettings) -> bool:
    return ocr_state(settings) not in (_OFF, _NO_ENGINE)


def action_for(row: Known, then: str, now: str) -> Action | None:
    """What a delivered file needs, if OCR has changed from `then`. Where its row cannot tell, a lane examines it."""
    if then == now or (now == _NO_ENGINE and then != _OFF) or (now == _OFF and not then):
        return None  # what has been read is not given up because an engine is missing
    if Reason.NEEDS_OCR in (row.reason, *json.loads(row.embedded_reasons or "{}")):
        return Action.PARSE
    kind = row.content_type or ""
    if row.outcome == "failed" or row.reason == Reason.NO_PARSER or kind.startswith(_HOLD_NO_PICTURES):
        return None
    if then in (_OFF, _NO_ENGINE):  # a status has one reason, so another loss may have hidden this one
        return Action.EXAMINE if row.outcome == "partial" and now not in (_OFF, _NO_ENGINE) else None
    if not then and kind.startswith("image/"):
        return Action.PARSE
    return Action.EXAMINE if then.partition("+")[0] != now.partition("+")[0] else None

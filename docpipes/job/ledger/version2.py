"""The last step in migrating a ledger of version 2, which needs the job.

Its rows name sources, destinations and settings by hashes of class names and of positional tuples. A hash cannot be
read back, so this works out what the job would have had then, and puts today's names in their place.
Like a step of `MIGRATIONS`, what is hashed here is never edited.
"""

import os
from itertools import product
from typing import Any

from msgspec.structs import replace

from docpipes.job.fingerprints import Fingerprints, destination_id, local_path, stretched_passwords
from docpipes.job.ledger.ledger import Ledger
from docpipes.job.plan import JobSource, Plan
from pipes_core.connectors import Connector, Emitter
from pipes_core.connectors.base import fingerprint
from pipes_core.settings import OcrSettings

# These were charged to the file, and so never tried again.
_KILLED_FROM_OUTSIDE = """
    UPDATE files SET reason = 'unavailable' WHERE source = ? AND reason = 'crash'
        AND (message LIKE 'the worker was ended by SIGKILL%' OR message LIKE 'the worker was ended by SIGTERM%')
"""


def source_id(plan: Plan, source: JobSource) -> str:
    return fingerprint(_identity(plan, source.iterator), source.prefix)


def own_identity(connector: Connector) -> str:
    if type(connector).identity is Connector.identity:
        return fingerprint(type(connector).__name__, connector.public_settings())
    return connector.identity()


def translate(ledger: Ledger, plan: Plan, source: str) -> None:
    """Rename the destinations and settings in one source's rows. What matches nothing in this job stays as it is."""
    if "-" in source:  # only today's ids have one
        return
    new = Fingerprints(plan, ledger.salt)
    names = [(f"{_identity(plan, e)}:", f"{destination_id(plan, e)}:") for e in plan.emitters.values()]
    names.append((_rescuing(plan, ledger.salt), new.rescuing))
    is_enriched = any(getattr(emitter, "enrichers", ()) for emitter in plan.emitters.values())
    has_marks = any(getattr(emitter, "page_marks", False) for emitter in plan.emitters.values())
    later = (is_enriched, plan.job.transforms, plan.job.charset, plan.job.detect_language, plan.job.omit, has_marks)
    if not any(later) and plan.job.ocr != "force":  # no file was done with these, which came later
        # Whatever OCR was then, triage finds the files that it concerns now.
        former = product(("off", "auto"), {OcrSettings(), replace(plan.job.ocr_options, engine="auto")})
        names += [(_shaping(plan, *ocr), new.shaping) for ocr in former]
    statement = """
        UPDATE files SET written = replace(written, ?1, ?2), writing = replace(writing, ?1, ?2),
            settings = replace(settings, ?1, ?2)
        WHERE source = ?3 AND instr(written || writing || settings, ?1)
    """
    ledger.execute(statement, [(*pair, source) for pair in names])
    ledger.execute(_KILLED_FROM_OUTSIDE, [(source,)])


def _identity(plan: Plan, connector: Connector) -> str:
    path = local_path(connector)
    return fingerprint(type(connector).__name__, os.path.relpath(path, plan.state)) if path else own_identity(connector)


def _shaping(plan: Plan, ocr: str, ocr_options: OcrSettings) -> str:
    job, external_parsers = plan.job, plan.parse_settings.for_workers().external_parsers
    return fingerprint(
        [(_identity(plan, emitter), _output_settings(emitter)) for emitter in plan.emitters.values()],
        (job.detect_only, job.include_types, job.exclude_types, ocr, ocr_options),
        (job.parsers, job.detectors, job.media_types, job.media_type_registry, external_parsers),
        (job.limits.embedded_depth, job.limits.embedded_count, job.limits.frame),
    )


def _rescuing(plan: Plan, salt: bytes) -> str:
    job, limits = plan.job, plan.job.limits
    time_and_space = (limits.timeout, limits.progress_timeout, limits.memory, limits.inflated, limits.inflation_ratio)
    return fingerprint(stretched_passwords(job.passwords, salt), time_and_space, limits.restarts, job.spooling_strategy)


def _output_settings(emitter: Emitter) -> object:
    bases = {base.__name__ for base in type(emitter).__mro__}
    own: Any = emitter
    if "RenderedEmitter" in bases:
        return own.format, own.unpack, own.chunks if own.format == "chunks" else None
    if "RecordEmitter" not in bases:
        return emitter.output_settings()
    records = own.format, own.chunks, own.records
    if "SqlEmitter" in bases:
        chunks = own.chunks_table or ("chunks" if own.table == "documents" else f"{own.table}_chunks")
        return records, {"documents": own.table, "chunks": chunks}
    return (records, own.chunks_index) if "OpenSearchEmitter" in bases else records

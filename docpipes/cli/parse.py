"""`docpipes parse`"""

import sys
from argparse import Namespace
from collections.abc import Iterator

from docpipes.cli.endings import ending_lines
from docpipes.cli.options import given_settings
from docpipes.delivery.findings import Findings
from pipes_core.model.events import DocumentEvent, StatusEvent
from pipes_core.model.status import Reason, StatusCode
from pipes_core.render import output_format
from pipes_core.supervisor.input import as_input
from pipes_core.supervisor.parse import ParseOptions
from pipes_core.supervisor.supervisor import Supervisor


def main(arguments: Namespace) -> int:
    output = output_format(arguments.format)
    source = as_input(sys.stdin.buffer.raw if arguments.file == "-" else arguments.file)  # type: ignore[union-attr]
    settings = {"detect_language": arguments.format == "chunks"} | given_settings(arguments)
    last: list[DocumentEvent] = []
    findings = Findings()

    def live(batches: Iterator[list[DocumentEvent]]) -> Iterator[DocumentEvent]:
        for batch in batches:
            last[:] = batch[-1:]
            findings.note(batch)
            yield from batch
            stdout.flush()

    with (
        # A buffer of our own, since PYTHONUNBUFFERED would make a system call of every block.
        open(sys.stdout.fileno(), "wb", buffering=1 << 16, closefd=False) as stdout,
        Supervisor(**settings) as supervisor,
        supervisor.stream(source, name=arguments.name, options=ParseOptions(wanted=output.wanted)) as stream,
    ):
        stdout.writelines(output.encode(live(stream.batches()), page_marks=arguments.page_marks))
    assert isinstance(last[0], StatusEvent)
    status = last[0].status
    for line in ending_lines(status, findings.problems):
        print(f"docpipes: {arguments.file}: {line}", file=sys.stderr)
    return 2 if status.reason is Reason.FETCH_ERROR else int(status.code is not StatusCode.SUCCESS)

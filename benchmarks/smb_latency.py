"""A corpus from a Samba share, through a proxy that adds no delay to each round trip, and then 20 ms.

Run it under .ci/services, which starts the server.
"""

import json
import shutil
from statistics import median

from benchmarks.harness import DOCPIPES, arguments, copy_files, corpus_files, timed, workspace
from tests.file_servers import SambaFolder, SshFolder
from tests.relay import Relay


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sftp", action="store_true", help="use the OpenSSH server")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    first, again = {0: [], 0.02: []}, {0: [], 0.02: []}
    with (SshFolder if options.sftp else SambaFolder)() as served, workspace() as root:
        copy_files(corpus_files(options.corpus), served.path, copies=3)
        for delay in [*first] * options.rounds:
            with Relay(served.address, delay) as relay:
                job = {"source": served.settings(relay.address), "output": "out", "format": "markdown"}
                (root / "job.json").write_text(json.dumps(job | {"workers": options.workers, "ocr": "off"}))
                for seconds in (first, again):
                    seconds[delay].append(timed([*DOCPIPES, "run", root / "job.json"]))
            shutil.rmtree(root / "out")
    for name, seconds in (("first run", first), ("nothing changed", again)):
        near, far = map(median, seconds.values())
        print(f"{name}: no delay {near:.2f} s; 20 ms {far:.2f} s, which is {near / far:.0%} of the speed")


if __name__ == "__main__":
    main()

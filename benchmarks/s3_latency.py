"""A corpus from S3, through a proxy that adds no delay to each request, and then 30 ms.

Give the server as AWS_ENDPOINT_URL (plain HTTP on this machine), with its keys in the usual variables.
"""

import json
import os
import shutil
from statistics import median

from benchmarks.harness import DOCPIPES, arguments, corpus_files, timed, workspace
from tests.proxy import Proxy
from tests.servers import Bucket


def main() -> None:
    options = arguments(__doc__).parse_args()
    bucket = Bucket(os.environ["AWS_ENDPOINT_URL"])
    seconds = {0: [], 0.03: []}
    try:
        for index, path in enumerate(corpus_files(options.corpus) * 3):
            bucket.put(f"{index}-{path.name}", path.read_bytes())
        with workspace() as root:
            for delay in [*seconds] * 3:
                with Proxy(bucket.endpoint, delay=delay) as proxy:
                    job = {"source": {"location": bucket.url(), "endpoint_url": proxy.url}, "output": "out"}
                    job |= {"format": "markdown", "workers": options.workers, "ocr": "off"}
                    (root / "job.json").write_text(json.dumps(job))
                    seconds[delay].append(timed([*DOCPIPES, "run", root / "job.json"]))
                shutil.rmtree(root / "out")
    finally:
        bucket.drop()
    near, far = map(median, seconds.values())
    print(f"no delay {near:.2f} s; 30 ms a request {far:.2f} s, which is {near / far:.0%} of the speed")


if __name__ == "__main__":
    main()

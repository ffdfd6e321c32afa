"""A job shares one large container among its idle workers."""

import re

from tests.support import eventually, zipped

ARCHIVE = zipped({f"{n}.script": f"say child {n}.\npid\nsleep 0.02" for n in range(30)})


def test_several_workers_give_a_files_children_in_order(folder):
    def is_shared():
        name = f"{len(folder.outputs())}.zip"
        folder.put({name: ARCHIVE})
        folder.run(workers=3, parse_cache=0)
        text = folder.outputs()[f"{name}.txt"]
        assert re.findall(r"child (\d+)", text) == list(map(str, range(30)))
        return len(set(re.findall(r"^\d+$", text, re.MULTILINE))) > 1

    eventually(is_shared)  # on a busy machine, the first may end before other workers have started

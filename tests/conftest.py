import gc
import os
import sys
from functools import cache

import pytest
from hypothesis import settings

from docpipes import Supervisor

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# No client in any test may look for real credentials or a metadata service.
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    NO_GCE_CHECK="true",
)

# The tests start hundreds of interpreters, and each would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest_plugins = ["tests.servers", "tests.browsers"]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the test modules import stays to the end, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def aws_descriptions_read_once():
    """botocore reads megabytes of JSON about its services for each session, and each connector has a session."""
    import botocore.session

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(botocore.session, "create_loader", cache(botocore.session.create_loader))
        yield


@pytest.fixture(scope="session")
def supervisor():
    """Without OCR, so that no result depends on the engines that a machine has."""
    with Supervisor(workers=2, ocr="off") as shared:
        yield shared


@pytest.fixture
def parse(supervisor):
    """Parse a path, bytes or a binary file in a real sandboxed worker, with other passwords or OCR if given."""
    from msgspec.structs import replace

    from docpipes import ParseOptions

    def parse(source, name=None, content_type=None, parse_as=None, **changed):
        settings = replace(supervisor.settings, **changed) if changed else None
        options = ParseOptions(parse_as=parse_as, settings=settings)
        return supervisor.parse(source, name=name, content_type=content_type, options=options)

    return parse

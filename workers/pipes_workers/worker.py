"""A worker's life: take descriptors, write their documents' frames, and wait for more."""

import faulthandler
import gc
import socket
from contextlib import suppress

from pipes_core.supervisor.messages import Receiver, Request
from pipes_workers.channel import Channel
from pipes_workers.driver import Driver
from pipes_workers.toolbox import Toolbox

_REQUESTS = Receiver(list[Request])
# Parsers make many objects and few cycles.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def serve(control: socket.socket, frames: int, toolbox: Toolbox) -> None:
    faulthandler.enable(all_threads=False)
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    with suppress(EOFError, ConnectionError):
        while True:
            requests, descriptors = _REQUESTS.receive(control)
            settings = requests[0].settings or toolbox.settings
            channel = Channel(frames, control.fileno(), settings.limits)
            for request, descriptor in zip(requests, descriptors, strict=True):
                Driver(toolbox, settings, request, channel).run(descriptor)
            channel.ring()

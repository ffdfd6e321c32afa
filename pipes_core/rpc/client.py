"""Calls an external parser. What comes back is not yet trusted."""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

import grpc

from pipes_core.address import is_loopback
from pipes_core.errors import ConfigError, describe
from pipes_core.model.status import Reason, Status, failure
from pipes_core.rpc.generated.external_pb2 import DESCRIPTOR, ParseStreamRequest
from pipes_core.rpc.queue import MessageQueue
from pipes_core.settings import ExternalParserSettings
from pipes_core.units import format_size

_METHOD = f"/{DESCRIPTOR.services_by_name['ExternalParser'].full_name}/ParseStream"
# What an event costs in memory beyond its bytes, so that a flood of empty ones reaches the limit too.
_EVENT_OVERHEAD = 64
_REASONS = {
    grpc.StatusCode.DEADLINE_EXCEEDED: Reason.TIMEOUT,
    grpc.StatusCode.RESOURCE_EXHAUSTED: Reason.LIMIT,
    grpc.StatusCode.UNAVAILABLE: Reason.UNAVAILABLE,
    grpc.StatusCode.UNAUTHENTICATED: Reason.UNAVAILABLE,
    grpc.StatusCode.PERMISSION_DENIED: Reason.UNAVAILABLE,
    grpc.StatusCode.UNIMPLEMENTED: Reason.UNAVAILABLE,
}


@cache
def channel(parser: ExternalParserSettings, largest_message: int) -> grpc.Channel:
    """It connects when first used. Raises ConfigError."""
    is_local = is_loopback(parser.address.rpartition(":")[0].strip("[]"))
    options = [
        ("grpc.max_receive_message_length", largest_message),
        ("grpc.enable_http_proxy", int(not is_local)),
        # Calls fail at once between attempts to reconnect, which by default come up to two minutes apart.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 500),
    ]
    if not (parser.ca_file or not is_local if parser.tls is None else parser.tls):
        return grpc.insecure_channel(f"dns:///{parser.address}", options)
    try:
        authorities = Path(parser.ca_file).read_bytes() if parser.ca_file else None
    except OSError as error:
        raise ConfigError(f"external_parsers: cannot read {describe(error)}") from error
    return grpc.secure_channel(f"dns:///{parser.address}", grpc.ssl_channel_credentials(authorities), options)


class Exchange:
    """One call. A thread takes the answer as fast as it comes, so that a slow consumer never spends the deadline."""

    def __init__(self, content: MessageQueue, wake_up: threading.Event) -> None:
        self._content = content
        self._wake_up = wake_up
        self._cancel: Callable[[], bool] = lambda: False
        self.answer = MessageQueue()
        self.received = 0
        self.ending: Status | None = None
        """Why the call failed, if it did."""
        self.is_over = False

    def start(
        self, via: grpc.Channel, header: ParseStreamRequest.Header, token: str | None, seconds: float, allowance: int
    ) -> None:
        pieces = (ParseStreamRequest(data=piece) for piece in chain.from_iterable(iter(self._content.take, [])))
        method: grpc.StreamStreamMultiCallable[ParseStreamRequest, bytes]
        method = via.stream_stream(_METHOD, ParseStreamRequest.SerializeToString)
        metadata = (("authorization", f"Bearer {token}"),) if token else None
        call = method(chain([ParseStreamRequest(header=header)], pieces), timeout=seconds, metadata=metadata)
        self._cancel = call.cancel
        arguments = (call, token, seconds, allowance)
        threading.Thread(target=self._listen, args=arguments, name="docpipes-external", daemon=True).start()

    def close(self) -> None:
        self._cancel()
        self._content.close()
        self.answer.close()

    def _listen(self, call: Iterator[bytes], token: str | None, seconds: float, allowance: int) -> None:
        try:
            for message in call:
                self.received += len(message) + _EVENT_OVERHEAD
                if self.received > allowance:
                    self.ending = failure(Reason.LIMIT, f"its answer is larger than {format_size(allowance)}")
                    self._cancel()
                    return
                self.answer.put([message])
                self._wake_up.set()
        except grpc.RpcError as error:
            details = (error.details() or "").replace(token, "***") if token else error.details()
            reason = _REASONS.get(error.code(), Reason.CRASH)
            text = (
                f"it took more than {seconds:.3g} s" if reason is Reason.TIMEOUT else f"{error.code().name}: {details}"
            )
            self.ending = failure(reason, text)
        except OSError as error:
            self.ending = failure(Reason.LIMIT, f"its answer cannot be stored: {describe(error)}")
        finally:
            self.is_over = True
            self._wake_up.set()

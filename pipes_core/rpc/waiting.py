"""Tells whoever reads a stream that its worker is done, and only late external parsers are left to wait for."""

from collections.abc import Callable
from contextvars import ContextVar

on_waiting: ContextVar[Callable[[], object]] = ContextVar("on_waiting", default=lambda: None)
"""Set by the thread that reads the stream, and called on it, at most once for each parse."""

"""Does in the zygote the set-up that each fresh worker would otherwise repeat.

The zygote is not confined and all workers inherit its memory. So it reads only the small files in `samples`, which are
our own, with only our own detectors and parsers, and under default settings.
"""

import codecs
import os
import socket
from contextlib import suppress
from typing import cast

from msgspec.structs import replace

from pipes_core.charsets import guessed_codec
from pipes_core.errors import ConfigError
from pipes_core.registry import OUR_PACKAGES, Plugin
from pipes_core.settings import ParseSettings
from pipes_core.supervisor.messages import Boot, Request
from pipes_workers.channel import Channel
from pipes_workers.driver import Driver
from pipes_workers.plugins import LANGUAGE, Plugins
from pipes_workers.shared.patterns import compile_all
from pipes_workers.warm_up.heap import prepare_heap

SAMPLES = os.path.join(os.path.dirname(__file__), "samples")
_COMMON_CHARSETS = ("ascii", "latin-1", "cp437", "cp1252", "mac-roman", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


def warm_up(boot: Boot) -> None:
    """Fills the caches of Python, PDFium and our parsers, and loads what they import on first use."""
    settings = ParseSettings(ocr="off")
    parsers = {name: plugin for name, plugin in boot.parsers.items() if _is_ours(plugin)}
    detectors = list(filter(_is_ours, boot.detectors))
    plugins = Plugins(replace(boot, settings=settings, parsers=parsers, detectors=detectors, transforms=[]))
    with open(os.devnull, "wb") as nowhere:
        channel = Channel(nowhere.fileno(), cast("socket.socket", nowhere), settings.limits)  # it only writes to both
        for name in sorted(os.listdir(SAMPLES)):
            Driver(plugins, settings, Request(name), channel).run(os.open(os.path.join(SAMPLES, name), os.O_RDONLY))
    with suppress(ConfigError):
        LANGUAGE.load()
    compile_all()
    for charset in _COMMON_CHARSETS:
        codecs.lookup(charset)
    guessed_codec("Это не западный текст".encode("cp1251"))  # loads both detectors and their models
    prepare_heap()


def _is_ours(plugin: Plugin) -> bool:
    return plugin.registration.package in OUR_PACKAGES and not plugin.registration.extra

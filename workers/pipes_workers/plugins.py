"""The detectors, parsers, transforms, media types and spooling strategy that a zygote was booted with."""

from contextlib import suppress

from pipes_core.errors import ConfigError
from pipes_core.media_types import MediaTypeRegistry, default_registry
from pipes_core.parsing import Detector, Parser
from pipes_core.registry import OUR_PACKAGES, Registration
from pipes_core.settings import ParseSettings
from pipes_core.source import SpoolingStrategy
from pipes_core.supervisor.messages import Boot
from pipes_workers.transforms import Transform

LANGUAGE = Registration("pipes_workers.language:detect")


class Plugins:
    def __init__(self, boot: Boot) -> None:
        self.settings = boot.settings
        self.media_types = _media_types(boot.settings)
        self.spooling = _spooling(boot.settings, self.media_types)
        self.detectors: list[Detector] = [plugin.build() for plugin in boot.detectors]
        self.transforms: list[tuple[str, Transform]] = [
            (plugin.registration.target, plugin.build()) for plugin in boot.transforms
        ]
        self.ocr_engines = boot.ocr_engines
        for engine in self.ocr_engines.values():
            if engine.package not in OUR_PACKAGES:
                engine.load()
        self._registered = {self.media_types.canonical(name): plugin for name, plugin in boot.parsers.items()}
        self._parsers: dict[str, Parser] = {}
        # Other packages' parsers load now, so that a broken one stops the job before it starts.
        for name, plugin in self._registered.items():
            if plugin.options or not (plugin.registration.package in OUR_PACKAGES or plugin.registration.extra):
                self._load(name)

    def parser_for(self, media_type: str) -> Parser | None:
        """The parser of this type, or of its nearest ancestor that has one. Raises MissingExtraError."""
        *specific, unknown = self.media_types.lineage(media_type)
        names = (*specific, f"{media_type.partition('/')[0]}/*", unknown)
        return next((self._load(name) for name in names if name in self._registered), None)

    def transforms_for(self, settings: ParseSettings) -> list[tuple[str, Transform]]:
        """One parse may ask for the language although the others do not."""
        if settings.detect_language and not self.settings.detect_language:
            return [*self.transforms, (LANGUAGE.target, LANGUAGE.load())]
        return self.transforms

    def load_everything(self) -> None:
        for name, plugin in self._registered.items():
            with suppress(ConfigError):  # a document that needs this parser will say so
                if not plugin.registration.extra:
                    self._load(name)

    def _load(self, media_type: str) -> Parser:
        if media_type not in self._parsers:
            self._parsers[media_type] = self._registered[media_type].build()
        return self._parsers[media_type]


def _media_types(settings: ParseSettings) -> MediaTypeRegistry:
    source = Registration(settings.media_type_registry).load() if settings.media_type_registry else default_registry
    registry = source() if callable(source) else source
    if not isinstance(registry, MediaTypeRegistry):
        raise ConfigError(f"{settings.media_type_registry} is not a MediaTypeRegistry")
    for name, media_type in settings.media_types.items():
        registry.add(name, media_type.parent, media_type.extensions)
    return registry


def _spooling(settings: ParseSettings, registry: MediaTypeRegistry) -> SpoolingStrategy:
    spooling = settings.spooling_strategy
    kind = Registration(spooling.strategy).load() if spooling.strategy else SpoolingStrategy
    if not (isinstance(kind, type) and issubclass(kind, SpoolingStrategy)):
        raise ConfigError(f"{spooling.strategy} is not a subclass of SpoolingStrategy")
    return kind(spooling.spool_types, registry)

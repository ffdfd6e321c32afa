"""Adds detected languages to a kept parse, or takes them out, since only rows and chunks ask for them."""

from pipes_core.model.events import BlockEvent, DocumentEvent, EmbeddedPath, EnvelopeEvent, MetadataEvent, StatusEvent
from pipes_core.supervisor.parse import Batches


def without_languages(batches: Batches) -> Batches:
    for events in batches:
        if rest := [event for event in events if not (isinstance(event, MetadataEvent) and event.metadata.language)]:
            yield rest


def with_languages(batches: Batches) -> Batches:
    """As the transform `language` would have. It reads only text that has passed the checks."""
    from pipes_core.parsing.language import LanguageSample  # it loads a model

    samples: dict[EmbeddedPath, LanguageSample] = {}
    for events in batches:
        more: list[DocumentEvent] = []
        for event in events:
            path = event.embedded_path
            if isinstance(event, EnvelopeEvent):
                samples[path] = LanguageSample()
            elif path in samples and (
                isinstance(event, StatusEvent) or (isinstance(event, BlockEvent) and samples[path].add([event.block]))
            ):
                more += [MetadataEvent(found, embedded_path=path) for found in samples.pop(path).verdict()]
            more.append(event)
        yield more

"""The spaCy component. spaCy imports this for every pipeline that it makes, so the model is loaded only when used."""

import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from modeling_eppac.errors import EppacError
lazy from modeling_eppac import EppacPipeline

_MODEL_OPTIONS = ("effort", "threshold", "device", "dtype", "revision")


class RelationFinder:
    """Fills `doc._.relations` with the pipeline's results for `doc.ents`.

    Args:
        entity_labels: the spaCy labels of the entities to relate, or `None` for all.
        types: the model's type for a spaCy label. The model types all other entities itself.
        options: keywords for `EppacPipeline.from_pretrained`.
    """

    def __init__(
        self, model: str, entity_labels: list[str] | None, types: dict[str, str], options: dict[str, Any]
    ) -> None:
        self.model, self.entity_labels, self.types, self.options = model, entity_labels, types, options

    @cached_property
    def classify(self) -> EppacPipeline:
        """Loaded late, as `spacy.load` makes the component before it says where the saved copy of the model lies."""
        classify = EppacPipeline.from_pretrained(self.model, **self.options)
        known = classify.model.schema.types
        if unknown := set(self.types.values()).difference(known):
            raise EppacError(f'{self.model} has no type {min(unknown)!r}. In "types", map labels to any of {known}.')
        return classify

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1_000) -> Iterator[Doc]:
        for batch in minibatch(docs, size=batch_size):
            records = [self._record(doc) for doc in batch]
            for doc, record, relations in zip(batch, records, self.classify(records), strict=True):
                for relation in relations:
                    for end in (relation["subject"], relation["object"]):
                        end["index"] = record["entities"][end["index"]]["index"]
                # Plain data and not spans, so that a Doc can be serialized, as DocBin and n_process do.
                doc._.relations = relations
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.classify.save_pretrained(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> RelationFinder:
        self.model = str(Path(path).resolve())
        vars(self).pop("classify", None)
        return self

    def __getstate__(self) -> dict[str, Any]:
        # A worker process loads the model for itself.
        return {key: value for key, value in vars(self).items() if key != "classify"}

    def _record(self, doc: Doc) -> dict[str, Any]:
        if not doc.has_annotation("ENT_IOB"):
            # Not an error, as a component of the user's own may set entities only where it finds some.
            warnings.warn('Nothing has set doc.ents. Add "eppac" after "ner" or "entity_ruler".', stacklevel=1)
        entities = [
            {"start": span.start_char, "end": span.end_char, "type": self.types.get(span.label_), "index": index}
            for index, span in enumerate(doc.ents)
            if (self.entity_labels is None or span.label_ in self.entity_labels) and span.text.strip()
        ]
        return {"text": doc.text, "entities": entities}


@Language.factory(
    "eppac",
    default_config=dict.fromkeys(("entity_labels", "types", *_MODEL_OPTIONS)),
    requires=["doc.ents"],
    assigns=["doc._.relations"],
)
def make_relation_finder(
    nlp: Language,
    name: str,
    model: str,
    entity_labels: list[str] | None,
    types: dict[str, str] | None,
    effort: str | None,
    threshold: float | None,
    device: str | None,
    dtype: str | None,
    revision: str | None,
) -> RelationFinder:
    values = zip(_MODEL_OPTIONS, (effort, threshold, device, dtype, revision), strict=True)
    options = {key: value for key, value in values if value is not None}
    return RelationFinder(model, entity_labels, types or {}, options)


# At import, so that a process that only unpickles the component has it too.
if not Doc.has_extension("relations"):
    Doc.set_extension("relations", default=None)

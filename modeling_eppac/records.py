"""The record: one shape for training data, pipeline input and prediction files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, TypeGuard

from .errors import EppacError

NO_RELATION = "no_relation"
MAX_TEXT_LENGTH = 5_000_000
MAX_ENTITIES = 50_000
# A check for a dict is many times faster than one for the abstract class.
MAPPING = (dict, Mapping)

_ENTITY_KEYS = frozenset({"start", "end", "type"})
_RELATION_KEYS = frozenset({"subject", "object", "label"})
_RECORD_KEYS = frozenset({"text", "entities", "relations", "pairs"})


@dataclass(slots=True)
class Entity:
    """A mention at `text[start:end]`. `extra` holds the user's other fields."""

    start: int
    end: int
    type: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        typed = {} if self.type is None else {"type": self.type}
        return {"start": self.start, "end": self.end, **typed, **self.extra}


@dataclass(frozen=True, slots=True)
class Relation:
    """A label on an ordered pair of entity indices. `extra` holds its other fields, such as a score."""

    subject: int
    object: int
    label: str
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"subject": self.subject, "object": self.object, "label": self.label, **self.extra}


@dataclass(slots=True)
class Record:
    """A checked record. `place` names it in messages; `extra` holds `id` and the user's other fields."""

    text: str
    entities: list[Entity]
    relations: list[Relation] = field(default_factory=list)
    pairs: list[tuple[int, int]] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    place: str = field(default="record", compare=False)

    def to_dict(self) -> dict[str, Any]:
        asked = {} if self.pairs is None else {"pairs": [list(pair) for pair in self.pairs]}
        return {
            **self.extra,
            "text": self.text,
            "entities": [entity.to_dict() for entity in self.entities],
            "relations": [relation.to_dict() for relation in self.relations],
            **asked,
        }


def parse_record(data: Any, place: str = "record", *, labelled: bool = True) -> Record:
    """Check a record's fields. With `labelled=False` its relations are not even looked at."""
    if not isinstance(data, MAPPING):
        raise EppacError(f'{place}: expected an object with "text" and "entities", found {type(data).__name__}.')
    try:
        text = parse_text(data.get("text"))
        entities = _parse_entities(data.get("entities"), text)
        pairs = None if data.get("pairs") is None else _parse_pairs(data["pairs"], len(entities))
        relations = _parse_relations(data.get("relations"), len(entities), pairs) if labelled else []
    except EppacError as error:
        named = "" if data.get("id") is None else f" (id {data['id']!r})"
        raise EppacError(f"{place}{named}: {error}") from None
    return Record(text, entities, relations, pairs, _other_fields(data, _RECORD_KEYS), place)


def parse_text(text: Any) -> str:
    if not isinstance(text, str):
        raise EppacError(f'"text" must be a string, found {text!r:.60}.')
    if len(text) > MAX_TEXT_LENGTH:
        raise EppacError(f"the text has {len(text):,} characters and the limit is {MAX_TEXT_LENGTH:,}. Split it.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise EppacError(f"the text has half of a surrogate pair at offset {error.start}. Replace it.") from None
    return text


def find_mention(text: str, words: str, role: str, remedy: str) -> int:
    """The one offset at which `words` stand, preferring whole words to parts of longer ones."""
    escaped = re.escape(words)
    for pattern in (rf"(?<!\w)(?={escaped}(?!\w))", f"(?={escaped})") if words else ():
        starts = [match.start() for match in re.finditer(pattern, text)]
        if len(starts) == 1:
            return starts[0]
        if starts:
            raise EppacError(f"the {role} {words!r:.60} occurs at {starts[:10]}. {remedy}")
    raise EppacError(f"the {role} {words!r:.60} does not occur in the text. Spell it as the text does.")


def _parse_entities(entities: Any, text: str) -> list[Entity]:
    entities = _as_list(entities, '"entities"', '[{"start": 0, "end": 4}]')
    if len(entities) > MAX_ENTITIES:
        raise EppacError(f"there are {len(entities):,} entities and the limit is {MAX_ENTITIES:,}. Split the text.")
    return [_parse_entity(entity, text, index) for index, entity in enumerate(entities)]


def _parse_entity(entity: Any, text: str, index: int) -> Entity:
    start, end = (entity.get("start"), entity.get("end")) if isinstance(entity, MAPPING) else (None, None)
    if not (_is_integer(start) and _is_integer(end)):
        raise EppacError(f'entity {index} needs whole numbers for "start" and "end", found {entity!r:.80}.')
    start, end, kind, claimed = int(start), int(end), entity.get("type"), entity.get("text")
    if claimed is not None and text[start:end] != claimed:
        raise EppacError(f"entity {index} at ({start}, {end}) {_describe_mismatch(text, start, end, claimed)}")
    if not 0 <= start < end <= len(text):
        raise EppacError(
            f"entity {index} has the span ({start}, {end}), but spans need 0 <= start < end <= {len(text)}, the text's "
            "length. Count characters, with an exclusive end."
        )
    if text[start:end].isspace():
        raise EppacError(f"entity {index} at ({start}, {end}) covers only white space. Correct its offsets.")
    if kind is not None and not isinstance(kind, str):
        raise EppacError(f"entity {index} has the type {kind!r:.60}. Give its name as a string, or leave it out.")
    return Entity(start, end, kind or None, _other_fields(entity, _ENTITY_KEYS))


def _other_fields(data: Mapping[str, Any], own_keys: frozenset[str]) -> dict[str, Any]:
    return {} if own_keys.issuperset(data) else {key: value for key, value in data.items() if key not in own_keys}


def _describe_mismatch(text: str, start: int, end: int, claimed: Any) -> str:
    found = f"covers {text[start:end]!r:.80}, not its text {claimed!r:.80}."
    if text[start : end + 1] == claimed:
        return f"{found} The end is exclusive: use {end + 1}."
    if text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le", "replace") == claimed:
        return f"{found} These offsets count UTF-16 units, as browsers do: count characters."
    return f"{found} Count characters, with an exclusive end."


def _parse_pairs(pairs: Any, entity_count: int) -> list[tuple[int, int]]:
    parsed = []
    for index, pair in enumerate(_as_list(pairs, '"pairs"', "[[0, 1]]")):
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise EppacError(f"pair {index} must be two entity indices such as [0, 1], found {pair!r:.60}.")
        parsed.append(_parse_ends(pair[0], pair[1], entity_count, f"pair {index}"))
    return list(dict.fromkeys(parsed))


def _parse_relations(relations: Any, entity_count: int, pairs: list[tuple[int, int]] | None) -> list[Relation]:
    example = '[{"subject": 0, "object": 1, "label": "works_for"}]'
    labelled_pairs = set(pairs or ())
    parsed = []
    for index, relation in enumerate(_as_list([] if relations is None else relations, '"relations"', example)):
        name = f"relation {index}"
        if not isinstance(relation, MAPPING) or not isinstance(relation.get("label"), str) or not relation["label"]:
            raise EppacError(f'{name} needs a name as its "label", as in {example}; found {relation!r:.80}.')
        ends = _parse_ends(relation.get("subject"), relation.get("object"), entity_count, name)
        if pairs is not None and ends not in labelled_pairs:
            raise EppacError(f'{name} joins {list(ends)}, which "pairs" does not list. Add it there.')
        parsed.append(Relation(*ends, relation["label"], _other_fields(relation, _RELATION_KEYS)))
    return list(dict.fromkeys(parsed))


def _parse_ends(subject: Any, object_: Any, entity_count: int, name: str) -> tuple[int, int]:
    for role, index in (("subject", subject), ("object", object_)):
        if not _is_integer(index) or not 0 <= index < entity_count:
            raise EppacError(
                f"{name} has the {role} {index!r:.60}, but the record has {entity_count} entities. "
                'Give an index into "entities", counted from 0.'
            )
    if subject == object_:
        raise EppacError(f"{name} joins entity {subject} to itself. Give two different entities.")
    return int(subject), int(object_)


def _as_list(value: Any, name: str, example: str) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise EppacError(f"{name} must be a list such as {example}, found {value!r:.60}.")
    return value


def _is_integer(value: Any) -> TypeGuard[int]:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))

"""Points an existing card at a new name. It edits in place, as parsing and dumping would lose a user's changes."""

import json
import re

import yaml

_METADATA = re.compile(r"\ufeff?\s*---\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)", re.DOTALL)
_USAGE = re.compile(
    r"""pipeline\(\s*(?:task\s*=\s*)?["']relation-classification["'],(?:[^()]*?\bmodel\s*=)?\s*"""
    r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
)


def rename_card(text: str, name: str) -> str:
    """The card with `name` in its usage example and `model-index`. A part that the user removed stays away."""
    if usage := _USAGE.search(text):
        # Later examples may load this model again, or another one, which keeps its name.
        loads = rf"""((?:\bmodel\s*=|from_pretrained\(|classification["'],)\s*){re.escape(usage[1])}"""
        text = re.sub(loads, lambda call: call[1] + json.dumps(name, ensure_ascii=False), text)
    if (metadata := _METADATA.match(text)) and (node := _find_indexed_name(metadata[1])):
        start, end = (metadata.start(1) + mark.index for mark in (node.start_mark, node.end_mark))
        # A block scalar's span takes in the line break after it.
        end = start + len(text[start:end].rstrip())
        text = text[:start] + json.dumps(name, ensure_ascii=False) + text[end:]
    return text


def _find_indexed_name(metadata: str) -> yaml.Node | None:
    try:
        index = _child(yaml.compose(metadata, yaml.SafeLoader), "model-index")
    except yaml.YAMLError:
        # The Hub checks the metadata of a push, and says what is wrong with it.
        return None
    return _child(index.value[0], "name") if isinstance(index, yaml.SequenceNode) and index.value else None


def _child(node: yaml.Node | None, key: str) -> yaml.Node | None:
    entries = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for name, value in entries if name.value == key), None)

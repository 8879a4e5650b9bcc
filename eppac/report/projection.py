"""The paper's Figure 5 for a trained model: prompt answers in two dimensions, around their templates.

With the default dot product, a template is a direction and not a place, and a projection that ignores the templates
leaves them all near the origin. So the templates are spread evenly on a circle, and each pulls an answer its way by
their similarity. For the dot product, that is a linear projection of the answer.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from eppac.report.findings import Findings
from modeling_eppac.arrays import Array
from modeling_eppac.records import NO_RELATION
from modeling_eppac.sweeps import sweep
from modeling_eppac.windows import WindowedText

MAX_PANELS = 9
RELATIONS_PER_PANEL = 5
POINTS_PER_CLASS = 80
_SAMPLED_RECORDS = 2_000
_SAMPLED_PAIRS = 200_000


@dataclass
class Panel:
    """Some classes of one route. `points` is (n, 2), `templates` (classes, 2), and `members` indexes `classes`."""

    route: int
    classes: list[str]
    points: Array
    members: Array
    templates: Array


def project_answers(findings: Findings) -> list[Panel]:
    """Panels for the routes with the most relations. A pair's class is its gold one, or else the predicted one."""
    sample = _sample_records(findings)
    text = findings.classify.preprocess([findings.inputs[index] for index in sample])
    groups = sorted(_groups(findings, text, sample), key=lambda group: -group[0])[:MAX_PANELS]
    return [_project(findings, text, route, pairs) for _, route, pairs in groups]


def _sample_records(findings: Findings) -> list[int]:
    sample, pairs = [], 0
    for index in random.Random(0).sample(range(len(findings.inputs)), min(len(findings.inputs), _SAMPLED_RECORDS)):
        sample.append(index)
        pairs += len(findings.inputs[index].entities) ** 2
        if pairs > _SAMPLED_PAIRS:
            break
    return sample


def _groups(
    findings: Findings, text: WindowedText, sample: list[int]
) -> Iterator[tuple[int, int, dict[str, list[int]]]]:
    """For each possible panel: how many related pairs it has, its route, and the pairs of each of its classes."""
    for index, by_class in _pairs_by_route(findings, text, sample).items():
        route = findings.schema.routes[index]
        allowed = findings.schema.classes if route.allowed is None else route.allowed
        relations = [name for name in allowed if name != NO_RELATION and by_class[name] and route.checkpoint]
        relations.sort(key=lambda name: -len(by_class[name]))
        for start in range(0, len(relations), RELATIONS_PER_PANEL):
            shown = relations[start : start + RELATIONS_PER_PANEL]
            count = sum(len(by_class[name]) for name in shown)
            # A lone template has nothing to be told from.
            rivals = [name for name in allowed if name == NO_RELATION or (len(shown) == 1 and name not in shown)]
            if len(shown := rivals[:1] + shown) > 1:
                yield count, index, {name: by_class[name][:POINTS_PER_CLASS] for name in shown}


def _pairs_by_route(findings: Findings, text: WindowedText, sample: list[int]) -> dict[int, dict[str, list[int]]]:
    schema = findings.schema
    labels: dict[tuple[int, int, int], set[str]] = defaultdict(set)
    for index in sample:
        for relation in (findings.gold if findings.has_gold else findings.predictions)[index]["relations"]:
            for pair in findings.pairs_of(relation["subject"], relation["object"], relation["label"]):
                labels[index, *pair].add(relation["label"])
    class_of = {frozenset(schema.labels_of(name)): name for name in schema.classes}
    records = text.mentions.record_of[text.pairs[:, 0]]
    ends = text.pairs - text.mentions.entity_offsets[records, None]
    pairs: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, (index, pair) in enumerate(zip(np.array(sample)[records].tolist(), ends.tolist(), strict=True)):
        if name := class_of.get(frozenset(labels.get((index, *pair), [NO_RELATION]))):
            pairs[findings.route_of(findings.predictions[index], *pair)][name].append(number)
    return pairs


def _project(findings: Findings, text: WindowedText, route: int, pairs: dict[str, list[int]]) -> Panel:
    member_of = {pair: member for member, some in enumerate(pairs.values()) for pair in some}
    order, answers, similarities = _ask(findings, text, route, np.array(sorted(member_of)), list(pairs))
    angles = np.pi + 2 * np.pi * np.arange(len(pairs)) / len(pairs)
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    # The directions sum to zero, so a log-probability pulls just as the similarity behind it does.
    points = similarities @ directions
    radius = float(np.median(np.linalg.norm(points, axis=1))) or 1.0
    if len(pairs) == 2:
        points[:, 1] = _main_spread(answers, points[:, 0]) * radius / 2
    return Panel(route, list(pairs), points, np.array([member_of[pair] for pair in order]), directions * radius)


@torch.inference_mode()
def _ask(findings: Findings, text: WindowedText, index: int, pairs: Array, classes: list[str]) -> tuple[Array, ...]:
    """The pairs in the order of their reading, their prompt answers, and their log-probabilities for `classes`."""
    route = findings.schema.routes[index]
    model = findings.classify.model.checkpoint(findings.schema.checkpoints[findings.schema.route_checkpoints[index]])
    bank = model.bank("relation")
    columns = [bank.labels.index(name) for name in classes]
    order, answers, scores = [], [], []

    def keep_answers(_: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        answers.append(inputs[0].float().cpu().numpy())

    with bank.register_forward_pre_hook(keep_answers):
        for batch in sweep(model, text, pairs[:0], pairs, None):
            order.append(batch.pairs.ids)
            routes = np.full((len(batch.pairs.ids), 1), route.bank)
            scores.append(batch.log_probabilities("relation", batch.pairs, routes)[:, 0, columns])
    return np.concatenate(order), np.concatenate(answers), np.concatenate(scores)


def _main_spread(answers: Array, across: Array) -> Array:
    """Two templates span only a line. The other axis is the first principal component of what that leaves open."""
    known = np.column_stack([np.ones(len(across)), across])
    rest = answers - known @ np.linalg.lstsq(known, answers)[0]
    spread = np.linalg.svd(rest, full_matrices=False)[0][:, 0]
    return spread * np.sqrt(len(spread)) if len(spread) > 2 else np.zeros(len(spread))

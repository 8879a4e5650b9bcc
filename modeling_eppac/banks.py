"""Template banks: one learnt template for each label, compared with a prompt answer."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

from .arrays import Array
from .configuration import PromptCentralizingConfig

# Cosines and distances barely differ between fresh templates, so their scale starts high and is learnt.
_STARTING_SCALES = {"cosine": 16.0, "euclidean": 4.0, "manhattan": 0.5}


def similarity(measure: str, answers: Tensor, templates: Tensor) -> Tensor:
    """(answers, size) and (templates, size) to (answers, templates). Higher is closer."""
    if measure == "cosine":
        return functional.normalize(answers, dim=1) @ functional.normalize(templates, dim=1).T
    if measure in ("euclidean", "manhattan"):
        power = 2 if measure == "euclidean" else 1
        # The matrix-product shortcut is chosen by batch size and rounds differently.
        return -torch.cdist(answers, templates, p=power, compute_mode="donot_use_mm_for_euclid_dist")
    return answers @ templates.T


class TemplateBank(nn.Module):
    """The templates of one set of labels, for any number of routes.

    A route's template is the label's shared template plus the route's own offset, where it has one. With the `dense`
    measure the answer goes through a hidden layer, and `templates` are the weights of the output layer.
    """

    def __init__(self, spec: dict[str, Any], answer_size: int, config: PromptCentralizingConfig) -> None:
        super().__init__()
        self.labels: list[str] = spec["labels"]
        self.routes: list[dict[str, Any]] = spec.get("routes") or [{"allowed": None, "own": []}]
        self.measure, self.standardize = config.similarity, config.standardize_scores
        self.hidden = None
        if self.measure == "dense":
            self.hidden = nn.Linear(answer_size, (config.encoder or {})["hidden_size"])
            answer_size = self.hidden.out_features
        self.templates = nn.Parameter(torch.empty(len(self.labels), answer_size))
        own_count = sum(len(route["own"]) for route in self.routes)
        self.offsets = nn.Parameter(torch.empty(own_count, answer_size)) if own_count else None
        self.route_bias = nn.Parameter(torch.empty(len(self.routes), len(self.labels))) if own_count else None
        is_scaled = self.standardize or self.measure in _STARTING_SCALES
        self.log_scale = nn.Parameter(torch.empty(1)) if is_scaled else None

    def initialize(self) -> None:
        if self.hidden is None:
            initialization.uniform_(self.templates, 0.0, 0.1)
        else:
            initialization.normal_(self.templates, std=0.02)
        for parameter in (self.offsets, self.route_bias):
            if parameter is not None:
                initialization.zeros_(parameter)
        if self.log_scale is not None:
            scale = 2.0 if self.standardize else _STARTING_SCALES[self.measure]
            initialization.constant_(self.log_scale, math.log(scale))

    def forward(self, answers: Tensor, routes: Tensor) -> Tensor:
        """(n, size) answers, each on (n, k) routes, to (n, k, labels) logits; -inf where a route forbids a label."""
        with torch.autocast(answers.device.type, enabled=False):
            answers = answers.to(self.templates.dtype)
            if self.hidden is not None:
                answers = torch.tanh(self.hidden(answers))
            used_routes, route_places = routes.unique(return_inverse=True)
            rows = used_routes.cpu().numpy()
            allowed, cells = (torch.as_tensor(table[rows], device=answers.device) for table in self._tables)
            used_cells, cell_places = cells.unique(return_inverse=True)
            scores = similarity(self.measure, answers, self._templates_of(used_cells))
            scores = scores.gather(1, cell_places[route_places].flatten(1)).unflatten(1, (routes.shape[1], -1))
            allowed = allowed[route_places]
            if self.standardize:
                scores = _standardize(scores, allowed)
            if self.log_scale is not None:
                scores = scores * self.log_scale.exp()
            if self.route_bias is not None:
                scores = scores + functional.embedding(routes, self.route_bias)
            return scores.masked_fill(~allowed, -math.inf)

    def _templates_of(self, cells: Tensor) -> Tensor:
        offsets, labels = cells // len(self.labels), cells % len(self.labels)
        templates = self.templates.index_select(0, labels)
        if self.offsets is None:
            return templates
        return templates + self.offsets.index_select(0, (offsets - 1).clamp(min=0)) * (offsets > 0)[:, None]

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        """(routes, labels) twice: what is allowed, and the cell, which is label + labels * (1 + offset or 0)."""
        ids = {label: index for index, label in enumerate(self.labels)}
        allowed = np.zeros((len(self.routes), len(ids)), bool)
        own = np.zeros_like(allowed)
        for index, route in enumerate(self.routes):
            allowed[index, [ids[label] for label in route["allowed"] or ids]] = True
            own[index, [ids[label] for label in route["own"]]] = True
        return allowed, np.arange(len(ids)) + len(ids) * own * own.cumsum().reshape(own.shape)


def _standardize(scores: Tensor, allowed: Tensor) -> Tensor:
    """Eq. 5: zero mean and unit variance over the labels of one answer, never over the batch."""
    count = allowed.sum(-1, keepdim=True)
    centred = (scores - (scores * allowed).sum(-1, keepdim=True) / count) * allowed
    return centred * torch.rsqrt(centred.square().sum(-1, keepdim=True) / count + 1e-5)

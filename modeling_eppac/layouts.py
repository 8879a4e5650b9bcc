"""The three ways to get a prompt answer out of a text that has been read.

A question is one row of integers: the index of its row of text, then the token span of each of its one or two mentions.
Each layout maps (n, 3) or (n, 5) questions to (n, width, hidden) answers.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration import PromptCentralizingConfig
from .passes import TextPass

# Tokens between two mentions. Overlapping mentions fall under the first bound.
_DISTANCE_BOUNDS = (0, 1, 2, 3, 4, 5, 8, 12, 16, 24, 32, 64)


class PromptLayout(nn.Module):
    """The answer is the encoder's output at the masks of a text prompt. A question's span is that of its masks."""

    def __init__(self, config: PromptCentralizingConfig, hidden_size: int) -> None:
        super().__init__()
        self.mask_count = config.mask_count
        self.widths = {"type": config.mask_count, "relation": config.mask_count}

    def forward(self, text: TextPass, questions: Tensor) -> Tensor:
        masks = questions[:, 1:2] + torch.arange(self.mask_count, device=questions.device)
        return text.final_states(questions[:, 0], masks)


class SkimLayout(nn.Module):
    """Slots start as the mean state of a span: one for an entity; for a pair, its mentions and the words between."""

    def __init__(self, config: PromptCentralizingConfig, hidden_size: int) -> None:
        super().__init__()
        self.widths = {"type": 1, "relation": 3}
        self.roles = nn.Embedding(4, hidden_size)
        self.distances = nn.Embedding(len(_DISTANCE_BOUNDS) + 1, hidden_size)

    def forward(self, text: TextPass, questions: Tensor) -> Tensor:
        if questions.shape[1] == 3:
            rows = questions[:, 0]
            return text.run_slots(rows, _span_means(text, rows, questions[:, None, 1:]) + self.roles.weight[:1])

        # One group serves both directions: roles follow reading order, and the answers swap places for the reverse.
        _, subject_start, subject_end, object_start, object_end = questions.T
        is_reverse = (subject_start > object_start) | ((subject_start == object_start) & (subject_end > object_end))
        in_order = torch.where(is_reverse[:, None], questions[:, [0, 3, 4, 1, 2]], questions)
        groups, group_of = _distinct(in_order)
        rows, first, second = groups[:, 0], groups[:, 1:3], groups[:, 3:5]
        gap = second[:, 0] - first[:, 1]
        # With no word between the mentions, the middle slot starts from the tokens where they meet.
        meeting = torch.stack([second[:, 0] - 1, second[:, 0] + 1], dim=1)
        between = torch.where(gap[:, None] > 0, groups[:, 2:4], meeting)
        distance = self.distances(torch.bucketize(gap, gap.new_tensor(_DISTANCE_BOUNDS), right=True))
        slots = _span_means(text, rows, torch.stack([first, between, second], dim=1))
        answers = text.run_slots(rows, slots + self.roles.weight[1:] + distance[:, None])
        places = 3 * group_of[:, None] + rows.new_tensor([[0, 1, 2], [2, 1, 0]])[is_reverse.long()]
        return functional.embedding(places, answers.flatten(0, 1))


class ReadLayout(nn.Module):
    """The text has one mention marked. The answer is the two marks, and two mask slots at the other mention's ends.

    A question has the marked span first. Where a sixth column says that this is the object, the halves swap places.
    """

    def __init__(self, config: PromptCentralizingConfig, hidden_size: int) -> None:
        super().__init__()
        self.widths = {"relation": 4}
        self.mask_token_id = config.mask_token_id
        self.roles = nn.Embedding(2, hidden_size)

    def forward(self, text: TextPass, questions: Tensor) -> Tensor:
        marked, marked_of = _distinct(questions[:, :3])
        others, other_of = _distinct(questions[:, [0, 3, 4]])
        to_last_token = questions.new_tensor([0, 1])
        marks = text.final_states(marked[:, 0], marked[:, 1:] - to_last_token).index_select(0, marked_of)
        positions = (others[:, 1:] - to_last_token).flatten()
        slots = text.embed(torch.full_like(positions, self.mask_token_id), positions).unflatten(0, (-1, 2))
        slots = text.run_slots(others[:, 0], slots + self.roles.weight).index_select(0, other_of)
        answers = torch.cat([marks, slots], dim=1)
        return torch.where(questions[:, 5:].any(dim=1)[:, None, None], answers.roll(2, dims=1), answers)


LAYOUTS: dict[str, type[PromptLayout | SkimLayout | ReadLayout]] = {
    "prompt": PromptLayout,
    "skim": SkimLayout,
    "read": ReadLayout,
}


def _distinct(questions: Tensor) -> tuple[Tensor, Tensor]:
    """As `unique(dim=0)`, which is slow: pack each question into one integer first."""
    base = int(questions[:, 1:].max()) + 1
    powers = base ** torch.arange(questions.shape[1] - 1, -1, -1, device=questions.device)
    keys, inverse = (questions * powers).sum(dim=1).unique(return_inverse=True)
    distinct = questions.new_empty(len(keys), questions.shape[1])
    distinct[inverse] = questions
    return distinct, inverse


def _span_means(text: TextPass, rows: Tensor, spans: Tensor) -> Tensor:
    """(n, k, 2) spans of (n,) rows to (n, k, hidden)."""
    starts = (text.token_index[rows, :1] + spans[..., 0]).flatten()
    lengths = (spans[..., 1] - spans[..., 0]).flatten()
    offsets = lengths.cumsum(0) - lengths
    tokens = torch.repeat_interleave(starts - offsets, lengths)
    tokens = tokens + torch.arange(len(tokens), device=rows.device)
    return functional.embedding_bag(tokens, text.slot_layer_states, offsets).unflatten(0, spans.shape[:2])

"""The encoder's forward pass, split so that slots can be run later against the text's keys and values.

It uses the stock encoder's own modules. Hidden states are packed as (tokens, hidden), so that dense layers see almost
no padding; only attention gathers them into padded tiles.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from .operations import attend, dropout

_SLOTS_PER_TILE = 24
# The CPU's matrix library compiles a kernel for each new shape. Few shapes save that time, and keep its cache from
# fragmenting the heap.
_PACKED_MULTIPLE = 16

KeysAndValues = tuple[Tensor, Tensor]


@dataclass
class Tiles:
    """Who attends to whom. `queries` (tiles, q) and `keys` (tiles, k) index packed states, `mask` is (tiles, 1, q or
    1, k), and `results` picks the real queries out of the flattened tiles."""

    queries: Tensor
    keys: Tensor
    mask: Tensor
    results: Tensor


class TextPass:
    """Rows of text after the encoder has read them. The text never attends to slots, so this serves any number."""

    def __init__(self, encoder: Any, input_ids: Tensor, attention_mask: Tensor, slot_layer: int) -> None:
        self._encoder = encoder
        self._is_token = attention_mask.bool()
        results = _round_up(self._is_token.flatten().nonzero()[:, 0])
        self.token_index = (self._is_token.flatten().cumsum(0) - 1).clamp(min=0).view_as(input_ids)
        tiles = Tiles(self.token_index, self.token_index, self._is_token[:, None, None, :], results)
        hidden = self.embed(input_ids.flatten()[results], results % input_ids.shape[1])

        self._kept: list[tuple[Any, KeysAndValues]] = []
        layers = encoder.encoder.layer
        for depth, layer in enumerate(layers):
            rounded, keys_and_values = _project(layer, hidden)
            if depth == slot_layer:
                self.slot_layer_states = hidden
            if depth >= slot_layer:
                self._kept.append((layer, keys_and_values))
            # The last layer is finished only for the few tokens that `final_states` is asked for.
            if depth < len(layers) - 1:
                hidden = self._run_layer(layer, hidden, rounded, keys_and_values, tiles)
        self._last_layer_input = hidden

    def embed(self, token_ids: Tensor, positions: Tensor) -> Tensor:
        config = self._encoder.config
        position_ids = positions[None] + first_position(config.model_type, config.pad_token_id)
        segments = torch.zeros_like(position_ids)
        return self._encoder.embeddings(token_ids[None], token_type_ids=segments, position_ids=position_ids)[0]

    def final_states(self, rows: Tensor, positions: Tensor) -> Tensor:
        """The encoder's output at (n, k) positions of (n,) rows: (n, k, hidden)."""
        layer, keys_and_values = self._kept[-1]
        hidden = self._last_layer_input.index_select(0, _round_up(self.token_index[rows[:, None], positions].flatten()))
        tiles = self._tile(rows, positions.shape[1], with_own_group=False)
        hidden = self._run_layer(layer, hidden, hidden, keys_and_values, tiles)
        return hidden[: positions.numel()].unflatten(0, positions.shape)

    def run_slots(self, rows: Tensor, slots: Tensor) -> Tensor:
        """Take (groups, k, hidden) slots from the slot layer to the top. Each sees its row's text and its own group."""
        tiles = self._tile(rows, slots.shape[1], with_own_group=True)
        hidden = _round_up(slots.flatten(0, 1))
        for layer, (text_keys, text_values) in self._kept:
            rounded, (keys, values) = _project(layer, hidden)
            both = torch.cat([text_keys, keys]), torch.cat([text_values, values])
            hidden = self._run_layer(layer, hidden, rounded, both, tiles)
        return hidden[: len(slots) * slots.shape[1]].view_as(slots)

    def _tile(self, rows: Tensor, width: int, *, with_own_group: bool) -> Tiles:
        """Deal the groups of each row into tiles of one size, so that a crowded row does not pad all the others."""
        device = rows.device
        counts = torch.bincount(rows, minlength=len(self.token_index))
        per_tile = max(1, min(int(counts.max()), _SLOTS_PER_TILE // width))
        tile_counts = (counts + per_tile - 1) // per_tile
        tile_rows = torch.repeat_interleave(tile_counts)
        padding = tile_counts * per_tile - counts
        places = rows.argsort(stable=True).argsort() + (padding.cumsum(0) - padding)[rows]
        results = (places[:, None] * width + torch.arange(width, device=device)).flatten()
        queries = results.new_zeros(len(tile_rows) * per_tile * width)
        queries[results] = torch.arange(len(results), device=device)
        queries = queries.view(len(tile_rows), per_tile * width)
        keys, mask = self.token_index[tile_rows], self._is_token[tile_rows, None, None, :]
        if with_own_group:
            group = torch.arange(per_tile * width, device=device) // width
            same_group = (group[:, None] == group).expand(len(tile_rows), 1, -1, -1)
            keys = torch.cat([keys, queries + len(self._last_layer_input)], dim=1)
            mask = torch.cat([mask.expand(-1, -1, len(group), -1), same_group], dim=3)
        return Tiles(queries, keys, mask, _round_up(results))

    def _run_layer(self, layer: Any, hidden: Tensor, rounded: Tensor, seen: KeysAndValues, tiles: Tiles) -> Tensor:
        if layer.training and layer.gradient_checkpointing:
            return checkpoint(_attend_and_feed, layer, hidden, rounded, *seen, tiles, use_reentrant=False)
        return _attend_and_feed(layer, hidden, rounded, *seen, tiles)


def first_position(model_type: str, pad_token_id: int) -> int:
    """RoBERTa and XLM-R number their positions from just after the padding id."""
    return 0 if model_type == "bert" else pad_token_id + 1


def _round_up(packed: Tensor) -> Tensor:
    """Add a few rows of zeros, which nothing attends to."""
    return torch.cat([packed, packed.new_zeros(-len(packed) % _PACKED_MULTIPLE, *packed.shape[1:])])


def _project(layer: Any, hidden: Tensor) -> tuple[Tensor, KeysAndValues]:
    """The states in the format of the matrix products, rounded once for all three, and their keys and values."""
    device = hidden.device.type
    rounded = hidden.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else hidden
    return rounded, (layer.attention.self.key(rounded), layer.attention.self.value(rounded))


def _attend_and_feed(layer: Any, hidden: Tensor, rounded: Tensor, keys: Tensor, values: Tensor, tiles: Tiles) -> Tensor:
    attention = layer.attention.self

    def gather(states: Tensor, index: Tensor) -> Tensor:
        heads = (attention.num_attention_heads, attention.attention_head_size)
        return states.index_select(0, index.flatten()).view(*index.shape, *heads).transpose(1, 2)

    queries = gather(attention.query(rounded), tiles.queries)
    attended = attend(queries, gather(keys, tiles.keys), gather(values, tiles.keys), tiles.mask)
    attended = attended.transpose(1, 2).reshape(-1, hidden.shape[1]).index_select(0, tiles.results)
    hidden = _add_and_normalize(layer.attention.output, attended, hidden)
    return _add_and_normalize(layer.output, layer.intermediate(hidden), hidden)


def _add_and_normalize(block: Any, update: Tensor, hidden: Tensor) -> Tensor:
    return block.LayerNorm(hidden + dropout(block.dense(update), block.dropout.p if block.training else 0))

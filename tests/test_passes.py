import pytest
import torch
from transformers import AutoModel

from modeling_eppac.passes import TextPass

LENGTHS = [9, 4, 7]


@pytest.fixture(params=["roberta", "bert", "xlm-roberta"])
def stock(request, encoders):
    return AutoModel.from_pretrained(encoders[request.param])


@pytest.fixture
def rows(stock):
    torch.manual_seed(0)
    mask = torch.arange(max(LENGTHS)) < torch.tensor(LENGTHS)[:, None]
    return torch.randint(5, 90, mask.shape).masked_fill(~mask, stock.config.pad_token_id), mask


@torch.no_grad()
def test_without_slots_the_pass_equals_the_stock_encoder(stock, rows):
    input_ids, mask = rows
    expected = stock(input_ids, attention_mask=mask.long()).last_hidden_state
    ours = TextPass(stock, input_ids, mask, slot_layer=1).final_states(torch.arange(3), torch.arange(9).expand(3, -1))
    torch.testing.assert_close(ours[mask], expected[mask], atol=1e-5, rtol=0)


@pytest.mark.parametrize("slot_layer", [0, 1, 2])
@pytest.mark.parametrize("width", [1, 3])
@torch.no_grad()
def test_slots_on_kept_keys_equal_a_plain_masked_pass(stock, rows, slot_layer, width):
    input_ids, mask = rows
    # Out of order, with one row that fills several tiles and one with no slot.
    slot_rows = torch.tensor([2, *[0] * 30, 2])
    slots = torch.randn(len(slot_rows), width, stock.config.hidden_size)
    ours = TextPass(stock, input_ids, mask, slot_layer).run_slots(slot_rows, slots)

    for row in (0, 2):
        length, own = LENGTHS[row], slots[slot_rows == row]
        text = stock(input_ids[row : row + 1, :length], output_hidden_states=True).hidden_states[slot_layer]
        hidden = torch.cat([text, own.flatten(0, 1)[None]], dim=1)
        group = torch.cat([torch.full((length,), -1), torch.arange(len(own)).repeat_interleave(width)])
        visible = (group == -1) | (group == group[:, None])
        for layer in stock.encoder.layer[slot_layer:]:
            hidden = layer(hidden, torch.where(visible, 0, torch.finfo().min)[None, None])
        torch.testing.assert_close(ours[slot_rows == row], hidden[0, length:].view_as(own), atol=1e-5, rtol=0)

import pytest
import tiny
import torch
from torch.nn import functional
from transformers import pipeline

import modeling_eppac
from modeling_eppac.errors import EppacError
from modeling_eppac.int8 import Int8Linear, has_int8_kernels
from modeling_eppac.operations import attend, dropout

needs_int8 = pytest.mark.skipif(not has_int8_kernels(torch.device("cpu")), reason="needs an x86 CPU with AVX2")


def test_attention_in_bf16_equals_the_fused_kernel():
    torch.manual_seed(0)
    states, mask = torch.randn(3, 2, 4, 5, 16).bfloat16(), torch.arange(5) < torch.tensor([3, 5])[:, None, None, None]
    expected = functional.scaled_dot_product_attention(*states.float(), attn_mask=mask)
    torch.testing.assert_close(attend(*states, mask).float(), expected, atol=0.03, rtol=0)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(401, 501), 0.1)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.9])
    # Each random number serves four neighbours.
    assert [(dropped.flatten()[lane::4] == 0).float().mean() for lane in range(4)] == pytest.approx([0.1] * 4, abs=0.01)


def test_a_cpu_without_bf16_stays_in_fp32(shared_bundle, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    skimmer = tiny.load(shared_bundle, dtype="auto", device="cpu").model.checkpoint("skimmer")
    assert {parameter.dtype for parameter in skimmer.parameters()} == {torch.float32}


def test_int8_is_refused_without_its_kernels(shared_bundle, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", lambda: False)
    with pytest.raises(EppacError, match="int8 needs an x86 CPU with AVX2"):
        tiny.load(shared_bundle, dtype="int8")(tiny.RECORDS[0])


@needs_int8
def test_int8_neither_overflows_nor_lets_one_token_change_another():
    linear = torch.nn.Linear(64, 8)
    torch.nn.init.ones_(linear.weight)
    states = torch.tensor([[1e4], [1e-2], [0], [-1]]).repeat(1, 64)
    torch.testing.assert_close(Int8Linear(linear)(states), linear(states))


@needs_int8
def test_int8_gives_nearly_the_same_answers(shared_bundle, tagger):
    classify = pipeline(modeling_eppac.configuration.TASK, model=str(shared_bundle), dtype="int8", device="cpu")
    for rounded, exact in zip(classify(tiny.RECORDS), tiny.load(shared_bundle)(tiny.RECORDS), strict=True):
        assert tiny.scores(rounded) == pytest.approx(tiny.scores(exact), abs=0.05)
        assert not exact or tiny.scores(rounded) != tiny.scores(exact)
    assert [item["label"] for item in classify("Mira joined Tolvex.", ner=tagger)] == ["works_for"]

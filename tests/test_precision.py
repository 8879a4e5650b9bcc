import pickle

import pytest
import tiny
import torch
from torch.nn import functional
from transformers import BertConfig, BertModel, pipeline

import modeling_eppac
from modeling_eppac import operations, precision
from modeling_eppac.bf16 import Bf16Linear
from modeling_eppac.errors import EppacError
from modeling_eppac.int8 import Int8Linear, has_int8_kernels
from modeling_eppac.operations import attend, dropout

CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not has_int8_kernels(CPU), reason="needs an x86 CPU with AVX2")
needs_bf16 = pytest.mark.skipif(not precision.native_half_precision(CPU), reason="needs a CPU with native bf16")


def test_attention_in_bf16_equals_the_fused_kernel(monkeypatch):
    monkeypatch.setattr(operations, "has_amx", lambda: False)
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


@pytest.mark.parametrize(
    ("name", "has_amx", "expected"),
    [("Intel Xeon", True, torch.bfloat16), ("Intel Xeon", False, torch.float32), ("AMD EPYC", False, torch.bfloat16)],
)
def test_an_intel_cpu_takes_bf16_only_with_amx(monkeypatch, name, has_amx, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"cpu_name": name})
    monkeypatch.setattr(precision, "has_amx", lambda: has_amx)
    assert precision.default_dtype(CPU) == expected


@needs_bf16
@pytest.mark.parametrize("activation", ["gelu", "relu"])
def test_bf16_layers_equal_the_stock_ones(activation):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1}
    encoder = BertModel(BertConfig(**sizes, vocab_size=8, hidden_act=activation, initializer_range=0.2))
    layer, states = encoder.encoder.layer[0], torch.randn(5, 32)
    torch.nn.init.normal_(layer.output.dense.bias)
    expected = layer.output.dense(layer.intermediate(states))
    precision.round_matrices(encoder, torch.bfloat16, CPU)
    assert isinstance(layer.output.dense, Bf16Linear)
    torch.testing.assert_close(layer.output.dense(layer.intermediate(states)).float(), expected, atol=0.04, rtol=0)


@pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="needs oneDNN's x86 kernels")
@pytest.mark.parametrize("with_gelu", [False, True])
def test_the_private_kernels_behind_bf16_equal_a_stock_layer(monkeypatch, with_gelu):
    """In fp32, so that a change in torch also shows on a CPU without bf16."""
    monkeypatch.setattr(torch.Tensor, "bfloat16", torch.Tensor.float)
    torch.manual_seed(0)
    linear, states = torch.nn.Linear(48, 80), torch.randn(32, 48)
    with torch.inference_mode():
        expected = functional.gelu(linear(states)) if with_gelu else linear(states)
        torch.testing.assert_close(Bf16Linear(linear, with_gelu=with_gelu)(states), expected)


@pytest.mark.parametrize("dtype", ["auto", pytest.param("int8", marks=needs_int8)])
def test_a_used_pipeline_can_be_sent_to_another_process(shared_bundle, dtype):
    classify = tiny.load(shared_bundle, dtype=dtype, device="cpu")
    results = classify(tiny.RECORDS)
    assert pickle.loads(pickle.dumps(classify))(tiny.RECORDS) == results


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

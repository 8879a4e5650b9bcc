import pytest
import tiny
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.05), ("float16", 0.05)])
def test_a_gpu_gives_the_answers_of_a_cpu(bundle, dtype, tolerance):
    inputs = [*tiny.RECORDS, *map(tiny.untyped, tiny.RECORDS)]
    on_gpu = tiny.load(bundle, device="cuda", dtype=dtype)(inputs, effort="full")
    for found, expected in zip(on_gpu, tiny.load(bundle, device="cpu")(inputs, effort="full"), strict=True):
        assert tiny.scores(found) == pytest.approx(tiny.scores(expected), abs=tolerance)


@pytest.mark.parametrize("half", ["bf16", "fp16"])
def test_mixed_precision_on_a_gpu_trains_a_bundle_that_a_cpu_can_run(encoder, tmp_path, half):
    classify = tiny.load(tiny.memorise(encoder, tmp_path / "bundle", **{half: True}), device="cpu")
    found = classify([tiny.untyped(each) for each in tiny.RECORDS])
    assert list(map(tiny.triples, found)) == list(map(tiny.gold_triples, tiny.RECORDS))

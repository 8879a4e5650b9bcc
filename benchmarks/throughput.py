"""How well a bundle uses the hardware: in bulk prediction against bare matrix products, and in a training step
against the stock encoder."""

import random
import time
from argparse import ArgumentParser
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.tables import print_table
from eppac.reading import read_records
from eppac_training import RecipeSettings
from eppac_training.examples import collate
from eppac_training.gold import without_types
from eppac_training.planning import plan_run
from eppac_training.starting_point import StartingPoint
from modeling_eppac import EppacPipeline
from modeling_eppac.bf16 import Bf16Linear
from modeling_eppac.cascade import EFFORTS
from modeling_eppac.records import Record


def seconds(work: Callable[[], Any], device: torch.device) -> float:
    start = time.perf_counter()
    work()
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter() - start


def ceiling(device: torch.device, dtype: torch.dtype) -> float:
    """The best operations a second, over square products and those of an encoder's widest layer."""
    rates = []
    size = 2_048 if device.type == "cpu" else 8_192
    for rows, inner, columns in [(size, size, size), (size, 768, 3_072)]:
        left, right = (torch.randn(count, inner, device=device, dtype=dtype) for count in (rows, columns))
        best = min(seconds(partial(nn.functional.linear, left, right), device) for _ in range(10))
        rates.append(2 * rows * inner * columns / best)
    return max(rates)


def bulk_prediction(classify: EppacPipeline, records: list[dict[str, Any]], effort: str) -> tuple[float, float]:
    """Records a second, and the dense layers' operations a second, for a stream from records in to results out."""
    classify(records[:64], effort=effort)
    operations = []

    def count(layer: Any, inputs: tuple[Tensor], _: Tensor) -> None:
        operations.append(2 * inputs[0].numel() * layer.out_features)

    modules = (each for name in classify.model.checkpoint_names for each in classify.model.checkpoint(name).modules())
    hooks = [module.register_forward_hook(count) for module in modules if isinstance(module, nn.Linear | Bf16Linear)]
    taken = seconds(lambda: deque(classify(iter(records), effort=effort), maxlen=0), classify.device)
    for hook in hooks:
        hook.remove()
    return len(records) / taken, sum(operations) / taken


def training_steps(classify: EppacPipeline, records: list[Record], steps: int) -> dict[str, float]:
    """Tokens of text a second. Both train the same weights on the same batches, and the stock encoder has no slots."""
    settings = RecipeSettings(encoder=classify.model.source, reader="never")
    _, (job,) = plan_run(records, records[:1], StartingPoint(settings), settings, {})
    device, dtype = classify.device, classify.model.compute_dtype
    model = classify.model.load_checkpoint("skimmer").to(device).train()
    model.encoder.get_input_embeddings().requires_grad_(False)
    optimizer = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], 1e-5, fused=True)
    losses: dict[str, Callable[[dict[str, Tensor]], Tensor]] = {
        "skimmer": lambda batch: model(**batch).loss,
        "stock encoder": lambda batch: model.encoder(batch["input_ids"], batch["attention_mask"])[0][:, 0, 0].mean(),
    }

    def step(name: str, batch: dict[str, Tensor]) -> None:
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            loss = losses[name](batch)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    chance, tokens, taken = random.Random(0), 0, dict.fromkeys(losses, 0.0)
    for index in range(-3, steps):  # three to warm up
        rows = chance.choices(range(len(job.train)), k=job.fields["per_device_train_batch_size"])
        batch = {name: tensor.to(device) for name, tensor in collate([job.train[row] for row in rows]).items()}
        tokens += int(batch["attention_mask"].sum()) * (index >= 0)
        for name in losses:
            taken[name] += seconds(partial(step, name, batch), device) * (index >= 0)
    return {name: tokens / each for name, each in taken.items()}


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("data", help="labelled records")
    parser.add_argument("--copies", type=int, default=1, help="predict this many copies of the data")
    parser.add_argument("--effort", choices=EFFORTS, default="fast")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--steps", type=int, default=10, help="training steps to time, or 0")
    arguments = parser.parse_args(argv)
    classify = EppacPipeline.from_pretrained(arguments.bundle, dtype=arguments.dtype)
    records = read_records(arguments.data)
    # A repeated text would be read only once.
    copies = [
        {**record.to_dict(), "text": f"{record.text}\n\n{copy}"}
        for copy in range(arguments.copies)
        for record in without_types(records)
    ]
    rate, operations = bulk_prediction(classify, copies, arguments.effort)
    rows, dtype = [["Sentences a second", f"{rate:,.1f}"]], classify.model.compute_dtype
    if dtype.is_floating_point:
        most = ceiling(classify.device, dtype)
        rows.append(["Share of the matrix-product ceiling", f"{operations / most:.0%} of {most / 1e9:,.0f} GFLOP/s"])
    if dtype.is_floating_point and arguments.steps:
        rates = training_steps(classify, records, arguments.steps)
        rows += [[f"Training tokens a second, {name}", f"{each:,.0f}"] for name, each in rates.items()]
    print_table(["Measure", f"{classify.device}, {torch.get_num_threads()} threads, {dtype}"], rows)


if __name__ == "__main__":
    main()

"""Time RaNet beside its direct form at the published sizes, with seeded weights.

On a GPU, also time a training step of 32.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch

from ranet.models.presets import load_preset
from ranet_core.network import RaNet

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from direct_form import DirectForm

PRESETS = ("charades/i3d-finetune-dynamic+gat", "tacos/dynamic+gat", "activitynet/dynamic+gat")
WORDS = 10


def milliseconds(*jobs: Callable[[], object], rounds: int = 7) -> list[float]:
    """Run the jobs in turn, so that a busy moment slows them all, and return each one's median."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, own in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            own.append(1000 * (time.perf_counter() - began))
    return [median(own) for own in times]


def inputs(network: RaNet, batch: int) -> list[torch.Tensor]:
    snippets = torch.randn(batch, network.config.snippets, network.config.feature_size)
    words, mask = torch.randn(batch, WORDS, 300), torch.ones(batch, WORDS, dtype=torch.bool)
    return [torch.nn.functional.normalize(snippets, dim=-1), words, mask]


@torch.inference_mode()
def time_queries(name: str, network: RaNet) -> None:
    snippets, words, mask = inputs(network, 1)
    direct, choices = DirectForm(network), network.choices(snippets)
    gap = (direct(snippets, words, mask) - network.score(choices, words, mask)).abs().max()
    slow, first, second = milliseconds(
        lambda: direct(snippets, words, mask),
        lambda: network(snippets, words, mask),
        lambda: network.score(choices, words, mask),
    )
    print(
        f"{name}: direct {slow:.0f} ms, first query {first:.0f} ms, second {second:.0f} ms, "
        f"{slow / second:.1f}x, logits within {gap:.0e}"
    )


def time_training(name: str, network: RaNet) -> None:
    batch = [tensor.cuda() for tensor in inputs(network, 32)]
    optimiser = torch.optim.Adam(network.cuda().train().parameters())

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            logits = network(*batch)
        optimiser.zero_grad()
        logits.float().square().mean().backward()
        optimiser.step()
        torch.cuda.synchronize()

    print(
        f"{name}: {milliseconds(step, rounds=21)[0]:.0f} ms a step, {torch.cuda.get_device_name()}"
    )


def main() -> None:
    for name in PRESETS:
        torch.manual_seed(0)
        network = RaNet(load_preset(name).network).eval()
        for key, parameter in network.named_parameters():
            if key.endswith("gamma"):
                parameter.data.fill_(0.5)
        time_queries(name, network)
        if torch.cuda.is_available():
            time_training(name, network)


if __name__ == "__main__":
    main()

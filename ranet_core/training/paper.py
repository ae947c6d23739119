"""Training the paper's network, so that a run can stop at any step and go on as if it had not."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter

from ranet_core.config import Preset
from ranet_core.data.batches import QueryDataset, collate
from ranet_core.errors import RanetError
from ranet_core.files import replacing
from ranet_core.inference import predict
from ranet_core.metrics import mean_scores, query_scores
from ranet_core.network import RaNet
from ranet_core.progress import OnProgress, Progress
from ranet_core.training.initialisation import standardise_inputs
from ranet_core.training.loss import scaled_iou_loss
from ranet_core.training.processes import Processes

LAST_CHECKPOINT = "last.pt"
SAVE_EVERY_SECONDS = 300.0
MAX_GRADIENT_NORM = 10
PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


@dataclass(frozen=True, slots=True)
class EpochReport:
    epoch: int
    loss: float
    scores: dict[str, float]
    """On the validation split."""
    is_best: bool


@dataclass(slots=True)
class _Position:
    step: int = 0
    best_score: float = -1
    epoch_loss: float = 0


def default_precision(device: torch.device) -> str:
    if device.type != "cuda":
        return "float32"
    return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"


class Trainer:
    """Shuffling and dropout follow from the seed and the step, so no random state needs saving."""

    def __init__(
        self,
        preset: Preset,
        folder: Path,
        processes: Processes,
        seed: int,
        precision: str,
        workers: int,
    ) -> None:
        self._preset, self._folder, self._processes = preset, folder, processes
        self._seed, self._dtype, self._workers = seed, PRECISIONS[precision], workers
        torch.manual_seed(seed)
        self.network = RaNet(preset.network).to(processes.device)
        self._optimiser = torch.optim.Adam(
            self.network.parameters(), fused=processes.device.type == "cuda"
        )
        self._scaler = torch.GradScaler(processes.device.type, enabled=precision == "float16")
        self._at = _Position()
        self._saved_at = time.monotonic()
        if (folder / LAST_CHECKPOINT).exists():
            self._restore()

    def run(
        self,
        train: QueryDataset,
        validation: QueryDataset,
        ties_hit: bool,
        on_epoch: Callable[[EpochReport], None],
        on_progress: OnProgress,
    ) -> None:
        """Train to the preset's last epoch. Only the leader's `on_epoch` is called."""
        settings, processes, at = self._preset.training, self._processes, self._at
        if settings.standardise and at.step == 0:
            picks = np.random.default_rng(self._seed).permutation(len(train))[:32]
            batch = collate([train[index] for index in picks])
            standardise_inputs(self.network, *(part.to(processes.device) for part in batch[:3]))
        steps = math.ceil(len(train) / settings.batch_size)
        model = (
            nn.parallel.DistributedDataParallel(self.network)
            if processes.size > 1
            else self.network
        )
        with closing(_Curves(self._folder / "tensorboard", at.step, processes.leads)) as curves:
            for epoch in range(at.step // steps + 1, settings.epochs + 1):
                rate = settings.learning_rate * 0.1 ** sum(epoch >= e for e in settings.rate_drops)
                self._optimiser.param_groups[0]["lr"] = rate
                task = f"Training, epoch {epoch} of {settings.epochs}"
                for batch, weight in self._batches(train, epoch, at.step % steps):
                    if at.step and time.monotonic() > self._saved_at + SAVE_EVERY_SECONDS:
                        self._save()
                    on_progress(Progress(task, at.step % steps, steps))
                    loss = self._step(model, batch, weight)
                    at.step, at.epoch_loss = at.step + 1, at.epoch_loss + loss / steps
                    curves.add("train", {"loss": loss, "learning rate": rate}, at.step)
                scores = self._validate(validation, ties_hit, on_progress)
                curves.add("validation", scores, at.step)
                if processes.leads:
                    on_epoch(
                        EpochReport(epoch, at.epoch_loss, scores, scores["mIoU"] > at.best_score)
                    )
                at.best_score, at.epoch_loss = max(at.best_score, scores["mIoU"]), 0
                self._save()

    def _batches(
        self, data: QueryDataset, epoch: int, skip: int
    ) -> Iterator[tuple[list[Tensor], float]]:
        """Yield this process's share of each batch, with the weight that keeps the mean right."""
        order, processes = (
            np.random.default_rng([self._seed, epoch]).permutation(len(data)),
            self._processes,
        )
        size = self._preset.training.batch_size
        batches = [order[first : first + size].tolist() for first in range(0, len(data), size)][
            skip:
        ]
        shares = [batch[processes.rank :: processes.size] for batch in batches]
        weights = [
            len(own) * processes.size / len(all_) for own, all_ in zip(shares, batches, strict=True)
        ]
        loader = DataLoader(
            data,
            batch_sampler=[share or [0] for share in shares],  # An idle process still takes part.
            collate_fn=collate,
            num_workers=self._workers,
        )
        return zip(loader, weights, strict=True)

    def _step(self, model: nn.Module, batch: list[Tensor], weight: float) -> float:
        device = self._processes.device
        snippets, words, mask, ious = (part.to(device) for part in batch)
        seed = np.random.SeedSequence([self._seed, self._at.step, self._processes.rank])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        model.train()
        with torch.autocast(device.type, self._dtype, enabled=self._dtype != torch.float32):
            logits = model(snippets, words, mask)
        loss = scaled_iou_loss(
            logits, ious, self.network.grid.valid, self._preset.training.iou_range
        )
        if not loss.isfinite():
            raise RanetError("Training diverged. Try a lower learning rate, or float32 precision.")
        self._optimiser.zero_grad()
        self._scaler.scale(loss * weight).backward()
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        return loss.item()

    def _validate(
        self, data: QueryDataset, ties_hit: bool, on_progress: OnProgress
    ) -> dict[str, float]:
        own = range(self._processes.rank, len(data), self._processes.size)
        ranked = predict(self.network, data, own, self._preset.nms_threshold, None, on_progress)
        scores = [
            query_scores(spans, data.examples[index].annotation.windows, ties_hit)
            for index, spans in zip(own, ranked, strict=True)
        ]
        return mean_scores(self._processes.gather(scores))

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        if self._processes.leads:
            state = {
                "network": self.network.state_dict(),
                "optimiser": self._optimiser.state_dict(),
                "scaler": self._scaler.state_dict(),
                "position": asdict(self._at),
            }
            with (
                replacing(self._folder / LAST_CHECKPOINT) as temporary,
                temporary.open("wb") as file,
            ):
                torch.save(state, file)

    def _restore(self) -> None:
        state = torch.load(self._folder / LAST_CHECKPOINT, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])
        self._at = _Position(**state["position"])


class _Curves:
    """TensorBoard's files. After a resume, it forgets the steps that were lost."""

    def __init__(self, folder: Path, step: int, enabled: bool) -> None:
        self._writer = SummaryWriter(str(folder), purge_step=step + 1) if enabled else None

    def add(self, group: str, values: dict[str, float], step: int) -> None:
        if self._writer:
            for name, value in values.items():
                self._writer.add_scalar(f"{group}/{name}", value, step)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

"""Train the default head. CLIPS is a folder of SigLIP 2 features: see the model card."""

import argparse
from pathlib import Path

import torch

from feature_extractors.siglip import siglip_weights
from feature_extractors.siglip.text import SiglipTextEncoder
from ranet.cli.terminal import progress_bars
from ranet_core.head.splices import CaptionedClips
from ranet_core.head.training import train_head
from ranet_resources import DEFAULT_HEAD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, metavar="CLIPS")
    parser.add_argument("--out", type=Path, default=DEFAULT_HEAD)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # Sums then add up in one order, whatever the number of cores.
    clips = CaptionedClips.load(arguments.clips)
    sentences = DEFAULT_HEAD.with_name("caption_bank.txt").read_text(encoding="utf-8").splitlines()
    with progress_bars() as on_progress:
        weights = siglip_weights()
        weights.download(on_progress)
        caption_bank = SiglipTextEncoder(weights).encode(sentences)
        head = train_head(clips, caption_bank, arguments.steps, arguments.seed, on_progress)
    head.save(arguments.out)


if __name__ == "__main__":
    main()

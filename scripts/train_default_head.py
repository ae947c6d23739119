"""Train the default head. CLIPS is a folder of SigLIP 2 features: see the model card."""

import argparse
from pathlib import Path

import torch

from feature_extractors.siglip import SPACE, siglip_weights
from feature_extractors.siglip.text import SiglipTextEncoder
from ranet.cli.terminal import progress_bars
from ranet.home import Home
from ranet.models.card import Card, model_folder, save_model
from ranet_core.training.head import train_head
from ranet_core.training.splices import CaptionedClips
from ranet_resources import CAPTION_BANK, DEFAULT_HEAD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, metavar="CLIPS")
    parser.add_argument("--name", help="store it as a model of this name, not as the shipped head")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--relation-blocks", type=int, default=1, choices=(0, 1), help="0 to ablate"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # Sums then add up in one order, whatever the number of cores.
    clips = CaptionedClips.load(arguments.clips)
    sentences = CAPTION_BANK.read_text(encoding="utf-8").splitlines()
    with progress_bars() as on_progress:
        weights = siglip_weights(Home.locate().weights)
        weights.download(on_progress)
        caption_bank = SiglipTextEncoder(weights).encode(sentences)
        head = train_head(
            clips,
            caption_bank,
            arguments.steps,
            arguments.seed,
            on_progress,
            arguments.relation_blocks,
        )
    if arguments.name:
        card = Card("tuned", "default", None, SPACE)
        save_model(model_folder(Home.locate(), arguments.name), card, head.state_dict())
    else:
        head.save(DEFAULT_HEAD)


if __name__ == "__main__":
    main()

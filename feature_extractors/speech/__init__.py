"""What is said in a video: from its subtitles, or from Whisper (Radford et al., 2022)."""

from dataclasses import dataclass
from pathlib import Path

from feature_extractors.download import hub_address
from feature_extractors.weights import HubWeights, WeightFile, Weights

REPO = "openai/whisper-base"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
FILES = {
    "config.json": (1983, "a153c53883a6799b"),
    "generation_config.json": (3807, "444b3f636d2fff89"),
    "tokenizer.json": (2_480_466, "27fc476bfe7f17299480be2273fc0608"),
    "model.safetensors": (
        290_403_936,
        "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    ),
}

Word = tuple[float, float, str]
"""Its start and end in seconds, and its text."""


@dataclass(frozen=True, slots=True)
class Line:
    """A subtitle or a transcribed sentence, on the picture's clock."""

    start_seconds: float
    end_seconds: float
    text: str
    words: tuple[Word, ...] = ()
    """Only a transcription times each word."""


def whisper_weights(folder: Path) -> Weights:
    files = tuple(
        WeightFile(name, hub_address(REPO, REVISION, name), *facts) for name, facts in FILES.items()
    )
    return HubWeights(
        "whisper", "Whisper base", "Apache-2.0", files, folder / "whisper", REPO, REVISION
    )

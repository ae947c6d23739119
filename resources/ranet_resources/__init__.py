"""Data that ships with RaNet Search."""

from pathlib import Path

FOLDER = Path(__file__).parent
DEFAULT_HEAD = FOLDER / "default_head" / "head.safetensors"
PICTURE_HEAD = DEFAULT_HEAD.with_name("picture_head.safetensors")
CHEVRON = FOLDER / "chevron.svg"
ICON = FOLDER / "icon.svg"
PRESETS = FOLDER / "presets"
CAPTION_BANK = DEFAULT_HEAD.with_name("caption_bank.txt")
SAMPLE_VIDEO = FOLDER / "sample" / "sample.mp4"
SAMPLE_QUERIES = (
    "a cat looks at the camera",
    "a rocket on the launch pad",
    "a cup of coffee",
    "an astronaut smiles",
)

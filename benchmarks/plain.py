"""The plain pipeline: the baseline for speed, built as comparable tools are.

OpenCV reads the file, and one frame a second goes through `transformers` at float32, 8 at a time.
"""

import sys
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import AutoTokenizer, SiglipModel

from feature_extractors.siglip import REPO, REVISION


class PlainPipeline:
    def __init__(self) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model = SiglipModel.from_pretrained(REPO, revision=REVISION).to(self.device)

    @cached_property
    def tokenizer(self) -> AutoTokenizer:
        return AutoTokenizer.from_pretrained(REPO, revision=REVISION)

    def index(self, path: Path) -> torch.Tensor:
        capture = cv2.VideoCapture(str(path))
        step = round(capture.get(cv2.CAP_PROP_FPS))
        vectors, batch, count = [], [], 0
        while capture.grab():
            if count % step == step // 2:
                small = cv2.resize(capture.retrieve()[1], (224, 224), interpolation=cv2.INTER_AREA)
                batch.append(small[..., ::-1])
            if len(batch) == 8:
                vectors.append(self.encode(batch))
                batch = []
            count += 1
        return torch.cat([*vectors, *([self.encode(batch)] if batch else [])])

    @torch.inference_mode()
    def encode(self, pictures: list[np.ndarray]) -> torch.Tensor:
        pixels = (
            torch.from_numpy(np.stack(pictures)).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1
        )
        return torch.nn.functional.normalize(self.model.vision_model(pixels).pooler_output).cpu()

    @torch.inference_mode()
    def query(self, sentence: str, vectors: torch.Tensor) -> torch.Tensor:
        tokens = self.tokenizer(
            [sentence.lower()], padding="max_length", max_length=64, return_tensors="pt"
        )
        text = self.model.text_model(tokens.input_ids.to(self.device)).pooler_output
        return vectors @ torch.nn.functional.normalize(text)[0].cpu()


if __name__ == "__main__":  # A plain query in a new process: SENTENCE FEATURES.npy
    print(PlainPipeline().query(sys.argv[1], torch.from_numpy(np.load(sys.argv[2]))).argmax())

"""Show where indexing spends the processor's time: on decoding, and on the pictures it encodes."""

import argparse
import time
from pathlib import Path

from feature_extractors.siglip import siglip_weights
from feature_extractors.siglip.extractor import SiglipExtractor
from feature_extractors.video import VideoReader
from feature_extractors.video.seconds import each_second
from ranet.home import Home


def profile(video: Path, home: Home) -> str:
    extractor, encoded = SiglipExtractor(siglip_weights(Home.locate().weights), home.cache), []
    began = time.process_time()
    with VideoReader(video) as reader:
        seconds = sum(each.frame.rgb((224, 224)) is not None for each in each_second(reader, 0))
    middle = time.process_time()
    hook = extractor.runtime.tower.register_forward_hook(lambda *_: encoded.append(1))
    with VideoReader(video) as reader:
        list(extractor.extract(reader))
    hook.remove()
    decoding, both = (1000 * t / seconds for t in (middle - began, time.process_time() - middle))
    return (
        f"{video.name}: a second takes {both:.0f} ms of processor time, {decoding:.0f} to decode; "
        f"{len(encoded) / seconds:.0%} of seconds are encoded"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    for video in parser.parse_args().videos:
        print(profile(video, Home.locate()))


if __name__ == "__main__":
    main()

"""Measure transcription on synthesised speech: its speed, and whether phrases are then found.

Each sentence is spoken as a lead-in and a five-word phrase, so that the phrase's start is known.
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import machine, ratio, row, seconds
from transformers import pipeline

from feature_extractors.speech import REPO, REVISION
from feature_extractors.video.sound import read_sound
from ranet import Library

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from spoken import RATE, load_voice, say, write_with_sound

SENTENCES = """
When the storm had passed, | nobody could find the boat.
According to the committee, | prices will rise in autumn.
She told me afterwards that | her brother had moved abroad.
If you look closely, | you can see the stitches.
For most of that decade, | the factory made only bicycles.
In the second experiment, | we doubled the water pressure.
My earliest memory is that | the kitchen smelled of oranges.
Before we go any further, | please switch off your phones.
The captain explained that | fog had delayed our departure.
Although it was raining, | thousands of people came anyway.
What surprised the judges was | how quietly the choir began.
At the top of the hill, | an old windmill still stands.
To cut a long story short, | they sold the family farm.
Once the dough has risen, | divide it into eight pieces.
The report concludes that | the bridge needs urgent repairs.
Every Sunday morning, | grandfather wound all the clocks.
With ten minutes remaining, | the visitors scored another goal.
As the doctor said, | sleep matters more than diet.
On the way back from school, | we rescued an injured pigeon.
The trouble with this plan is | somebody has to pay first.
Long before the railway came, | coal travelled here by canal.
During the interview, | he never mentioned his daughter.
Next week on the programme, | we visit a desert observatory.
Much to my embarrassment, | I had forgotten the tickets.
Under the new agreement, | workers get longer summer holidays.
Just behind those trees, | wolves were seen last winter.
The curator believes that | this portrait is a forgery.
After several failed attempts, | the engine finally started again.
From the beginning of March, | the library closes at seven.
All things considered, | it was a wonderful journey.
"""


def record(path: Path, voice_name: str) -> dict[str, float]:
    voice, sounds, starts, now = load_voice(voice_name), {}, {}, 1.0
    for line in SENTENCES.strip().splitlines():
        lead, phrase = line.split(" | ")
        for text, pause in ((lead, 0.0), (phrase, 0.7)):
            sounds[now] = sound = say(voice, text)
            starts[phrase] = now + (np.abs(sound) > 0.05).argmax() / RATE
            now += len(sound) / RATE + pause
    write_with_sound(path, [np.zeros((32, 32, 3), np.uint8)] * (int(now) + 2), sounds)
    return starts


def main() -> None:
    print(machine())
    plain = pipeline("automatic-speech-recognition", REPO, revision=REVISION, dtype="float32")
    with TemporaryDirectory() as home, Library(home) as library:
        library.models.install(["whisper"])
        _ = library._speech._transcriber
        for voice in ("ljspeech", "john"):
            starts = record(video := Path(home, f"{voice}.mp4"), voice)
            length = library.add(video)[0].duration_seconds
            sound = (
                np.concatenate(list(read_sound(video, 0, 0, 16_000))).mean(1, np.float32) / 32768
            )
            ours = seconds(lambda video=video: library.add(video, speech=True))
            for title, options in (("its defaults", {}), ("no beam search", {"num_beams": 1})):
                slow = seconds(partial(plain, sound, return_timestamps=True, **options))
                row(f"{voice}: {length:.0f} s, plain with {title}", "2x", ratio(slow, ours))
            firsts = {phrase: library.find(f'"{phrase}"', video)[0] for phrase in starts}
            missed = [
                p for p, m in firsts.items() if not m.text or abs(m.start_seconds - starts[p]) > 1
            ]
            found = f"{len(starts) - len(missed)} of {len(starts)}"
            row(f"{voice}: phrases found first, within 1 s", "90%", f"{found} {missed or ''}")


if __name__ == "__main__":
    main()

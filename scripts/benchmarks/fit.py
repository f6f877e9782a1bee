"""Local Fit's prediction beside a real call with the share of speech that it assumes."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from harness import row, sotto, table
from speech import RATE, load_clips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    length = 60 * RATE * parser.parse_args().minutes
    began = time.monotonic()
    predicted = sotto("fit", "--load", "1", "--json").lines[0]["capacity"]
    print(f"The speech part of the test took {time.monotonic() - began:.0f} s, loading included.")

    tracks, position = np.random.default_rng(1).normal(0, 0.001, (2, length)), 0
    for index, clip in enumerate(load_clips(1, 0)):
        if position + len(clip.audio) < length:
            tracks[index % 2, position : position + len(clip.audio)] += clip.audio
        position += int(len(clip.audio) / 0.6)
    with tempfile.TemporaryDirectory() as work:
        files = Path(work, "mic.wav"), Path(work, "system.wav")
        for file, audio in zip(files, tracks, strict=True):
            soundfile.write(file, audio, RATE)
        run = sotto("listen", "--mic", files[0], "--system", files[1], "--json")
    table("Local Fit", "Predicted", "Measured", "Off by")
    for name, guess, measured in [
        ("Cores", predicted["cores"], run.cpu_seconds / run.lines[-1]["seconds"]),
        ("Peak memory, GB", predicted["bytes"] / 1e9, run.peak_megabytes / 1000),
    ]:
        row(name, f"{guess:.2f}", f"{measured:.2f}", f"{100 * (guess / measured - 1):+.0f}%")


if __name__ == "__main__":
    main()

"""Calls on loudspeakers: the far side leaks into the microphone, and both sides talk."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import jiwer
import numpy as np
import peers
import soundfile
from harness import row, sotto, table
from scipy.signal import fftconvolve
from speech import OPTIONS, PARAKEET, RATE, Audio, Clip, load_clips, word_errors


@dataclass
class Room:
    decibels_down: float
    late: float
    reverberation: float
    distorted: bool = False

    def __str__(self) -> str:
        plain = f"{self.decibels_down} dB down, {self.late * 1000:.0f} ms late"
        fault = ", distorting, 20 ppm drift" if self.distorted else ""
        return f"{plain}, RT60 {self.reverberation} s{fault}"

    def echo(self, far: Audio) -> Audio:
        time = np.arange(int(self.reverberation * RATE)) / RATE
        response = np.random.default_rng(2).normal(size=len(time))
        response *= 1000 ** (-time / self.reverberation)
        # As much sound arrives by reflection as directly.
        response[0] = np.linalg.norm(response)
        played = far
        if self.distorted:
            positions = np.arange(4 * len(far)) / 4
            fine = np.fft.irfft(np.fft.rfft(np.tanh(3 * far)), len(positions))
            played = np.interp(np.arange(len(far)) * (1 + 20e-6), positions, fine)
        heard = np.pad(fftconvolve(played, response), (int(self.late * RATE), 0))[: len(far)]
        echo: Audio = heard * far.std() / heard.std() * 10 ** (-self.decibels_down / 20)
        return echo


ROOMS = [Room(3, 0.02, 0.3), Room(3, 0.3, 0.5), Room(10, 0.12, 0.4), Room(20, 0.2, 0.3)]
ROOMS.append(Room(6, 0.08, 0.3, distorted=True))


def conversation(clips: list[Clip]) -> tuple[Audio, Audio, list[Clip], list[Clip]]:
    """The far side talks throughout, and the user talks over every second clip of it."""
    ordered = sorted((c for c in clips if 4 < len(c.audio) / RATE < 12), key=lambda c: c.path)
    theirs, own = ordered[:8], ordered[-4:]
    far, near = np.zeros((2, 200 * RATE), np.float32)
    position = RATE // 2
    for index, clip in enumerate(theirs):
        far[position : position + len(clip.audio)] = 0.05 * clip.audio / clip.audio.std()
        if index % 2:
            spoken = own[index // 2].audio
            near[position : position + len(spoken)] += 0.05 * spoken / spoken.std()
        position += len(clip.audio) + RATE // 2
    length = position + 8 * RATE
    return near[:length], far[:length], own, theirs


def score(own: list[Clip], theirs: list[Clip], text: str) -> tuple[float, float]:
    """The far side's words that turn up under the user, and the user's that survive, in %."""
    said = peers.normalise(" ".join(clip.text for clip in own))
    far_words = peers.normalise(" ".join(clip.text for clip in theirs)).split()
    result = jiwer.process_words(said, peers.normalise(text) or "-")
    wrong = [c for c in result.alignments[0] if c.type != "equal"]
    extra = [w for c in wrong for w in result.hypotheses[0][c.hyp_start_idx : c.hyp_end_idx]]
    leaked = sum(word in far_words for word in extra)
    return 100 * leaked / len(far_words), 100 * result.hits / len(said.split())


def main() -> None:
    near, far, own, theirs = conversation(load_clips(2, 1))
    hiss = np.random.default_rng(1).normal(0, 0.0005, len(near))
    table("Room", "Far words under the user", "User's words kept", "User's word errors")
    cases = [("No far side", near, 0 * far), ("Headphones", near, far)]
    cases += [(str(room), near + room.echo(far), far) for room in ROOMS]
    with tempfile.TemporaryDirectory() as work:
        files = Path(work, "mic.wav"), Path(work, "system.wav")
        for name, mic, system in cases:
            soundfile.write(files[0], mic + hiss, RATE)
            soundfile.write(files[1], system, RATE)
            sources = "--mic", files[0], "--system", files[1], "--speed", "6"
            lines = sotto("listen", *sources, "--model", PARAKEET, "--json", *OPTIONS).lines
            saved = [e for e in lines if e["type"] == "entry" and e["track"] == "mic"]
            text = " ".join(e["text"] for e in sorted(saved, key=lambda e: e["start"]))
            leaked, kept = score(own, theirs, text)
            errors = word_errors([" ".join(clip.text for clip in own)], [text])
            row(name, f"{leaked:.1f}%", f"{kept:.0f}%", f"{errors:.1f}%")


if __name__ == "__main__":
    main()

"""Sotto's recognisers and captions beside the peers, on the same clips in one run."""

import argparse
import csv
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jiwer
import librosa
import numpy as np
import peers
import soundfile
from harness import PEERS, SHARED, THREADS, Json, row, sotto, table
from numpy.typing import NDArray

RATE = 16_000
PARAKEET, WHISPER = "local-parakeet-tdt-0.6b", "local-whisper-base"
OPTIONS = ("--language", "en", "--threads", str(THREADS))
Audio = NDArray[np.float32]


@dataclass
class Clip:
    path: Path
    audio: Audio
    text: str


def load_clips(every: int, first: int) -> list[Clip]:
    """The clips that the peers' own script picks: English, and not from a training set."""
    folder = SHARED / "data/speech"
    with (folder / "manifest.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = [r for r in rows if r["language"] == "en" and float(r["seconds"]) <= 30]
    rows = [r for r in rows if "train" not in r["file"]][first::every]
    paths = [folder / r["file"] for r in rows]
    return [
        Clip(p, librosa.load(p, sr=RATE)[0], r["text"]) for p, r in zip(paths, rows, strict=True)
    ]


def join(clips: list[Clip], pause: float, path: Path) -> list[float]:
    """Writes the clips as one recording, and gives where each starts and where the last ends."""
    parts = [np.append(clip.audio, np.zeros(int(pause * RATE), np.float32)) for clip in clips]
    soundfile.write(path, np.concatenate(parts), RATE)
    return [0.0, *(np.cumsum([len(part) for part in parts]) / RATE)]


def word_errors(references: list[str], texts: list[str]) -> float:
    clean = [[peers.normalise(text) for text in side] for side in (references, texts)]
    return float(100 * jiwer.wer(*clean))


def peer(engine: str, folder: str, clips: list[Clip]) -> Json:
    pairs = [(clip.audio, clip.text) for clip in clips]
    result: Json = peers.measure(engine, PEERS / folder, THREADS, pairs)
    return result


def files(clips: list[Clip], work: Path) -> None:
    join(clips, 0.7, work / "long.wav")
    apart = [clip.path for clip in clips], [clip.text for clip in clips]
    joined = [work / "long.wav"], [" ".join(clip.text for clip in clips)]
    parakeet = peer("parakeet-whole", "parakeet-fp32", clips)
    table("Files", "Peer", "Word errors: peer, Sotto", "Speed: peer, Sotto", "Ratio")
    for name, model, (paths, references), theirs in [
        ("Parakeet, clip by clip", PARAKEET, apart, parakeet),
        ("Parakeet, one recording", PARAKEET, joined, parakeet),
        ("Whisper base, clip by clip", WHISPER, apart, peer("faster-whisper", "whisper", clips)),
        (
            "Whisper base, one recording",
            WHISPER,
            joined,
            peer("faster-whisper-long", "whisper", clips),
        ),
    ]:
        lines = sotto("transcribe", *paths, "--model", model, "--format", "json", *OPTIONS).lines
        texts = [" ".join(entry["text"] for entry in line["entries"]) for line in lines]
        # Both sides are credited with the audio that the peer was given.
        speed = theirs["audio_s"] / sum(line["processing_seconds"] for line in lines)
        errors = f"{theirs['wer_percent']:.1f}%, {word_errors(references, texts):.1f}%"
        their_speed = theirs["times_real_time"]
        speeds = f"{their_speed:.1f}x, {speed:.1f}x"
        row(name, f"`{theirs['engine']}`", errors, speeds, f"{speed / their_speed:.2f}")


def caption_timeline(events: list[Json], begin: float, end: float) -> list[tuple[float, str]]:
    """What captions alone showed of one clip over time, as if no entry ever replaced them."""
    timeline, finished, shown, entry_start = [(0.0, "")], "", "", None
    for event in events:
        if event["type"] == "entry":
            entry_start = event["start"]
        if event["type"] != "caption":
            continue
        text = event["text"]
        if not text or (entry_start is not None and shown.endswith(" " + text)):
            spoken_at = event["at"] - 1 if entry_start is None else entry_start
            if begin <= spoken_at < end:
                finished += " " + shown.removesuffix(text)
            entry_start = None
        shown = text
        if begin <= event["at"] < end:
            timeline.append((event["at"] - begin, f"{finished} {shown}"))
    return [*timeline, (end - begin, finished)]


def entry_lag(events: list[Json]) -> str:
    entries = [e for e in events if e["type"] == "entry"]
    lags = [entry["at"] - entry["end"] for entry in entries]
    return f"{np.median(lags):.2f} s, {max(lags):.2f} s"


def captions(clips: list[Clip], work: Path) -> None:
    table("Captions", "Word errors", "Word delay: median, p95", "CPU s per audio s")
    for engine, folder in [
        ("parakeet-chunks", "parakeet-fp32"),
        ("parakeet-stream", "parakeet-int8"),
    ]:
        r = peer(engine, folder, clips)
        delay = f"{r['delay_median_s']:.2f} s, {r['delay_p95_s']:.2f} s"
        row(f"`{engine}`", f"{r['wer_percent']:.1f}%", delay, f"{r['cpu_s_per_audio_s']:.2f}")

    starts = join(clips, 2.0, work / "call.wav")
    run = sotto("listen", "--mic", work / "call.wav", "--model", PARAKEET, "--json", *OPTIONS)
    entries = [line for line in run.lines if line["type"] == "entry"]
    clock = peers.Parakeet(PEERS / "parakeet-int8", THREADS)
    delays, captioned, saved = [], [], []
    for clip, begin, end in zip(clips, starts, starts[1:], strict=False):
        timeline = caption_timeline(run.lines, begin - 0.1, end - 0.1)
        delays += peers.word_delays(clock, clip.audio, [(at - 0.1, text) for at, text in timeline])
        captioned.append(timeline[-1][1])
        saved.append(" ".join(e["text"] for e in entries if begin - 0.1 <= e["start"] < end - 0.1))
    references = [clip.text for clip in clips]
    delay = f"{np.median(delays):.2f} s, {np.percentile(delays, 95):.2f} s"
    cpu = run.cpu_seconds / (sum(len(clip.audio) for clip in clips) / RATE)
    row(
        "Sotto's captions",
        f"{word_errors(references, captioned):.1f}%",
        delay,
        f"{cpu:.2f}, whole call",
    )
    row("Sotto's saved lines", f"{word_errors(references, saved):.1f}%", "", "")


def calls(clips: list[Clip], work: Path) -> None:
    """A minute each: people taking turns, both sides talking without a break, and silence."""
    length = 60 * RATE
    turns = np.zeros((2, sum(len(clip.audio) + RATE // 2 for clip in clips)), np.float32)
    position = 0
    for index, clip in enumerate(clips):
        turns[index % 2, position : position + len(clip.audio)] = clip.audio
        position += len(clip.audio) + RATE // 2
    unbroken = np.resize(turns.sum(0), 2 * length).reshape(2, -1)
    hiss = np.random.default_rng(1).normal(0, 0.001, (2, length))
    table(
        "Two-track call",
        "Cores used",
        "Peak memory",
        "Speech to saved line: median, worst",
        "Deferred",
    )
    for name, tracks in [("Taking turns", turns), ("Both talking", unbroken), ("Silent", hiss)]:
        for side, audio in zip(("mic", "system"), tracks, strict=True):
            soundfile.write(work / f"{side}.wav", audio[:length], RATE)
        sources = "--mic", work / "mic.wav", "--system", work / "system.wav"
        run = sotto("listen", *sources, "--json")
        health = [line["call"]["health"] for line in run.lines if line.get("call")]
        cores = run.cpu_seconds / run.lines[-1]["seconds"]
        lag = entry_lag(run.lines) if name != "Silent" else ""
        row(name, f"{cores:.2f}", f"{run.peak_megabytes:.0f} MB", lag, str(health[-1]["deferred"]))


def main() -> None:
    parts = {part.__name__: part for part in (files, captions, calls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--every", type=int, default=1, help="use every Nth clip")
    parser.add_argument("--first", type=int, default=0, help="start at this clip")
    arguments = parser.parse_args()
    clips = load_clips(arguments.every, arguments.first)
    print(f"{len(clips)} clips, {sum(len(clip.audio) for clip in clips) / RATE:.0f} s")
    with tempfile.TemporaryDirectory() as work:
        for name in arguments.parts:
            parts[name](clips, Path(work))


if __name__ == "__main__":
    main()

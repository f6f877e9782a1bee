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


def word_errors(references: list[str], heard: list[str]) -> float:
    clean = [[peers.normalise(text) for text in side] for side in (references, heard)]
    return float(100 * jiwer.wer(*clean))


def texts(transcripts: list[Json]) -> list[str]:
    return [" ".join(entry["text"] for entry in line["entries"]) for line in transcripts]


def peer(engine: str, folder: str, clips: list[Clip]) -> Json:
    pairs = [(clip.audio, clip.text) for clip in clips]
    result: Json = peers.measure(engine, PEERS / folder, THREADS, pairs)
    return result


def files(clips: list[Clip], work: Path) -> None:
    join(clips, 0.7, work / "long.wav")
    apart = [clip.path for clip in clips], [clip.text for clip in clips]
    joined = [work / "long.wav"], [" ".join(clip.text for clip in clips)]
    for name, target, model, (paths, references), engine, folder in [
        ("Whisper base, clip by clip", 3, WHISPER, apart, "faster-whisper", "whisper"),
        ("Whisper base, one recording", 2, WHISPER, joined, "faster-whisper-long", "whisper"),
        ("Parakeet, one recording", 2.2, PARAKEET, joined, "parakeet-whole", "parakeet-fp32"),
    ]:
        theirs = peer(engine, folder, clips)
        lines = sotto("transcribe", *paths, "--model", model, "--format", "json", *OPTIONS).lines
        # Both sides are credited with the audio that the peer was given.
        speed = theirs["audio_s"] / sum(line["processing_seconds"] for line in lines)
        their_speed, errors = theirs["times_real_time"], word_errors(references, texts(lines))
        baseline = f"`{engine}` {their_speed:.1f}x, {theirs['wer_percent']:.1f}%"
        result = f"{speed:.1f}x, {errors:.1f}%"
        row(name, f"{target} or more", baseline, result, f"{speed / their_speed:.2f}")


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


def captions(clips: list[Clip], work: Path) -> None:
    chunks = peer("parakeet-chunks", "parakeet-fp32", clips)
    their_cpu = peer("parakeet-stream", "parakeet-int8", clips)["cpu_s_per_audio_s"]
    starts, references = join(clips, 1.5, work / "call.wav"), [clip.text for clip in clips]
    call: list[str | Path] = [
        "listen",
        "--mic",
        work / "call.wav",
        "--model",
        PARAKEET,
        "--json",
        *OPTIONS,
    ]
    without = sotto(*call, "--speed", "5", settings={"agents.audio_gateway.enabled": "false"})
    clock = peers.Parakeet(PEERS / "parakeet-int8", THREADS)
    for name, economy in [("Caption", False), ("Economy caption", True)]:
        run = sotto(*call, settings={"economy_captions": str(economy)})
        entries = [line for line in run.lines if line["type"] == "entry"]
        delays, captioned, saved = [], [], []
        for clip, begin, end in zip(clips, starts, starts[1:], strict=False):
            timeline = caption_timeline(run.lines, begin - 0.1, end - 0.1)
            shifted = [(at - 0.1, text) for at, text in timeline]
            delays += peers.word_delays(clock, clip.audio, shifted)
            captioned.append(timeline[-1][1])
            saved.append(" ".join(e["text"] for e in entries if begin <= e["start"] + 0.1 < end))
        median, late = np.percentile(delays, [50, 95])
        figures = [("median", "0.20", median), ("p95", "0.33", late)]
        for kind, target, delay in figures[: 1 if economy else 2]:
            theirs = chunks[f"delay_{kind}_s"]
            goal, baseline = (
                "under 1 s" if economy else f"{target} or less",
                f"`parakeet-chunks` {theirs:.2f} s",
            )
            row(f"{name} delay, {kind}", goal, baseline, f"{delay:.2f} s", f"{delay / theirs:.2f}")
        blank = sum(not text.strip() for text in captioned)
        result = f"{word_errors(references, captioned):.1f}%, {blank} blank"
        baseline = f"saved lines {word_errors(references, saved):.1f}%"
        row(f"{name} word errors", "within 1 point", baseline, result, "")
        cpu = (run.cpu_seconds - without.cpu_seconds) / (sum(len(c.audio) for c in clips) / RATE)
        goal, baseline = f"{0.5 if economy else 0.75} or less", f"`parakeet-stream` {their_cpu:.2f}"
        row(f"{name} CPU s per audio s", goal, baseline, f"{cpu:.2f}", f"{cpu / their_cpu:.2f}")
        if not economy:
            lag = np.median([e["at"] - e["end"] for e in entries if e["end"] - e["start"] <= 10])
            row("End of speech to saved line", "1 s or less", "", f"{lag:.2f} s", "")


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
    for name, tracks in [("Taking turns", turns), ("Both talking", unbroken), ("Silent", hiss)]:
        for side, audio in zip(("mic", "system"), tracks, strict=True):
            soundfile.write(work / f"{side}.wav", audio[:length], RATE)
        sources = "--mic", work / "mic.wav", "--system", work / "system.wav"
        run = sotto("listen", *sources, "--json")
        seconds = run.lines[-1]["seconds"]
        if name == "Silent":
            # A shorter call has the same start and end, which would outweigh the silence.
            soundfile.write(work / "moment.wav", hiss[0, : 10 * RATE], RATE)
            short = sotto(
                "listen", "--mic", work / "moment.wav", "--system", work / "moment.wav", "--json"
            )
            row(
                "Loading the models and 10 s of silence",
                "",
                "",
                f"{short.cpu_seconds:.1f} CPU s",
                "",
            )
            run.cpu_seconds, seconds = run.cpu_seconds - short.cpu_seconds, seconds - 10
        deferred = [line["call"] for line in run.lines if line.get("call")][-1]["health"][
            "deferred"
        ]
        cores = run.cpu_seconds / seconds
        result = f"{cores:.3f} cores, {run.peak_megabytes:.0f} MB, {deferred} deferred"
        row(
            f"A call: {name.lower()}",
            "0.05 cores or less" if name == "Silent" else "",
            "",
            result,
            "",
        )


def main() -> None:
    parts = {part.__name__: part for part in (files, captions, calls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--every", type=int, default=1, help="use every Nth clip")
    parser.add_argument("--first", type=int, default=0, help="start at this clip")
    arguments = parser.parse_args()
    clips = load_clips(arguments.every, arguments.first)
    print(f"{len(clips)} clips, {sum(len(clip.audio) for clip in clips) / RATE:.0f} s")
    table("Path", "Target", "Baseline", "Sotto", "Ratio")
    with tempfile.TemporaryDirectory() as work:
        for name in arguments.parts:
            parts[name](clips, Path(work))


if __name__ == "__main__":
    main()

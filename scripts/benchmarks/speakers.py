"""Who spoke when: real conversations, and ones joined from read speech."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from harness import SHARED, Json, row, sotto, table
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from speech import OPTIONS, PARAKEET, RATE

COLLAR = 0.25
TRANSCRIBE = ("--model", PARAKEET, "--format", "json", *OPTIONS)


def activity(turns: list[Json], times: NDArray[np.float64]) -> NDArray[np.int64]:
    names = sorted({turn["speaker"] for turn in turns})
    talking = np.zeros((len(times), len(names)), np.int64)
    for turn in turns:
        talking[(times >= turn["start"]) & (times < turn["end"]), names.index(turn["speaker"])] = 1
    return talking


def errors(reference: list[Json], found: list[Json], seconds: float) -> NDArray[np.int64]:
    """Frames that are missed, falsely found and confused, and all frames of speech."""
    times = np.arange(0, seconds, 0.01)
    for edge in [turn[side] for turn in reference for side in ("start", "end")]:
        times = times[abs(times - edge) > COLLAR]
    truth, guess = activity(reference, times), activity(found, times)
    shared = truth.T @ guess
    right = shared[linear_sum_assignment(-shared)].sum()
    wanted, given = truth.sum(1), guess.sum(1)
    missed, false = np.maximum(wanted - given, 0).sum(), np.maximum(given - wanted, 0).sum()
    return np.array([missed, false, np.minimum(wanted, given).sum() - right, wanted.sum()])


def conversations() -> None:
    files = sorted((SHARED / "data/conversations").glob("*.flac"))
    references = [
        [
            {
                "start": float(cells[3]),
                "end": float(cells[3]) + float(cells[4]),
                "speaker": cells[7],
            }
            for cells in map(str.split, file.with_suffix(".rttm").read_text().splitlines())
        ]
        for file in files
    ]
    plain = sotto("transcribe", *files, *TRANSCRIBE)
    labelled = sotto("transcribe", *files, "--speakers", *TRANSCRIBE)
    # With captions at this speed, the labels would be shed for want of processor time.
    call, quiet = ("--speed", "3", "--json", *OPTIONS), {"agents.audio_gateway.enabled": "false"}
    calls = [sotto("listen", "--system", file, *call, settings=quiet) for file in files]
    table("Conversations", "Diarization error", "Missed", "False", "Confused")
    for name, found in [
        ("Turns, whole recording", [line["turns"] for line in labelled.lines]),
        ("Lines, whole recording", [line["entries"] for line in labelled.lines]),
        ("Lines, live", [[e for e in call.lines if e["type"] == "entry"] for call in calls]),
    ]:
        counts = np.sum([errors(r, f, 30) for r, f in zip(references, found, strict=True)], axis=0)
        shares = 100 * counts[:3] / counts[3]
        row(name, *(f"{share:.1f}%" for share in (shares.sum(), *shares)))
    cost = (labelled.cpu_seconds - plain.cpu_seconds) / sum(line["seconds"] for line in plain.lines)
    print(f"\nSpeakers add {cost:.3f} CPU s per audio s.")


def joined(work: Path) -> None:
    folder = SHARED / "data/speech"
    with (folder / "manifest.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = [r for r in rows if "librispeech-other" in r["file"]]
    random = np.random.default_rng(7)
    table("Read speech", "Speakers found", "Speech attributed correctly")
    for count in range(2, 7):
        clips = []
        for reader in random.permutation(sorted({r["speaker"] for r in rows}))[:count]:
            own = [r for r in rows if r["speaker"] == reader]
            clips += [own[index] for index in random.permutation(len(own))[:3]]
        clips = [clips[index] for index in random.permutation(len(clips))]
        parts = [soundfile.read(folder / clip["file"])[0] for clip in clips]
        soundfile.write(work / "joined.wav", np.concatenate(parts), RATE)
        ends = np.cumsum([len(part) for part in parts]) / RATE
        reference = [
            {"start": start, "end": end, "speaker": clip["speaker"]}
            for clip, start, end in zip(clips, [0, *ends], ends, strict=False)
        ]
        run = sotto("transcribe", work / "joined.wav", "--speakers", *TRANSCRIBE)
        entries = run.lines[0]["entries"]
        missed, _, confused, speech = errors(reference, entries, ends[-1])
        found = len({entry["speaker"] for entry in entries})
        row(f"{count} readers", str(found), f"{100 - 100 * confused / (speech - missed):.1f}%")


if __name__ == "__main__":
    conversations()
    with tempfile.TemporaryDirectory() as scratch:
        joined(Path(scratch))

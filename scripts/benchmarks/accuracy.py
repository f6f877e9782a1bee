"""Word errors in other languages and in noise, and what a glossary changes."""

import csv
import re
import sys
import tempfile
from pathlib import Path

import jiwer
import librosa
import numpy as np
import soundfile
from harness import SHARED, Json, row, sotto, table
from speech import PARAKEET, RATE, WHISPER, load_clips, texts, word_errors
from whisper_normalizer.basic import BasicTextNormalizer

MODELS = {"Whisper base": WHISPER, "Parakeet, or else Whisper": PARAKEET}


def transcribe(
    paths: list[Path], model: str, language: str, settings: Json | None = None
) -> list[str]:
    options = "--model", model, "--language", language, "--format", "json"
    return texts(sotto("transcribe", *paths, *options, settings=settings).lines)


def conditions(work: Path) -> None:
    folder, plain = SHARED / "data/speech", BasicTextNormalizer()
    with (folder / "manifest.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    table("Word errors; for Chinese, character errors", *MODELS)
    for language in ("de", "fr", "es", "zh"):
        own, cells = [r for r in rows if r["language"] == language], []
        for model in MODELS.values():
            heard = transcribe([folder / r["file"] for r in own], model, language)
            sides = [[plain(text) for text in side] for side in ([r["text"] for r in own], heard)]
            if language == "zh":
                sides = [[" ".join(text.replace(" ", "")) for text in side] for side in sides]
            cells.append(f"{100 * jiwer.wer(*sides):.1f}%")
        row(f"{language}, {len(own)} clips", *cells)
    clips, noises = load_clips(3, 2), sorted((SHARED / "data/noise").glob("*.flac"))
    paths = [work / f"{index}.wav" for index in range(len(clips))]
    for index, clip in enumerate(clips):
        noise = np.resize(librosa.load(noises[index % len(noises)], sr=RATE)[0], len(clip.audio))
        mixed = clip.audio + noise * clip.audio.std() / noise.std() / 10**0.5
        soundfile.write(paths[index], mixed / max(1, abs(mixed).max()), RATE)
    errors = [
        word_errors([c.text for c in clips], transcribe(paths, m, "en")) for m in MODELS.values()
    ]
    row(f"English 10 dB above noise, {len(clips)} clips", *(f"{error:.1f}%" for error in errors))


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z']{5,}", text.lower()))


def glossary(_: Path) -> None:
    """As a user would, lists the unusual words that came out wrong, and listens again."""
    clips = load_clips(1, 0)
    paths, references = [clip.path for clip in clips], [clip.text for clip in clips]
    usual = words(" ".join(path.read_text() for path in (SHARED / "data/meetings").glob("*.txt")))
    table(
        "Glossary", "Terms right: without, with", "Inserted elsewhere", "Word errors: without, with"
    )
    for name, model in MODELS.items():
        before = transcribe(paths, model, "en")
        missed = [
            words(said) - words(heard) - usual
            for said, heard in zip(references, before, strict=True)
        ]
        terms = set(sorted(set().union(*missed), key=lambda term: (-len(term), term))[:30])
        after = transcribe(
            paths, model, "en", {"glossary": ",".join(map(str.title, sorted(terms)))}
        )
        spoken = [words(said) & terms for said in references]
        right = [
            sum(len(own & words(t)) for own, t in zip(spoken, side, strict=True))
            for side in (before, after)
        ]
        inserted = sum(len((words(t) & terms) - own) for own, t in zip(spoken, after, strict=True))
        errors = ", ".join(f"{word_errors(references, side):.1f}%" for side in (before, after))
        row(name, f"{right[0]}, {right[1]} of {sum(map(len, spoken))}", str(inserted), errors)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (conditions, glossary):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))

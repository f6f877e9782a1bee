"""Print the licences of everything that a package of Sotto contains."""

import json
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
NAMES = ("licen", "copying", "notice", "unlicense")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def main() -> None:
    tree = ["tree", "--edges", "normal", "--prefix", "none", "--format", "{p}"]
    listed = cargo(*tree, "-p", "sotto-cli", "-p", "sotto-desktop")
    listed += cargo(*tree, "-p", "sotto-ui", "--target", "wasm32-unknown-unknown")
    used = {" ".join(line.split()[:2]) for line in listed.splitlines()}
    users: dict[str, list[str]] = defaultdict(list)
    for crate in json.loads(cargo("metadata", "--format-version", "1"))["packages"]:
        name = f"{crate['name']} v{crate['version']}"
        if name in used and crate["source"]:
            folder = Path(crate["manifest_path"]).parent
            # Further down lie the licences of the C sources and fonts that some crates hold.
            files = [f for f in folder.rglob("*") if f.name.lower().startswith(NAMES)]
            texts = {f.read_text("utf-8", "replace") for f in files if f.is_file()}
            for text in texts or {"The crate holds no licence text."}:
                users[text].append(f"{name} ({crate['license']}, {crate['repository']})")
    users[(ROOT / "models/silero-vad.LICENSE").read_text("utf-8")].append("Silero VAD")
    users[(ROOT / "ui/static/fonts/LICENSE").read_text("utf-8")].append("Inter")

    runtime = json.loads((ROOT / "models/runtime.json").read_text())
    with tempfile.TemporaryDirectory() as work:
        wanted = f"{runtime['package']}=={runtime['version']}"
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        subprocess.run([*pip, wanted, "--dest", work], check=True)
        with zipfile.ZipFile(next(Path(work).iterdir())) as wheel:
            for name in ("LICENSE", "ThirdPartyNotices.txt"):
                users[wheel.read(f"onnxruntime/{name}").decode()].append("ONNX Runtime")

    parts = ["\n".join([*sorted(names), "", text]) for text, names in users.items()]
    sys.stdout.buffer.write(f"\n{'=' * 78}\n".join(sorted(parts)).encode())


if __name__ == "__main__":
    main()

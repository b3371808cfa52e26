"""An adapter on disk: `verifier.json` names its base model, beside `adapter.safetensors`."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

FORMAT = 1
SHIPPED = Path(__file__).with_name("adapters")
MANIFEST, WEIGHTS = "verifier.json", "adapter.safetensors"


@dataclass(frozen=True)
class Base:
    """An entailment model, and how it is adapted.

    Attributes:
        model, revision: A DeBERTa-v3 classifier on the hub, or a folder.
        frozen: How many of its lower blocks stay as they are.
        rank: Of the update to each linear layer of the others.
    """

    model: str
    revision: str | None
    frozen: int
    rank: int = 16

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if (version := manifest.pop("format")) > FORMAT:
            raise ValueError(
                f"{folder} has format {version}; upgrade flowtrust-verifier to open it."
            )
        return cls(**manifest)

    def write(self, folder: Path) -> None:
        manifest = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        (folder / MANIFEST).write_text(manifest + "\n", encoding="utf-8")

    def files(self) -> Path:
        """The model's folder. A pinned revision that is in the cache needs no network."""
        if Path(self.model).is_dir():
            return Path(self.model)
        from huggingface_hub import hf_hub_download

        names = "config.json", "tokenizer.json", "model.safetensors"
        paths = [hf_hub_download(self.model, name, revision=self.revision) for name in names]
        return Path(paths[0]).parent


BASES = {
    "base": Base(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
        frozen=4,
    ),
    "large": Base(
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
        frozen=12,
    ),
    "multilingual": Base(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
        frozen=4,
    ),
}
DEFAULT = "large"


def folder_of(name: str | Path) -> Path:
    """The folder of a shipped adapter, or of one that was saved."""
    folder = SHIPPED / name if name in BASES else Path(name)
    if not (folder / MANIFEST).is_file():
        raise ValueError(
            f"There is no verifier '{name}'. Choose {', '.join(BASES)}, or a folder with a "
            f"{MANIFEST} in it."
        )
    return folder


def revision_of(name: str | Path) -> str:
    """A short hash of the adapter and of its base model's revision."""
    files = [folder_of(name) / file for file in (MANIFEST, WEIGHTS)]
    return _digest(tuple((file.resolve(), file.stat().st_mtime_ns) for file in files))


@lru_cache(maxsize=16)
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file, _ in files)).hexdigest()[:12]

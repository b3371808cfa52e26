"""A fitted ensemble on disk: settings as JSON, arrays as safetensors."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray

FORMAT_VERSION = 1
_SETTINGS, _ARRAYS = "layer-ensemble.json", "layer-ensemble.safetensors"


def write(folder: Path, settings: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """Write both files, leaving anything else in `folder` alone."""
    data = safetensors.numpy.save(arrays)
    checksum = _checksum(settings, data)
    header = {"format_version": FORMAT_VERSION, "settings": settings, "sha256": checksum}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _ARRAYS).write_bytes(data)
    (folder / _SETTINGS).write_text(json.dumps(header, indent=2) + "\n", encoding="utf-8")


def read(folder: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The settings and arrays exactly as they were written, or an error."""
    path = folder / _SETTINGS
    try:
        header = json.loads(path.read_text(encoding="utf-8"))
        version = header["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged: expected JSON with a format_version") from error
    if version != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version!r}, and this release reads {FORMAT_VERSION}; "
            "upgrade flowtrust-layer-ensemble or fit again"
        )
    settings, data = header.get("settings"), (folder / _ARRAYS).read_bytes()
    if header.get("sha256") != _checksum(settings, data):
        raise ValueError(f"{folder} is damaged: {_SETTINGS} and {_ARRAYS} fail their checksum")
    return settings, safetensors.numpy.load(data)


def _checksum(settings: object, data: bytes) -> str:
    """Covers both files, so it also catches a save that was cut off between the two."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode() + data).hexdigest()

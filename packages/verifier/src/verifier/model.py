"""The front door."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch
from safetensors.torch import load_file, save_file

from verifier.adapter import DEFAULT, WEIGHTS, Base, folder_of
from verifier.encoding import MAX_TOKENS, Encoder
from verifier.int8 import is_fast
from verifier.loading import fastest_dtype, load_network
from verifier.network import Network, in_batches
from verifier.pairs import Finding, Labelled, Pair

if TYPE_CHECKING:
    from verifier.training import Schedule

_TOKENS_AT_ONCE = 1024

if hasattr(os, "register_at_fork"):
    # A forked child has none of its parent's OpenMP threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Verifier:
    """Reads a claim against a source. The weights load when they are first needed.

    Args:
        base: The entailment model that is adapted.
        adapter: What it has learnt. With none, it judges as the entailment model does.
        dtype: By default bfloat16 where the hardware has it, and else float32.
        int8: Multiply in 8-bit integers, if the processor has AVX-512 VNNI and no dtype is given.
    """

    def __init__(
        self,
        base: Base,
        adapter: Mapping[str, torch.Tensor] | None = None,
        *,
        device: str | torch.device = "cpu",
        dtype: torch.dtype | None = None,
        int8: bool = True,
    ) -> None:
        self.base, self._adapter = base, dict(adapter or {})
        self.device = torch.device(device)
        self.dtype = dtype or fastest_dtype(self.device)
        self.int8 = int8 and dtype is None and is_fast(self.device)

    @classmethod
    def from_pretrained(
        cls,
        name: str | Path = DEFAULT,
        *,
        device: str | torch.device = "cpu",
        dtype: torch.dtype | None = None,
        int8: bool = True,
    ) -> Self:
        """`name` is "large", "base", "multilingual" or a folder from `save`."""
        folder = folder_of(name)
        adapter = load_file(folder / WEIGHTS)
        return cls(Base.read(folder), adapter, device=device, dtype=dtype, int8=int8)

    def verify(self, pairs: Iterable[Pair | tuple[str, str]]) -> list[Finding]:
        """A finding for each (source, claim), or (source, claim, context).

        Raises:
            ValueError: A pair has more than 1,024 tokens.
        """
        encoded, findings = [self._encoder.encode(_checked(pair)) for pair in pairs], []
        for some in in_batches(encoded, _TOKENS_AT_ONCE):
            with torch.no_grad():
                output = self._network(encoded[some])
            for one, logits, tokens in zip(encoded[some], *output, strict=True):
                wrong, evidence = tokens.sigmoid().cpu().numpy().T
                words = one.claim.words(wrong), one.source.words(evidence)
                findings.append(Finding(logits.cpu().numpy(), *words))
        return findings

    def load(self) -> Self:
        """Download and load the weights now."""
        _ = self._encoder, self._network
        return self

    def fits(self, pair: Pair) -> bool:
        """Whether the pair is short enough to be read."""
        return self._encoder.size(pair) <= MAX_TOKENS

    def fit(
        self,
        rows: Sequence[Labelled],
        schedule: "Schedule | None" = None,
        *,
        checkpoint: Path | None = None,
        report: Callable[[int, int, float], None] | None = None,
    ) -> Self:
        """A new verifier that has also learnt from `rows`, in one pass. Needs the extra `train`.

        Args:
            checkpoint: A file that keeps the progress. The same call goes on from it.
            report: Called after each step with its number, the number of steps, and the loss.
        """
        from verifier.training import Schedule, train

        schedule, start, rank = schedule or Schedule(), self._adapter, self.base.rank
        learnt = train(
            self._load({}), self._encoder, rows, start, rank, schedule, checkpoint, report
        )
        dtype = None if self.int8 else self.dtype
        return type(self)(self.base, learnt, device=self.device, dtype=dtype)

    def save(self, folder: str | Path) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        save_file(self._adapter, Path(folder) / WEIGHTS)
        self.base.write(Path(folder))

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.base.files())

    @cached_property
    def _network(self) -> Network:
        return self._load(self._adapter, self.int8)

    def _load(self, adapter: Mapping[str, torch.Tensor], int8: bool = False) -> Network:
        files = self.base.files()
        return load_network(files, self.base.frozen, adapter, self.device, self.dtype, int8)


def _checked(pair: Sequence[str]) -> Pair:
    if isinstance(pair, str) or len(pair) not in (2, 3) or not all(type(x) is str for x in pair):
        raise TypeError(f"Each pair must be two texts, (source, claim); got {pair!r:.80}.")
    return Pair(*pair)

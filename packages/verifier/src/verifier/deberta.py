"""DeBERTa-v3 (He et al. 2021) on sequences that are joined end to end, with no padding.

The linear layers see all the tokens at once, and attention sees one sequence at a time. The tests
compare it with the implementation in transformers.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

_V3 = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}
_NAMES = {
    r"deberta\.embeddings\.word_embeddings": "tokens",
    r"deberta\.embeddings\.LayerNorm": "token_norm",
    r"deberta\.encoder\.rel_embeddings": "distances",
    r"deberta\.encoder\.LayerNorm": "distance_norm",
    r"deberta\.encoder\.layer\.(\d+)\.attention\.self\.(query|key|value)_proj": r"blocks.\1.\2",
    r"deberta\.encoder\.layer\.(\d+)\.attention\.output\.dense": r"blocks.\1.out",
    r"deberta\.encoder\.layer\.(\d+)\.attention\.output\.LayerNorm": r"blocks.\1.attention_norm",
    r"deberta\.encoder\.layer\.(\d+)\.intermediate\.dense": r"blocks.\1.up",
    r"deberta\.encoder\.layer\.(\d+)\.output\.dense": r"blocks.\1.down",
    r"deberta\.encoder\.layer\.(\d+)\.output\.LayerNorm": r"blocks.\1.output_norm",
    r"pooler\.dense": "pooler",
}
_STEP = 16  # attention pads to a multiple of this, since torch compiles a kernel for each shape
Tables = tuple[Float[Tensor, "head distance size"], Float[Tensor, "head distance size"]]


def own_name(name: str) -> str | None:
    """What a checkpoint's tensor is called here, if the encoder has it."""
    for theirs, ours in _NAMES.items():
        if match := re.fullmatch(rf"{theirs}(?P<kind>\.weight|\.bias)", name):
            return match.expand(ours) + match["kind"]
    return None


class Block(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.heads = config["num_attention_heads"]
        self.scale = (3 * width / self.heads) ** -0.5  # three terms make up a score
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.attention_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.output_norm = nn.LayerNorm(width, config["layer_norm_eps"])

    def tables(self, distances: Float[Tensor, "bucket width"], buckets: Tensor) -> Tables:
        """The keys of the distances from the largest down, and their queries from the least up."""
        keys, queries = (self._split(f(distances) * self.scale) for f in (self.key, self.query))
        return keys.index_select(1, buckets.flip(0)), queries.index_select(1, buckets)

    def forward(
        self, x: Float[Tensor, "token width"], lengths: Sequence[int], tables: Tables
    ) -> Float[Tensor, "token width"]:
        each = zip(*(f(x).split(lengths) for f in (self.query, self.key, self.value)), strict=True)
        mixed = torch.cat([self._attend(q, k, v, tables) for q, k, v in each])
        x = self.attention_norm(self.out(mixed).add_(x))
        return torch.as_tensor(self.output_norm(self.down(F.gelu(self.up(x))).add_(x)))

    def _attend(self, q: Tensor, k: Tensor, v: Tensor, tables: Tables) -> Tensor:
        """score[i, j] = q[i]·k[j] + q[i]·key(i - j) + k[j]·query(i - j)"""
        length, n = len(q), padded(len(q))
        q, k, v = (self._split(F.pad(x, (0, 0, 0, n - length))).contiguous() for x in (q, k, v))
        middle = tables[0].shape[1] // 2
        keys, queries = (table[:, middle - n : middle + n].mT for table in tables)
        scores = _skewed(k @ queries, n).mT.contiguous().add_(_skewed(q @ keys, n - 1))
        scores[..., length:] = -math.inf
        weights = scores.baddbmm_(q, k.mT, alpha=self.scale).softmax(-1)
        return (weights @ v).transpose(0, 1)[:length].flatten(1)

    def _split(self, x: Tensor) -> Float[Tensor, "head token size"]:
        return torch.unflatten(x, 1, (self.heads, -1)).transpose(0, 1)


class Deberta(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        if unlike := [name for name, value in _V3.items() if config.get(name) != value]:
            raise ValueError(f"The model is not a DeBERTa-v3: it differs in {', '.join(unlike)}.")
        width, self._buckets = config["hidden_size"], config["position_buckets"]
        self._farthest = config["max_position_embeddings"]
        self.tokens = nn.Embedding.from_pretrained(torch.empty(config["vocab_size"], width))
        self.distances = nn.Embedding.from_pretrained(torch.empty(2 * self._buckets, width))
        self.token_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.distance_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.blocks = nn.ModuleList(Block(config) for _ in range(config["num_hidden_layers"]))
        self.pooler = nn.Linear(width, width)
        self._tables: dict[int, Tables] = {}

    def embed(self, ids: Int[Tensor, " token"]) -> Float[Tensor, "token width"]:
        return torch.as_tensor(self.token_norm(self.tokens(ids).to(self.token_norm.weight.dtype)))

    def run(self, x: Tensor, lengths: Sequence[int], blocks: range) -> Tensor:
        for at in blocks:
            x = self.blocks[at](x, lengths, self._tables_of(at, padded(max(lengths))))
        return x

    def _tables_of(self, at: int, reach: int) -> Tables:
        """They depend on the weights alone, so they are kept unless the block is learning."""
        if (kept := self._tables.get(at)) and kept[0].shape[1] >= 2 * reach:
            return kept
        block = self.blocks[at]
        assert isinstance(block, Block)
        with torch.no_grad():  # the gradient through the tables costs an eighth of a step
            distances = self.distance_norm(self.distances.weight)
            tables = block.tables(distances, self._bucket(reach).to(distances.device))
        if not any(one.requires_grad for one in block.parameters()):
            self._tables[at] = tables
        return tables

    def _bucket(self, reach: int) -> Int[Tensor, " distance"]:
        """For -reach to reach - 1. Near distances have a bucket each, and far ones share."""
        distance, near = torch.arange(-reach, reach), self._buckets // 2
        size = distance.abs().clamp(min=near)
        far = torch.log(size / near) / torch.log(torch.tensor((self._farthest - 1) / near))
        far = (torch.ceil(far * (near - 1)).long() + near) * distance.sign()
        bucket = torch.where(distance.abs() <= near, distance, far)
        return torch.clamp(bucket + self._buckets, 0, 2 * self._buckets - 1)


def padded(length: int) -> int:
    return -(-length // _STEP) * _STEP


def _skewed(x: Float[Tensor, "head n 2*n"], first: int) -> Float[Tensor, "head n n"]:
    """A view in which [i, j] is x[i, first - i + j]."""
    heads, n, wide = x.shape
    return x.as_strided((heads, n, n), (n * wide, wide - 1, 1), first)

"""Load pretrained models, and say in one sentence what to do when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from flow_attrib import UnsupportedModelError, family_of
from relevance_shapley import Explainer
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from flowtrust.errors import FlowtrustError
from flowtrust.recipe import Recipe


def load_generator(recipe: Recipe, device: str) -> tuple[Any, Any]:
    """The model and its tokenizer. An unsupported family is refused before its weights download."""
    name, place = recipe.model, _checked(device)
    with _explained("model", name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        family_of(config.model_type, name)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model: Any = AutoModelForCausalLM.from_pretrained(
            name, dtype=getattr(torch, recipe.dtype), trust_remote_code=False
        )
    return model.to(place), tokenizer


def load_explainer(recipe: Recipe, device: str) -> Explainer:
    with _explained("reranker", recipe.reranker):
        reranker = Explainer.from_pretrained(recipe.reranker, device=_checked(device)).reranker
    return Explainer(reranker, recipe.budget, recipe.strategy)


def _checked(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FlowtrustError(f"The device '{device}' is not available; try 'cpu'.") from error
    return device


@contextmanager
def _explained(role: str, name: str) -> Iterator[None]:
    try:
        yield
    except (UnsupportedModelError, FlowtrustError):
        raise
    except OSError as error:
        raise FlowtrustError(
            f"Can't load the {role} '{name}': check its spelling and your connection, and for a "
            "gated model accept its licence and run `hf auth login`."
        ) from error
    except ValueError as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise FlowtrustError(f"Can't load the {role} '{name}': {cause}.") from error

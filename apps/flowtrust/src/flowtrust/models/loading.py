"""Load pretrained models, and say in one sentence what to do when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from flow_attrib import UnsupportedModelError, family_of, pack
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
)
from relevance_shapley import Explainer
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from verifier import Verifier

from flowtrust.errors import FlowtrustError, as_flowtrust_error, causes, is_out_of_memory
from flowtrust.models.devices import SPREAD, resolve_device
from flowtrust.models.entailment import Entailment
from flowtrust.models.memory import free_memory, weights_size
from flowtrust.models.packing import packs_weights
from flowtrust.models.quantising import quantising_options
from flowtrust.models.revisions import NO_HUB_KERNELS, is_downloaded, source_options
from flowtrust.models.turns import LOADING
from flowtrust.recipe import Recipe

# In order: a gated repository is also one that was not found.
_HUB_ADVICE = {
    GatedRepoError: "it is gated, so accept its licence on the hub and run `hf auth login`",
    RepositoryNotFoundError: (
        "there is no such folder or hub model, so check the spelling, or run `hf auth login` if "
        "it is private"
    ),
    HFValidationError: "there is no such folder, so check the spelling",
    LocalEntryNotFoundError: (
        "it is not downloaded and the hub can't be reached, so check the spelling and your "
        "connection, or name a folder that holds it"
    ),
}


class Models:
    """A recipe's models. Each loads when it is first needed, unless it was given ready.

    `packed` says whether those that load get 16-bit weights. One that was given is never changed.
    """

    def __init__(
        self,
        recipe: Recipe,
        device: str = "auto",
        generator: tuple[Any, Any] | None = None,
        explainer: Explainer | None = None,
        packed: bool | None = None,
    ) -> None:
        self.recipe, self.device = recipe, device
        self.packed = packs_weights() if packed is None else packed
        self._generator, self._explainer = generator, explainer

    @cached_property
    def generator(self) -> tuple[Any, Any]:
        """The language model and its tokenizer."""
        return self._generator or load_generator(self.recipe, self.device, self.packed)

    @cached_property
    def explainer(self) -> Explainer:
        if self._explainer is None:
            return load_explainer(self.recipe, self.device, self.packed)
        return replace(self._explainer, budget=self.recipe.budget, strategy=self.recipe.strategy)

    @cached_property
    def verifier(self) -> Verifier:
        assert self.recipe.verifier is not None
        with _loading("verifier", self.recipe.verifier):
            place = resolve_device(self.device)
            return Verifier.from_pretrained(self.recipe.verifier, device=place).load()

    @cached_property
    def entailment(self) -> Entailment:
        return Entailment.from_pretrained(device=self.device, packed=self.packed)


def load_generator(recipe: Recipe, device: str, packed: bool = False) -> tuple[Any, Any]:
    """The model and its tokenizer. An unsupported family is refused before its weights download."""
    name, place = recipe.model, resolve_device(device)
    with _loading("model", name):
        source = source_options(name)
        config = AutoConfig.from_pretrained(name, **source)
        family_of(config.model_type, name)
        tokenizer = AutoTokenizer.from_pretrained(name, **source)
        options = source | NO_HUB_KERNELS | quantising_options(recipe)
        if device == SPREAD or place != "cpu" or recipe.quantisation:
            options["device_map"] = "auto" if device == SPREAD else place
        with _room_for(config, recipe, in_host=place == "cpu" and device != SPREAD):
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                name, dtype=getattr(torch, recipe.dtype), output_loading_info=True, **options
            )
        model, report = loaded
        if missing := sorted(report["missing_keys"]):  # transformers would fill them at random
            raise ValueError(f"it has no weights for {missing[0]}")
        if packed:
            pack(model)
    return model, tokenizer


def generator_size(recipe: Recipe) -> int:
    """About how many bytes its weights take, from its config alone."""
    with _loading("model", recipe.model):
        config = AutoConfig.from_pretrained(recipe.model, **source_options(recipe.model))
        family_of(config.model_type, recipe.model)
        return weights_size(config, recipe)


@contextmanager
def _room_for(config: Any, recipe: Recipe, in_host: bool) -> Iterator[None]:
    """The host's memory is checked first: a system may grant what it lacks, and then kill us."""
    needed = weights_size(config, recipe)
    try:
        if in_host and needed > free_memory():
            raise MemoryError
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        message = (
            f"There is not enough memory to load '{recipe.model}', whose weights need about "
            f"{needed / 1e9:.1f} GB in {recipe.quantisation or recipe.dtype}; use a smaller dtype, "
            f"quantise it, or choose the device '{SPREAD}'."
        )
        raise as_flowtrust_error(error, "too_large", message) from error


def load_explainer(recipe: Recipe, device: str, packed: bool = False) -> Explainer:
    with _loading("reranker", recipe.reranker):
        place, local = resolve_device(device), is_downloaded(recipe.reranker)
        loaded: Any = Explainer.from_pretrained(
            recipe.reranker, device=place, local_files_only=local
        )
        if packed:
            pack(loaded.reranker.model)
    return Explainer(loaded.reranker, recipe.budget, recipe.strategy)


@contextmanager
def _loading(role: str, name: str) -> Iterator[None]:
    try:
        with LOADING:
            yield
    except FlowtrustError:
        raise
    except Exception as error:  # transformers lets through its parsers' and HTTP client's errors
        if isinstance(error, UnsupportedModelError) or is_out_of_memory(error):
            raise as_flowtrust_error(error, "model") from error
        message = f"Can't load the {role} '{name}': {_advice(error, name)}."
        raise FlowtrustError(message, kind="model") from error


def _advice(error: Exception, name: str) -> str:
    for kind, advice in _HUB_ADVICE.items():
        if any(isinstance(cause, kind) for cause in causes(error)):
            return advice
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror.lower()}; fix that and run again"
    cause = (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0].rstrip(".")
    remedy = "check the folder's files" if Path(name).is_dir() else "try downloading it again"
    return f"{remedy} ({cause})"

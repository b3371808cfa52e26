"""Load pretrained models, and say in one sentence what to do when that fails.

transformers and flow_attrib are imported inside the functions, since the verifier needs neither.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
)
from relevance_shapley import Explainer
from verifier import Base, Verifier, folder_of

from flowtrust.choosing import verifiers_under
from flowtrust.errors import FlowtrustError, as_flowtrust_error, blaming, causes, is_out_of_memory
from flowtrust.models.devices import SPREAD, resolve_device
from flowtrust.models.memory import free_memory, weights_size
from flowtrust.models.packing import may_round, packs_weights
from flowtrust.models.quantising import quantising_options
from flowtrust.models.revisions import (
    NO_HUB_KERNELS,
    PINNED,
    download,
    fingerprint,
    is_downloaded,
    source_options,
)
from flowtrust.models.turns import LOADING
from flowtrust.recipe import EMBEDDING_MODEL, ENTAILMENT_MODEL, Recipe, answer_verifier

if TYPE_CHECKING:
    from flowtrust.models.embedding import Embedder
    from flowtrust.models.entailment import Entailment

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
    `weights` has the fingerprints of the "model" and the "reranker", once they are there.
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
        self._generator, self._explainer, self._packed = generator, explainer, packed
        self.weights: dict[str, str] = {}
        self._verifiers: dict[str, Verifier] = {}

    @cached_property
    def packed(self) -> bool:
        return packs_weights() if self._packed is None else self._packed

    @cached_property
    def generator(self) -> tuple[Any, Any]:
        """The language model and its tokenizer."""
        model, tokenizer = self._generator or load_generator(self.recipe, self.device)
        self._prepare("model", model, own=self._generator is None)
        return model, tokenizer

    @cached_property
    def explainer(self) -> Explainer:
        explainer = self._explainer or load_explainer(self.recipe, self.device)
        if isinstance(model := getattr(explainer.reranker, "model", None), torch.nn.Module):
            self._prepare("reranker", model, own=self._explainer is None)
        return replace(explainer, budget=self.recipe.budget, strategy=self.recipe.strategy)

    def _prepare(self, role: str, model: Any, own: bool) -> None:
        from flow_attrib import pack

        with _loading(role, getattr(self.recipe, role)):
            if found := fingerprint(model):
                self.weights[role] = found
            if own and self.packed:
                pack(model)

    def verifier(self, name: str) -> Verifier:
        if name not in self._verifiers:
            with _loading("verifier", name):
                place = resolve_device(self.device)
                loaded = Verifier.from_pretrained(name, device=place, int8=may_round()).load()
            self._verifiers[name] = loaded
        return self._verifiers[name]

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._embedder(texts)

    @cached_property
    def _embedder(self) -> "Embedder":
        from flowtrust.models.embedding import Embedder

        with _loading("model", EMBEDDING_MODEL):
            return Embedder(resolve_device(self.device))

    @cached_property
    def entailment(self) -> "Entailment":
        from flowtrust.models.entailment import Entailment

        return Entailment.from_pretrained(device=self.device, packed=self.packed)


def load_generator(recipe: Recipe, device: str) -> tuple[Any, Any]:
    """The model and its tokenizer. An unsupported family is refused before its weights download."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, place = recipe.model, resolve_device(device)
    with _loading("model", name):
        source, config = source_options(name), _traceable_config(name)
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
    return model, tokenizer


def generator_size(recipe: Recipe) -> int:
    """About how many bytes its weights take, from its config alone."""
    with _loading("model", recipe.model):
        return weights_size(_traceable_config(recipe.model), recipe)


def _traceable_config(name: str) -> Any:
    from flow_attrib import family_of
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(name, **source_options(name))
    with blaming("model"):
        family_of(config.model_type, name)
    return config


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


def load_explainer(recipe: Recipe, device: str) -> Explainer:
    name, place = recipe.reranker, resolve_device(device)
    with _loading("reranker", name):
        source = str(download(name)) if name in PINNED else name
        loaded = Explainer.from_pretrained(
            source, device=place, local_files_only=is_downloaded(name)
        )
    return Explainer(loaded.reranker, recipe.budget, recipe.strategy)


def download_models(recipe: Recipe, verifier_only: bool) -> Iterator[tuple[str, Path]]:
    """Fetch a recipe's models and the default judge's, and yield each one's name and folder."""
    others = [recipe.model, recipe.reranker, ENTAILMENT_MODEL]
    if recipe.verifier and verifier_only:
        others.clear()
    names = verifiers_under(recipe.verifier) if recipe.verifier else ()
    fetched = set()
    for name in [*names, *[answer_verifier()] * bool(others)]:
        with _loading("verifier", name):
            base = Base.read(folder_of(name))
            folder = base.files()
        if base.model not in fetched:
            fetched.add(base.model)
            yield base.model, folder
    # Any verifier may be given a text in another language.
    for name in [EMBEDDING_MODEL] * bool(recipe.verifier) + others:
        with _loading("model", name):
            folder = download(name)
        yield name, folder


@contextmanager
def _loading(role: str, name: str) -> Iterator[None]:
    try:
        with LOADING:
            yield
    except FlowtrustError:
        raise
    except Exception as error:  # transformers lets through its parsers' and HTTP client's errors
        if is_out_of_memory(error):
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

"""Quantised weights: asking for them, and telling whether a model has them."""

from importlib.util import find_spec
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.models.revisions import stored_config
from flowtrust.recipe import Recipe


def quantising_options(recipe: Recipe) -> dict[str, Any]:
    """For transformers' `from_pretrained`. torchao gets 8-bit weights."""
    if recipe.quantisation is None:
        return {}
    import transformers

    library, _, bits = recipe.quantisation.partition("-")
    if find_spec(library) is None:
        raise FlowtrustError(f"This quantisation needs {library}; install it.", kind="model")
    config: Any
    if library == "torchao":
        from torchao.quantization import Int8WeightOnlyConfig

        config = transformers.TorchAoConfig(Int8WeightOnlyConfig())
    elif bits == "8bit":
        config = transformers.BitsAndBytesConfig(load_in_8bit=True)
    else:
        config = transformers.BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=recipe.dtype
        )
    return {"quantization_config": config}


def quantisation_of(model: Any) -> str | None:
    """How a loaded model was quantised, unless its checkpoint is stored that way."""
    kinds = {
        (type(one).__module__.partition(".")[0], type(one).__name__) for one in model.parameters()
    }
    found = None
    for library, name in kinds:
        if library == "bitsandbytes":
            found = f"bitsandbytes-{'4bit' if '4bit' in name else '8bit'}"
        elif library == "torchao":
            found = library
    return None if found and "quantization_config" in stored_config(model.name_or_path) else found

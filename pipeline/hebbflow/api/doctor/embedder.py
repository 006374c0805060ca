"""Whether the embedder gives vectors. A model that is not on this machine is looked up, not downloaded."""

from pathlib import Path

from hebbflow.api.doctor.checks import Fault
from hebbflow.models.embedders import DEFAULT, embedder_id, open_embedder
from hebbflow.models.embedders.transformer import BUILT_IN
from hebbflow.models.transformer.session import ONNX_FILES
from hebbflow.settings import Settings

MODEL_FILES = (*ONNX_FILES, "model.safetensors")
_MEND = "Name a hub model or a folder, or set HEBBFLOW_EMBEDDER=static, which needs no download."


def works(settings: Settings) -> str:
    name = settings.embedder or DEFAULT
    model = BUILT_IN.get(name, name)
    if name not in ("static", "openai") and not Path(model).is_dir() and not _is_cached(model):
        _find_on_the_hub(model)
        return f"{name} will be downloaded on first use"
    identifier = embedder_id(name, settings)
    return f"{identifier}, {open_embedder(identifier, settings).embed(['probe']).shape[1]} dimensions"


def _is_cached(model: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    def cached(name: str) -> bool:
        return isinstance(try_to_load_from_cache(model, name), str)

    try:
        return cached("tokenizer.json") and any(map(cached, MODEL_FILES))
    except ValueError:
        raise Fault(f"{model} is neither a folder nor a model's name", _MEND) from None


def _find_on_the_hub(model: str) -> None:
    from huggingface_hub import file_exists

    try:
        found = any(file_exists(model, name) for name in MODEL_FILES)
    except Exception as error:  # the hub's errors share no base class
        raise Fault(
            f"{model} is not here, and the hub did not answer ({type(error).__name__})", _MEND
        ) from None
    if not found:
        raise Fault(f"the hub has no model named {model}", _MEND)

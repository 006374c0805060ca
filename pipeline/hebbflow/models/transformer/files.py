"""A model's files, from its folder or from the hub."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hebbflow_schemas.errors import Misconfigured


def optional_file(model: str, names: Sequence[str]) -> str | None:
    """The first of these files that a model has. One in the local cache is taken without asking the hub."""
    if Path(model).is_dir():
        return next((str(Path(model, name)) for name in names if Path(model, name).is_file()), None)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        raise Misconfigured(
            f"the model {model!r} is neither a folder nor a hub name such as intfloat/e5-small-v2. "
            "The built-in embedders are multilingual, minilm, static and openai."
        )
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    cached = {name: try_to_load_from_cache(model, name) for name in names}
    if found := [path for path in cached.values() if isinstance(path, str)]:
        return found[0]
    for name in (name for name, known_absent in cached.items() if known_absent is None):
        try:
            return hf_hub_download(model, name)
        except EntryNotFoundError:
            continue
        except Exception as error:  # the hub's errors share no base class
            raise _not_there(model, name, type(error).__name__) from error
    return None


def model_file(model: str, names: Sequence[str]) -> str:
    if found := optional_file(model, names):
        return found
    raise _not_there(model, " or ".join(names), "not found")


def model_json(model: str, name: str) -> Any:
    """An empty object where the model has no such file."""
    found = optional_file(model, [name])
    return json.loads(Path(found).read_bytes()) if found else {}


def _not_there(model: str, name: str, cause: str) -> Misconfigured:
    return Misconfigured(
        f"could not get {name} of the model {model!r} ({cause}). Name a hub model or a folder that has it, "
        "or set HEBBFLOW_EMBEDDER=static, which needs no download."
    )

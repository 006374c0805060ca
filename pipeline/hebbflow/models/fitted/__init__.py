"""The weights that `make train` fits, and that the wheel ships."""

from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from hebbflow_agents.reader.network import Weights


def fitted_file(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


@cache
def fitted(name: str) -> Weights:
    return {key: value.astype(np.float32) for key, value in load_file(fitted_file(name)).items()}


@cache
def edition(name: str) -> str:
    """Changes whenever the weights do."""
    return sha256(fitted_file(name).read_bytes()).hexdigest()[:8]

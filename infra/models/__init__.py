"""Small real language models behind llama.cpp's OpenAI-compatible server, on loopback."""

from infra.models.llama import Llama, missing

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGER = "HuggingFaceTB/SmolLM2-360M-Instruct"

__all__ = ["LARGER", "SMALL", "Llama", "missing"]

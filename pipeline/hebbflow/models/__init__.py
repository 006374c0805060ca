"""Embedders, the reader's heads, tokenizers and language models."""

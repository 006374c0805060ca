"""Transformer models on ONNX Runtime: finding their files, converting them if need be, and running them."""

"""Transformer models on ONNX Runtime: finding their files, converting them if need be, and running them."""

import os

# Otherwise importing ONNX Runtime starts a thread that uploads usage events. A forked child lacks that
# thread, and hangs or aborts at exit when it tries to join it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

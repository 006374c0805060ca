"""Export a cross-encoder to a folder that HEBBFLOW_RERANKER can name. Needs torch, transformers and onnx."""

import argparse

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

PORTS = ["input_ids", "attention_mask", "token_type_ids"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--model", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    args = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    tokenizer.save_pretrained(args.folder)
    model = AutoModelForSequenceClassification.from_pretrained(args.model, attn_implementation="eager")
    sample = tokenizer(["a b", "c"], ["d", "e f g h"], padding=True, return_tensors="pt")
    torch.onnx.export(
        model.eval(),
        tuple(sample[port] for port in PORTS),
        f"{args.folder}/model.onnx",
        input_names=PORTS,
        dynamic_axes={port: {0: "batch", 1: "tokens"} for port in PORTS},
        dynamo=False,
    )


if __name__ == "__main__":
    main()

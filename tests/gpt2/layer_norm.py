#!/usr/bin/env python3
"""Runs GPT-2's final layer norm on its position embeddings with tkc, and compares the result with PyTorch's.

It needs torch, numpy and safetensors, and huggingface_hub to download the model, so the default tests leave it out.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import torch
from safetensors import safe_open

ROOT = Path(__file__).resolve().parents[2]
KEYS = {"x": "wpe.weight", "w": "ln_f.weight", "b": "ln_f.bias"}


def download_model() -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download("openai-community/gpt2", "model.safetensors")


def run_tkc(tkc: Path, model: str, device: str) -> torch.Tensor:
    values = [f"{name}={model}:{key}" for name, key in KEYS.items()]
    with tempfile.TemporaryDirectory() as folder:
        command = [tkc, "run", ROOT / "examples/gpt2_layer_norm.tk", *values, "-o", folder, "--device", device]
        if subprocess.call(command, stdout=subprocess.DEVNULL) != 0:
            sys.exit("error: tkc failed")
        (result,) = Path(folder).glob("*.npy")
        return torch.from_numpy(numpy.load(result))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="openai-community/gpt2's model.safetensors (default: download it)")
    parser.add_argument("--tkc", type=Path, default=ROOT / "build/tkc", help="the command (default: build/tkc)")
    parser.add_argument("--device", default="auto", help="as for tkc (default: auto)")
    options = parser.parse_args()
    model = options.model or download_model()
    with safe_open(model, "pt") as tensors:
        x, w, b = (tensors.get_tensor(key) for key in KEYS.values())
    expected = torch.nn.functional.layer_norm(x, w.shape, w, b)
    actual = run_tkc(options.tkc.resolve(), model, options.device)
    print(f"largest error: {(actual - expected).abs().max():.3g}, in values up to {expected.abs().max():.3g}")
    torch.testing.assert_close(actual, expected)  # With PyTorch's own tolerances for f32.
    print(f"all {expected.numel()} values match PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()

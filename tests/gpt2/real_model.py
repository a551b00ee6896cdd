#!/usr/bin/env python3
"""Runs examples/gpt2 on a real model, and checks its tokens and logits against those of `transformers`.

It downloads the model and needs the packages of requirements.txt, so the default tests leave it out.
"""

import argparse
import sys
from pathlib import Path

try:
    import transformers
    from huggingface_hub import hf_hub_download

    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
    from gpt2 import TOLERANCE, Example, add_program_option, find_error, generate
except ModuleNotFoundError as error:
    sys.exit(f"error: {error}. Run: python3 -m pip install -r {Path(__file__).with_name('requirements.txt')}")

# "Alan Turing theorized that computers would one day become"
PROMPT = [36235, 39141, 18765, 1143, 326, 9061, 561, 530, 1110, 1716]


def find_folder(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    hf_hub_download(model, "config.json")
    return Path(hf_hub_download(model, "model.safetensors")).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="openai-community/gpt2", help="a name on Hugging Face, or a folder")
    add_program_option(parser)
    parser.add_argument("--device", default="cpu", help="the example's (default: cpu)")
    parser.add_argument("--count", type=int, default=8, help="how many tokens (default: 8)")
    options = parser.parse_args()
    folder = find_folder(options.model)
    example = Example(options.program.resolve(), options.device, folder / "model.safetensors", PROMPT, options.count)
    tokens, logits = example.run_for_logits()

    transformers.logging.disable_progress_bar()
    model = transformers.GPT2LMHeadModel.from_pretrained(folder)
    expected, error = generate(model, PROMPT, options.count), find_error(model, PROMPT + tokens, logits)
    print(f"tkc:          {tokens}\ntransformers: {expected}")
    print(f"largest error: {error:.2g}, in {logits.numel()} logits of up to {logits.abs().max():.0f}")
    if tokens != expected or not error <= TOLERANCE:
        sys.exit(f"error: the tokens must be the same, and the logits within {TOLERANCE}")
    print(f"the example agrees with transformers {transformers.__version__}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Generates tokens with examples/gpt2 and with eager `transformers`, from the same random weights of GPT-2's shapes.

It fails if the answers differ, if the example compiles over 40 kernels, or if it is under 4 times as fast. The rates
are judged only on a GPU. It needs the packages of tests/gpt2/requirements.txt, and no network.
"""

# mypy: disable-error-code="import-not-found, untyped-decorator"

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers

ROOT = Path(__file__).resolve().parents[1]

MOST_KERNELS = 40
LEAST_RATIO = 4
TOLERANCE = 1e-3
WARM_UP_TOKENS = 64
SMALL = {"vocab_size": 300, "n_embd": 64, "n_head": 4, "n_layer": 2, "bos_token_id": 0, "eos_token_id": 0}


@dataclass
class Run:
    tokens: list[int]
    seconds: dict[str, float]  # For "loaded", "prepared" and "generated".
    kernels: int


@dataclass
class Example:
    program: Path
    device: str
    weights: Path
    prompt: list[int]
    count: int

    def run(self, *options: str | Path) -> Run:
        """No cache on disk is used, neither tkc's nor the driver's, so every kernel is compiled and counted."""
        command = [self.program, self.weights, f"--device={self.device}", f"--count={self.count}", *options]
        environment = {**os.environ, "TKC_CACHE_LIMIT": "0", "CUDA_CACHE_DISABLE": "1"}
        run = subprocess.run([*command, *map(str, self.prompt)], env=environment, capture_output=True, text=True)
        if run.returncode != 0:
            sys.exit(f"{run.stderr}error: the example ended with status {run.returncode}")
        seconds = {phase: float(number) for phase, number in re.findall(r"(?m)^(\w+) in ([\d.]+) s", run.stderr)}
        (kernels,) = re.findall(r"(\d+) kernels compiled, 0 from disk", run.stderr)
        return Run([int(token) for token in run.stdout.split()], seconds, int(kernels))

    def run_for_logits(self) -> tuple[list[int], torch.Tensor]:
        with tempfile.NamedTemporaryFile() as file:
            tokens = self.run("--logits", file.name).tokens
            return tokens, torch.frombuffer(bytearray(file.read()), dtype=torch.float32).view(self.count, -1)


@torch.inference_mode()
def generate(model: transformers.GPT2LMHeadModel, prompt: list[int], count: int) -> list[int]:
    """The bare loop, with a KV cache and the tokens left on the device. `model.generate` does more at each step."""
    tokens, cache = [torch.tensor([prompt], device=model.device)], None
    for _ in range(count):
        output = model(tokens[-1], past_key_values=cache, use_cache=True)
        tokens.append(output.logits[:, -1:].argmax(-1))
        cache = output.past_key_values
    return [int(token) for token in torch.cat(tokens[1:]).flatten().tolist()]


@torch.inference_mode()
def find_error(model: transformers.GPT2LMHeadModel, sequence: list[int], logits: torch.Tensor) -> float:
    """The largest error in the logits from which the sequence's last tokens were chosen, or NaN if any is."""
    expected = model(torch.tensor([sequence[:-1]], device=model.device)).logits[0, -len(logits) :]
    return float((logits - expected.cpu()).abs().max())


@torch.no_grad()
def make_model(settings: dict[str, int]) -> transformers.GPT2LMHeadModel:
    """The layers outweigh a token's embedding, which would otherwise choose itself for ever."""
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**settings)).eval()
    torch.manual_seed(1)
    for name, tensor in model.named_parameters():
        is_gain = "ln_" in name and name.endswith("weight")
        is_matrix = ".c_" in name and tensor.ndim == 2
        tensor.normal_(float(is_gain), len(tensor) ** -0.5 if is_matrix else 1 if "wpe" in name else 0.1)
    return model


def time_transformers(model: transformers.GPT2LMHeadModel, example: Example) -> tuple[list[int], float]:
    start = time.perf_counter()
    tokens = generate(model, example.prompt, example.count)
    return tokens, time.perf_counter() - start


def judge(what: str, figure: str, target: str, is_met: bool) -> bool:
    print(f"{what:<44}{figure:>12}   {target:<14}{'met' if is_met else 'MISSED'}")
    return is_met


def check_answers(model: transformers.GPT2LMHeadModel, example: Example, runs: list[Run], theirs: list[int]) -> bool:
    """Random weights can give a near tie, after which two right answers differ. So the example's tokens are held to its
    own logits, and all of those to what `transformers` computes for the same tokens."""
    tokens, logits = example.run_for_logits()
    error = find_error(model, example.prompt + tokens, logits)
    same = next((i for i, token in enumerate(tokens) if token != theirs[i]), len(tokens))
    gap = float(logits[same].max() - logits[same, theirs[same]]) if same < len(tokens) else 0
    is_greedy = all(other == tokens for other in [logits.argmax(-1).tolist(), *(run.tokens for run in runs)])
    distinct, variety = len(set(tokens)), len(tokens) // 8
    verdicts = [
        judge("Largest error of a logit", f"{error:.2g}", f"at most {TOLERANCE}", error <= TOLERANCE),
        judge("Every run chose the largest logits", "yes" if is_greedy else "no", "yes", is_greedy),
        judge("Tokens the same as transformers'", f"{same} of {len(tokens)}", "all, or a tie", gap <= 4 * error),
        judge("Distinct tokens", str(distinct), f"at least {variety}", distinct >= variety),
    ]
    return all(verdicts)


def check_speed(example: Example, runs: list[Run], their_seconds: float) -> bool:
    seconds = min(run.seconds["generated"] for run in runs)
    rates = {
        "transformers, eager": their_seconds,
        "tkc, warm": seconds,
        "tkc, with loading and compiling": sum(runs[0].seconds.values()),
    }
    for name, taken in rates.items():
        print(f"{name:<44}{example.count / taken:>12.1f}   tokens a second; {taken:.3f} s")
    print("The first run: " + ", ".join(f"{phase} in {taken:.3f} s" for phase, taken in runs[0].seconds.items()))
    kernels, ratio = max(run.kernels for run in runs), their_seconds / seconds
    are_few = judge("Kernels compiled", str(kernels), f"at most {MOST_KERNELS}", kernels <= MOST_KERNELS)
    if example.device == "cpu":
        return are_few
    is_fast = judge("Warm rate over transformers'", f"{ratio:.1f}", f"at least {LEAST_RATIO}", ratio >= LEAST_RATIO)
    return are_few and is_fast


def add_program_option(parser: argparse.ArgumentParser) -> None:
    packed = ROOT / "bin/gpt2"
    default = packed if packed.exists() else ROOT / "build/examples/gpt2/gpt2"
    parser.add_argument("--program", type=Path, default=default, help="the example (default: %(default)s)")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--device", default="cuda", help="cuda (the default), cuda:N or cpu")
    parser.add_argument("--count", type=int, default=512, help="how many tokens (default: 512)")
    parser.add_argument("--small", action="store_true", help="use a tiny model, to try this script on the simulator")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    transformers.logging.disable_progress_bar()
    torch.set_float32_matmul_precision("highest")  # No TF32.
    model = make_model(SMALL if options.small else {})
    with tempfile.TemporaryDirectory(prefix="tkc-gpt2-") as folder:
        model.save_pretrained(folder)
        weights = Path(folder, "model.safetensors")
        example = Example(options.program.resolve(), options.device, weights, [0], options.count)
        runs = [example.run() for _ in range(2)]

        model.to(options.device)
        generate(model, example.prompt, min(WARM_UP_TOKENS, example.count))
        theirs, their_seconds = min((time_transformers(model, example) for _ in runs), key=lambda pair: pair[1])

        where = "the CPU" if options.device == "cpu" else torch.cuda.get_device_name(options.device)
        print(f"{example.count} tokens on {where}; transformers {transformers.__version__}, torch {torch.__version__}")
        verdicts = [check_speed(example, runs, their_seconds), check_answers(model, example, runs, theirs)]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()

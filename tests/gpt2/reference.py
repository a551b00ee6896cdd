"""Runs the example on a small model, and checks its tokens and logits against GPT-2 in plain Python, in double."""

import argparse
import json
import math
import subprocess
import sys
from array import array
from collections.abc import Sequence
from pathlib import Path

Vector = Sequence[float]

TOLERANCE = 2e-5


def read_tensors(path: Path) -> dict[str, Vector]:
    """Each comes flat."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name.removeprefix("transformer."): array("f", data[start:][slice(*entry["data_offsets"])])
        for name, entry in json.loads(data[8:start]).items()
        if name != "__metadata__"
    }


def dot(a: Vector, b: Vector) -> float:
    return math.fsum(x * y for x, y in zip(a, b, strict=True))


def add(a: Vector, b: Vector) -> Vector:
    return [x + y for x, y in zip(a, b, strict=True)]


def cut(values: Vector, length: int) -> list[Vector]:
    return [values[i : i + length] for i in range(0, len(values), length)]


def gelu(x: float) -> float:
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def attend(query: Vector, past: list[tuple[Vector, Vector]]) -> Vector:
    shares = [math.exp(dot(query, key) / math.sqrt(len(query))) for key, _ in past]
    return [dot(shares, column) / sum(shares) for column in zip(*(value for _, value in past), strict=True)]


class Model:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text())
        self.tensors = read_tensors(folder / "model.safetensors")
        self.width, self.head = config["n_embd"], config["n_embd"] // config["n_head"]
        self.past: list[list[list[tuple[Vector, Vector]]]] = [
            [[] for _ in range(config["n_head"])] for _ in range(config["n_layer"])
        ]

    def norm(self, name: str, x: Vector) -> Vector:
        centred = [value - sum(x) / len(x) for value in x]
        deviation = math.sqrt(dot(centred, centred) / len(x) + 1e-5)
        scaled = [value / deviation * gain for value, gain in zip(centred, self.tensors[f"{name}.weight"], strict=True)]
        return add(scaled, self.tensors[f"{name}.bias"])

    def linear(self, name: str, x: Vector) -> Vector:
        weight, bias = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]
        return add([dot(x, weight[column :: len(bias)]) for column in range(len(bias))], bias)

    def layer(self, number: int, x: Vector) -> Vector:
        name = f"h.{number}"
        projected = self.linear(f"{name}.attn.c_attn", self.norm(f"{name}.ln_1", x))
        queries, keys, values = (cut(part, self.head) for part in cut(projected, self.width))
        mixed: list[float] = []
        for past, query, key, value in zip(self.past[number], queries, keys, values, strict=True):
            past.append((key, value))
            mixed += attend(query, past)
        x = add(x, self.linear(f"{name}.attn.c_proj", mixed))
        hidden = self.linear(f"{name}.mlp.c_fc", self.norm(f"{name}.ln_2", x))
        return add(x, self.linear(f"{name}.mlp.c_proj", [gelu(value) for value in hidden]))

    def read(self, token: int, position: int) -> Vector:
        """Returns the logits of the next token."""
        tokens, positions = (cut(self.tensors[name], self.width) for name in ("wte.weight", "wpe.weight"))
        x = add(tokens[token], positions[position])
        for number in range(len(self.past)):
            x = self.layer(number, x)
        x = self.norm("ln_f", x)
        return [dot(x, row) for row in tokens]


def generate(model: Model, prompt: list[int], count: int) -> tuple[list[int], Vector]:
    tokens = list(prompt)
    all_logits: list[float] = []
    for position in range(len(prompt) + count - 1):
        logits = model.read(tokens[position], position)
        if position + 1 == len(tokens):
            tokens.append(logits.index(max(logits)))
            all_logits += logits
    return tokens[len(prompt) :], all_logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("device")
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("prompt", type=int, nargs="+")
    options = parser.parse_args()
    written = options.folder / "logits"
    command = [options.program, options.folder / "model.safetensors", *map(str, options.prompt)]
    command += [f"--count={options.count}", "--sanitize" if options.device == "cpu" else f"--device={options.device}"]
    actual = [int(token) for token in subprocess.check_output([*command, "--logits", written]).split()]

    tokens, logits = generate(Model(options.folder), options.prompt, options.count)
    if actual != tokens:
        sys.exit(f"error: the tokens are {actual}, and should be {tokens}")
    errors = [abs(a - b) for a, b in zip(array("f", written.read_bytes()), logits, strict=True)]
    if not all(error <= TOLERANCE for error in errors):
        sys.exit(f"error: a logit is NaN, or is wrong by {max(errors):.3g}")
    print(f"{len(tokens)} tokens agree, {len(set(tokens))} distinct; the logits are within {max(errors):.3g}")


if __name__ == "__main__":
    main()

"""Writes FOLDER/model.safetensors and FOLDER/config.json: a GPT-2 with seeded random weights."""

import argparse
import json
import math
import random
from array import array
from pathlib import Path

Shape = list[int]

SMALL = {"vocab_size": 67, "n_positions": 70, "n_embd": 24, "n_inner": 40, "n_head": 3, "n_layer": 2}


def list_shapes(config: dict[str, int]) -> dict[str, Shape]:
    width, hidden = config["n_embd"], config["n_inner"]
    layer = {
        "ln_1": [width],
        "attn.c_attn": [width, 3 * width],
        "attn.c_proj": [width, width],
        "ln_2": [width],
        "mlp.c_fc": [width, hidden],
        "mlp.c_proj": [hidden, width],
    }
    modules = {f"h.{i}.{name}": shape for i in range(config["n_layer"]) for name, shape in layer.items()}
    shapes = {"wte.weight": [config["vocab_size"], width], "wpe.weight": [config["n_positions"], width]}
    for name, shape in {**modules, "ln_f": [width]}.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    return shapes


def draw(name: str, shape: Shape) -> bytes:
    """The layers outweigh a token's embedding, which would otherwise choose itself for ever."""
    mean = 1 if "ln_" in name and name.endswith("weight") else 0
    deviation = 1.5 / math.sqrt(shape[0]) if ".c_" in name and len(shape) == 2 else 1 if "wpe" in name else 0.2
    return array("f", (random.gauss(mean, deviation) for _ in range(math.prod(shape)))).tobytes()


def write_tensors(path: Path, shapes: dict[str, Shape], options: argparse.Namespace) -> None:
    entries, end = {}, 0
    for name, shape in shapes.items():
        start, end = end, end + 4 * math.prod(shape)
        entries[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, end]}
    for name, change in json.loads(options.entries).items():
        entries[name] = change and entries.get(name, {}) | change
    named = {options.prefix + name: entry for name, entry in entries.items() if entry}
    header = json.dumps({"__metadata__": {"format": "pt"}, **named}).encode()
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        if not options.zeros:
            file.writelines(draw(name, shape) for name, shape in shapes.items())
        file.truncate(8 + len(header) + end)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", default="{}", help="settings in JSON, to add to those of a small model")
    parser.add_argument("--entries", default="{}", help="changes to the header's entries in JSON; null drops one")
    parser.add_argument("--prefix", default="", help="for every tensor's name")
    parser.add_argument("--zeros", action="store_true", help="leave the weights zero, which takes no time or room")
    options = parser.parse_args()
    config = SMALL | json.loads(options.config)
    random.seed(1)
    options.folder.mkdir(exist_ok=True)
    (options.folder / "config.json").write_text(json.dumps(config))
    write_tensors(options.folder / "model.safetensors", list_shapes(config), options)


if __name__ == "__main__":
    main()

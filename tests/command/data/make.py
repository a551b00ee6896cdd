"""Writes the data files beside this script with NumPy, ml_dtypes and safetensors themselves.

The tests use the files as committed, and need none of those. arrays.npz is a zip archive of .npy files.
"""

import io
import zipfile
from pathlib import Path

import ml_dtypes
import numpy
from safetensors.numpy import save_file

FOLDER = Path(__file__).parent
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
FLOATS = ["f2", "f4", "f8"]
FRACTIONS = [-1.5, 0.25, 96, numpy.nan]
CUBE = numpy.arange(12).reshape(2, 3, 2)


def extremes(code: str) -> numpy.ndarray:
    limits = numpy.iinfo(code)
    return numpy.array([limits.min, 1, min(limits.max, 2**63 - 1)], code)


def every_width() -> dict[str, numpy.ndarray]:
    arrays = {code: extremes(code) for code in INTEGERS} | {code: numpy.array(FRACTIONS, code) for code in FLOATS}
    return arrays | {"b1": numpy.array([True, False]), "rank0": numpy.array(2.5), "empty": numpy.zeros((0, 3))}


def write_npz() -> None:
    arrays = every_width()
    arrays |= {f"big_{code}": arrays[code].astype(f">{code}") for code in INTEGERS + FLOATS}
    arrays |= {
        "fortran": numpy.asfortranarray(CUBE.astype("f4")),
        "big_fortran": numpy.asfortranarray(CUBE.astype(">i2")),
        "long_fortran": numpy.asfortranarray(numpy.arange(2100, dtype="i2").reshape(7, 300)),
        "version2": CUBE,
        "version3": CUBE,
        "huge_u8": numpy.array([2**64 - 1], "u8"),
        "complex": numpy.array([1j]),
        "structured": numpy.zeros(2, [("a", "f4"), ("b", "i4")]),
        "objects": numpy.array([None]),
        "strings": numpy.array(["a"]),
        "bfloat16": numpy.zeros(2, ml_dtypes.bfloat16),
        "rank9": numpy.zeros([1] * 9),
    }
    with zipfile.ZipFile(FOLDER / "arrays.npz", "w") as archive:
        for name, array in arrays.items():
            file = io.BytesIO()
            numpy.lib.format.write_array(file, array, {"version2": (2, 0), "version3": (3, 0)}.get(name))
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), file.getvalue(), zipfile.ZIP_DEFLATED)


def write_safetensors() -> None:
    tensors = every_width() | {
        "bf16": numpy.array(FRACTIONS, ml_dtypes.bfloat16),
        "e4m3": numpy.array(FRACTIONS, ml_dtypes.float8_e4m3fn),
        "e5m2": numpy.array(FRACTIONS, ml_dtypes.float8_e5m2),
        "complex": numpy.array([1j], "c8"),
        "model.ln_f.weight": CUBE.astype("f4"),
        "odd:key=1": numpy.array([7], "i4"),
    }
    save_file(tensors, FOLDER / "tensors.safetensors", {"format": "np"})


if __name__ == "__main__":
    write_npz()
    write_safetensors()

"""A file is known by its content: text however it was saved, and other things by their kind."""

import gzip
import io
import pickle
import re
import tarfile

import numpy as np
import pytest
from exporters import field

TEXTS = {
    "mlir": """func.func @main(%x: tensor<f32> loc("größe😀")) -> tensor<f32> {
  %0 = stablehlo.negate %x : tensor<f32>
  return %0 : tensor<f32>
}""",
    "hlo": """HloModule m
ENTRY e {
  x = f32[] parameter(0), metadata={op_name="größe😀"}
  ROOT y = f32[] negate(x), sharding={replicated}
}""",
}
ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_text_as_it_was_saved(command, language, encoding):
    for text in TEXTS[language], "\r\n" + TEXTS[language].replace("\n", "\r\n") + "\r\n":
        assert "-2.5" in command("run", text.encode(encoding), "größe😀=2.5")


def test_standard_input_and_a_path_beyond_ascii(hlorun, tmp_path):
    (tmp_path / "模型").write_text(TEXTS["hlo"], encoding="utf-8")
    assert "-2.5" in hlorun("run", "模型", "2.5").stdout
    assert "-2.5" in hlorun("run", "-", "2.5", input=TEXTS["hlo"]).stdout


def written_by(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def write_tar(stream):
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("model.mlir"))


NODE = field(1, b"x") + field(2, b"Placeholder") + field(5, field(1, b"dtype"))
FOREIGN = {
    "an ONNX model; export StableHLO": b"\x08\x09"
    + field(2, b"pytorch")
    + field(7, field(1, NODE)),
    "a TensorFlow SavedModel; export HLO": b"\x08\x01" + field(2, field(2, field(1, NODE))),
    "a TensorFlow GraphDef": field(1, NODE) * 3,
    "a Python pickle.*jax.export": pickle.dumps({"w": [1.0]}),
    "a Git LFS pointer.*git lfs pull": b"version https://git-lfs.github.com/spec/v1\nsize 9\n",
    "a NumPy array": written_by(lambda stream: np.save(stream, np.zeros(2))),
    "a zip archive": written_by(lambda stream: np.savez(stream, w=np.zeros(2))),
    "a safetensors file": (8).to_bytes(8, "little") + b'{"w":{}}',
    "gzip; unpack it": gzip.compress(TEXTS["mlir"].encode()),
    "a tar archive": written_by(write_tar),
    "a TensorFlow Lite model": b"\x1c\0\0\0TFL3" + bytes(40),
    "a web page": b"\n\n<!DOCTYPE html>\n<html>",
    "JSON": b'{"name": "forward"}',
    "a jaxpr": b"{ lambda ; a:f32[]. let b:f32[] = sin a in (b,) }",
    "a protocol buffer in text form": b'name: "jit_f"\nentry_computation_name: "main"\n',
    "truncated: its UTF-16 text": TEXTS["mlir"].encode("utf-16")[:-1],
    "if the file is truncated, write it again": TEXTS["mlir"].encode()[:-20],
    "binary data of no known kind": bytes(range(1, 200)),
    "empty": b"",
}


@pytest.mark.parametrize("message", FOREIGN)
def test_other_kinds_are_named(command, message):
    assert re.search(f"program:.*{message}", command("inspect", FOREIGN[message], status=1))


def test_folders_are_named(hlorun, tmp_path):
    (tmp_path / "model").mkdir()
    assert "folder" in hlorun("inspect", "model", status=1).stderr
    (tmp_path / "model" / "saved_model.pb").touch()
    assert "SavedModel" in hlorun("inspect", "model", status=1).stderr

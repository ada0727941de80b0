"""Exports all-MiniLM-L6-v2 from its ONNX file: python export_minilm.py FOLDER"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download

from hlorun import export

MODEL = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"


def main(folder: str) -> None:
    # "This is an example sentence" and "Each sentence is converted", padded with 0.
    ids = np.array(
        [[101, 2023, 2003, 2019, 2742, 6251, 102], [101, 2169, 6251, 2003, 4991, 102, 0]]
    )
    inputs = {"input_ids": ids, "attention_mask": ids > 0, "token_type_ids": np.zeros_like(ids)}
    export.from_onnx(hf_hub_download(*MODEL), inputs, folder)


if __name__ == "__main__":
    main(sys.argv[1])

"""Exports ResNet-18 with a dynamic batch: python export_resnet18.py FOLDER [torch-mlir]"""

import sys
from typing import Any

import timm
import torch

from hlorun import export

MODEL = "hf_hub:timm/resnet18.a1_in1k"


def main(folder: str, route: Any = "torchax") -> None:
    model = timm.create_model(MODEL, pretrained=True).eval()
    images = torch.randn(2, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    export.from_torch(model, images, folder, route=route, dynamic={"x": {0: "batch"}})


if __name__ == "__main__":
    main(*sys.argv[1:])

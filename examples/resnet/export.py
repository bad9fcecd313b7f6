"""Writes a pretrained ResNet-18 as MLIR or as ONNX, and a photo as its input."""

import argparse
from pathlib import Path

import timm
import torch
from PIL import Image
from torch_mlir import fx

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("photo")
parser.add_argument("--onnx", action="store_true")
args = parser.parse_args()

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
image = prepare(Image.open(args.photo).convert("RGB")).unsqueeze(0)
image.numpy().tofile("image.f32")
labels = timm.data.ImageNetInfo().label_descriptions()
Path("labels.txt").write_text("".join(f"{label}\n" for label in labels))

if args.onnx:
    program = torch.onnx.export(model, (image,), verbose=False)
    program.model.graph.name = "forward"  # The graph's name becomes the function's.
    program.save("resnet18.onnx")
else:
    module = fx.export_and_import(
        model, image, output_type="linalg-on-tensors", func_name="forward"
    )
    with open("resnet18.mlir", "wb") as text:
        module.operation.print(file=text, binary=True)

odds, best = model(image)[0].softmax(0).max(0)
print(f"PyTorch: {labels[best]} ({100 * odds:.1f}%)")

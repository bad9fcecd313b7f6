"""The first set of programs that were exported after the schedules were written."""

from collections.abc import Callable

import torch
import transformers
from catalog import Apply, Workload, chain, conv, hidden_states, image_model, residual, tokens
from torch import Tensor, nn, randn
from torch.nn import functional


def rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    low, high = x.chunk(2, -1)
    return x * cos + torch.cat((-high, low), -1) * sin


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(query, key, value)


def small_bert() -> Workload:
    config = transformers.BertConfig(
        hidden_size=312, num_hidden_layers=4, num_attention_heads=12, intermediate_size=1200
    )
    return hidden_states(transformers.BertModel(config)), tokens(77)


KERNELS: dict[str, Callable[[], Workload]] = {
    "tall_linear": lambda: (chain(nn.Linear(40, 200), nn.SiLU()), (randn(3001, 40),)),
    "deep_linear": lambda: (nn.Linear(5000, 100), (randn(50, 5000),)),
    "few_rows": lambda: (nn.Linear(900, 1100), (randn(3, 900),)),
    "gram": lambda: (Apply(lambda x: x.t() @ x), (randn(700, 260),)),
    "runtime_matvec": lambda: (Apply(torch.mv), (randn(1500, 700), randn(700))),
    "tiny_bmm": lambda: (Apply(torch.bmm), (randn(2000, 7, 12), randn(2000, 12, 9))),
    "decode_attention": lambda: (
        Apply(attend),
        (randn(1, 12, 1, 64), randn(1, 12, 900, 64), randn(1, 12, 900, 64)),
    ),
    "cross_attention": lambda: (
        Apply(attend),
        (randn(2, 5, 300, 40), randn(2, 5, 77, 40), randn(2, 5, 77, 40)),
    ),
    "rotary": lambda: (Apply(rotary), (randn(16, 200, 80), randn(200, 80), randn(200, 80))),
    "total": lambda: (Apply(lambda x: (x * x).sum()), (randn(1000, 1003),)),
    "argmax": lambda: (Apply(lambda x: x.argmax(-1)), (randn(64, 9000),)),
    "channel_softmax": lambda: (nn.Softmax(1), (randn(2, 21, 96, 96),)),
    "group_norm": lambda: (chain(nn.GroupNorm(8, 96), nn.SiLU()), (randn(2, 96, 40, 40),)),
    "upsample": lambda: (
        nn.Upsample(scale_factor=2, mode="bilinear"),
        (randn(1, 32, 50, 50),),
    ),
    "conv_5x5": lambda: (
        chain(conv(20, 50, 5), nn.ReLU(), nn.AvgPool2d(2)),
        (randn(4, 20, 30, 30),),
    ),
    "conv_grouped": lambda: (
        residual(conv(128, 128, 3, groups=8), nn.ReLU()),
        (randn(1, 128, 30, 30),),
    ),
    "conv_dilated": lambda: (nn.Conv2d(48, 48, 3, padding=4, dilation=4), (randn(1, 48, 45, 45),)),
    "conv_transposed": lambda: (nn.ConvTranspose2d(64, 32, 4, 2, 1), (randn(1, 64, 28, 28),)),
    "conv_1d": lambda: (chain(nn.Conv1d(96, 96, 7, padding=3), nn.GELU()), (randn(1, 96, 800),)),
    "depthwise_7x7": lambda: (conv(80, 80, 7, groups=80), (randn(1, 80, 38, 38),)),
}

MODELS: dict[str, Callable[[], Workload]] = {
    "efficientnet": lambda: image_model("efficientnet_b0", pretrained=False),
    "convnext": lambda: image_model("convnext_atto", pretrained=False),
    "regnet": lambda: image_model("regnety_004", pretrained=False),
    "densenet": lambda: image_model("densenet121", pretrained=False),
    "small_bert": small_bert,
}

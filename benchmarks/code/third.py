"""The third set of programs that were exported after the schedules were written."""

from collections.abc import Callable

import torch
import transformers
from catalog import Apply, Workload, chain, conv, hidden_states, image_model, tokens
from torch import Tensor, nn, randn
from torch.nn import functional


def side_by_side(*parts: nn.Module, axis: int) -> nn.Module:
    return Apply(
        lambda branches, x: torch.cat([b(x) for b in branches], axis), nn.ModuleList(parts)
    )


def gru_cell(cell: nn.Module, x: Tensor, hidden: Tensor) -> Tensor:
    return cell.forward(x, hidden)  # type: ignore[no-any-return]


def squeeze_excite(gate: nn.Module, x: Tensor) -> Tensor:
    return x * torch.sigmoid(gate(x.mean((2, 3), keepdim=True)))


def small_llama() -> Workload:
    config = transformers.LlamaConfig(
        hidden_size=320,
        intermediate_size=864,
        num_hidden_layers=3,
        num_attention_heads=10,
        num_key_value_heads=2,
        use_cache=False,
    )
    return hidden_states(transformers.LlamaModel(config)), tokens(150)


KERNELS: dict[str, Callable[[], Workload]] = {
    "three_heads": lambda: (
        side_by_side(nn.Linear(500, 4), nn.Linear(500, 10), nn.Linear(500, 1), axis=-1),
        (randn(700, 500),),
    ),
    "inception": lambda: (
        side_by_side(*(chain(conv(96, n, 1), nn.ReLU()) for n in (24, 8, 16)), axis=1),
        (randn(1, 96, 35, 35),),
    ),
    "square_matmul": lambda: (Apply(torch.matmul), (randn(777, 777), randn(777, 777))),
    "small_matmul": lambda: (Apply(torch.matmul), (randn(45, 70), randn(70, 90))),
    "vector_matrix": lambda: (Apply(torch.matmul), (randn(1, 1300), randn(1300, 900))),
    "shared_bmm": lambda: (Apply(torch.matmul), (randn(60, 110), randn(24, 110, 200))),
    "batch_of_five": lambda: (chain(nn.Linear(2500, 1500), nn.Tanh()), (randn(5, 2500),)),
    "gru_cell": lambda: (Apply(gru_cell, nn.GRUCell(180, 260)), (randn(48, 180), randn(48, 260))),
    "causal_attention": lambda: (
        Apply(lambda q, k, v: functional.scaled_dot_product_attention(q, k, v, is_causal=True)),
        tuple(randn(2, 6, 190, 48) for _ in range(3)),
    ),
    "cosine": lambda: (nn.CosineSimilarity(), (randn(2500, 200), randn(2500, 200))),
    "short_layer_norm": lambda: (chain(nn.LayerNorm(48)), (randn(8000, 48),)),
    "long_softmax": lambda: (nn.Softmax(-1), (randn(6, 50000),)),
    "mish": lambda: (nn.Mish(), (randn(300, 1001),)),
    "to_planes": lambda: (
        Apply(lambda x: (x.permute(0, 3, 1, 2) * 0.25 - 1).contiguous()),
        (randn(2, 270, 350, 3),),
    ),
    "squeeze_excite": lambda: (
        Apply(squeeze_excite, chain(nn.Conv2d(120, 30, 1), nn.ReLU(), nn.Conv2d(30, 120, 1))),
        (randn(2, 120, 42, 42),),
    ),
    "average_pool": lambda: (nn.AvgPool2d(3, 1, 1), (randn(1, 100, 35, 35),)),
    "conv_1x7": lambda: (nn.Conv2d(104, 120, (1, 7), padding=(0, 3)), (randn(2, 104, 17, 17),)),
    "conv_patches": lambda: (nn.Conv2d(4, 200, 8, 8), (randn(1, 4, 200, 200),)),
    "conv_reflected": lambda: (
        chain(nn.ReflectionPad2d(1), nn.Conv2d(40, 40, 3), nn.LeakyReLU()),
        (randn(1, 40, 70, 70),),
    ),
    "depthwise_strided": lambda: (
        chain(conv(56, 56, 5, 2, groups=56), nn.ReLU6()),
        (randn(1, 56, 90, 90),),
    ),
}

MODELS: dict[str, Callable[[], Workload]] = {
    "ghostnet": lambda: image_model("ghostnet_100", pretrained=False),
    "mixer": lambda: image_model("mixer_s32_224", pretrained=False),
    "resnext": lambda: image_model("resnext26ts", pretrained=False),
    "small_llama": small_llama,
    "small_vit": lambda: image_model(
        "vit_tiny_patch16_224", pretrained=False, side=160, batch=2, img_size=160, depth=6
    ),
}

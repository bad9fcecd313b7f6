"""The fourth set of programs that were exported after the schedules were written."""

from collections.abc import Callable

import torch
import transformers
from catalog import Apply, Workload, chain, conv, hidden_states, image_model, residual, tokens
from torch import Tensor, nn, randn
from torch.nn import functional
from transformers.activations import NewGELUActivation


def small_roberta() -> Workload:
    config = transformers.RobertaConfig(
        hidden_size=448, num_hidden_layers=3, num_attention_heads=7, intermediate_size=1792
    )
    return hidden_states(transformers.RobertaModel(config)), tokens(200)


def small_gpt() -> Workload:
    config = transformers.GPT2Config(n_embd=288, n_layer=4, n_head=6, use_cache=False)
    return hidden_states(transformers.GPT2Model(config)), tokens(90)


def scaled_residual(norm: nn.Module, x: Tensor, y: Tensor) -> Tensor:
    return norm.forward(x + 0.5 * y)  # type: ignore[no-any-return]


KERNELS: dict[str, Callable[[], Workload]] = {
    "two_rows": lambda: (nn.Linear(3000, 700), (randn(2, 3000),)),
    "wide_linear": lambda: (chain(nn.Linear(130, 4100), nn.ReLU()), (randn(170, 130),)),
    "bottleneck_mlp": lambda: (
        residual(nn.Linear(640, 36), nn.SiLU(), nn.Linear(36, 640)),
        (randn(410, 640),),
    ),
    "left_transposed": lambda: (Apply(lambda a, b: a.t() @ b), (randn(900, 150), randn(900, 330))),
    "both_batched": lambda: (Apply(lambda a, b: a @ b.mT), (randn(30, 85, 52), randn(30, 70, 52))),
    "tall_matmul": lambda: (Apply(torch.matmul), (randn(5000, 96), randn(96, 44))),
    "few_queries": lambda: (
        Apply(functional.scaled_dot_product_attention),
        (randn(3, 8, 6, 80), randn(3, 8, 420, 80), randn(3, 8, 420, 80)),
    ),
    "add_and_norm": lambda: (
        Apply(scaled_residual, nn.LayerNorm(1280)),
        (randn(150, 1280), randn(150, 1280)),
    ),
    "column_max": lambda: (Apply(lambda x: x.amax(0)), (randn(900, 777),)),
    "deviation": lambda: (Apply(lambda x: x.std(-1)), (randn(1200, 333),)),
    "unit_rows": lambda: (Apply(functional.normalize), (randn(3000, 130),)),
    # Spelled out, as torch-mlir lowers GELU("tanh") with a wrong constant.
    "tanh_gelu": lambda: (NewGELUActivation(), (randn(190, 2100),)),
    "elu": lambda: (nn.ELU(), (randn(1, 70, 61, 61),)),
    "swap_middle": lambda: (
        Apply(lambda x: x.permute(0, 2, 1, 3).contiguous()),
        (randn(3, 210, 14, 40),),
    ),
    "nearest": lambda: (nn.Upsample(scale_factor=3), (randn(1, 24, 45, 52),)),
    "conv_small_plane": lambda: (chain(conv(208, 176, 3), nn.ReLU()), (randn(3, 208, 10, 10),)),
    "conv_gray": lambda: (
        chain(nn.Conv2d(1, 24, 3), nn.ReLU(), nn.MaxPool2d(2)),
        (randn(16, 1, 44, 44),),
    ),
    "conv_audio": lambda: (nn.Conv1d(56, 112, 9, stride=4), (randn(1, 56, 3000),)),
    "conv_separable": lambda: (
        chain(conv(112, 112, 3, groups=112), nn.ReLU(), conv(112, 160, 1)),
        (randn(1, 112, 40, 40),),
    ),
    "conv_two_groups": lambda: (
        nn.Conv2d(60, 120, 5, padding=2, groups=2),
        (randn(1, 60, 27, 27),),
    ),
}

MODELS: dict[str, Callable[[], Workload]] = {
    "mnasnet": lambda: image_model("mnasnet_100", pretrained=False),
    "seresnet": lambda: image_model("seresnet18", pretrained=False),
    "poolformer": lambda: image_model("poolformer_s12", pretrained=False, side=128),
    "small_roberta": small_roberta,
    "small_gpt": small_gpt,
}

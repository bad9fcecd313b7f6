"""The fifth set of programs that were exported after the schedules were written."""

from collections.abc import Callable

import torch
import transformers
from catalog import Apply, Workload, chain, conv, hidden_states, image_model, residual, tokens
from torch import Tensor, nn, randn
from torch.nn import functional


def small_electra() -> Workload:
    config = transformers.ElectraConfig(num_hidden_layers=6)
    return hidden_states(transformers.ElectraModel(config)), tokens(300)


def small_qwen() -> Workload:
    config = transformers.Qwen2Config(
        vocab_size=20000,
        hidden_size=448,
        intermediate_size=1600,
        num_hidden_layers=3,
        num_attention_heads=14,
        num_key_value_heads=2,
        use_cache=False,
    )
    return hidden_states(transformers.Qwen2Model(config)), tokens(50)


def masked_mean(x: Tensor, mask: Tensor) -> Tensor:
    return (x * mask).sum(1) / mask.sum(1)


KERNELS: dict[str, Callable[[], Workload]] = {
    "linear_dozen": lambda: (nn.Linear(1100, 1900), (randn(12, 1100),)),
    "linear_sigmoid": lambda: (chain(nn.Linear(350, 270), nn.Sigmoid()), (randn(333, 350),)),
    "classifier": lambda: (chain(nn.Linear(480, 1001), nn.Softmax(-1)), (randn(70, 480),)),
    "three_layers": lambda: (
        chain(nn.Linear(100, 180), nn.ReLU(), nn.Linear(180, 90), nn.ReLU(), nn.Linear(90, 5)),
        (randn(600, 100),),
    ),
    "deep_matmul": lambda: (Apply(torch.matmul), (randn(140, 2600), randn(2600, 160))),
    "similarities": lambda: (Apply(lambda a, b: a @ b.t()), (randn(500, 120), randn(650, 120))),
    "medium_bmm": lambda: (Apply(torch.bmm), (randn(200, 30, 40), randn(200, 40, 30))),
    "self_attention": lambda: (
        Apply(functional.scaled_dot_product_attention),
        tuple(randn(2, 4, 360, 56) for _ in range(3)),
    ),
    "masked_mean": lambda: (Apply(masked_mean), (randn(16, 90, 400), torch.rand(16, 90, 1))),
    "log_sum_exp": lambda: (Apply(lambda x: x.logsumexp(-1)), (randn(800, 600),)),
    "batch_norm": lambda: (chain(nn.BatchNorm2d(52), nn.Hardswish()), (randn(4, 52, 43, 43),)),
    "glu": lambda: (nn.GLU(), (randn(420, 1500),)),
    "softplus": lambda: (nn.Softplus(), (randn(250, 900),)),
    "channel_shuffle": lambda: (nn.ChannelShuffle(4), (randn(2, 116, 38, 38),)),
    "global_pool": lambda: (nn.AdaptiveAvgPool2d(1), (randn(8, 600, 11, 11),)),
    "conv_wide": lambda: (chain(conv(40, 96, 3), nn.SiLU()), (randn(1, 40, 48, 84),)),
    "conv_downsample": lambda: (conv(160, 320, 1, 2), (randn(2, 160, 30, 30),)),
    "conv_9x9": lambda: (chain(nn.Conv2d(3, 48, 9, padding=4), nn.ReLU()), (randn(1, 3, 80, 80),)),
    "conv_text": lambda: (chain(nn.Conv1d(200, 128, 3), nn.ReLU()), (randn(4, 200, 110),)),
    "conv_inverted": lambda: (
        residual(
            conv(40, 200, 1), nn.SiLU(), conv(200, 200, 5, groups=200), nn.SiLU(), conv(200, 40, 1)
        ),
        (randn(1, 40, 33, 33),),
    ),
}

MODELS: dict[str, Callable[[], Workload]] = {
    "resnet26d": lambda: image_model("resnet26d", pretrained=False, side=160),
    "lcnet": lambda: image_model("lcnet_100", pretrained=False, side=256),
    "small_deit": lambda: image_model("deit_tiny_patch16_224", pretrained=False, depth=8),
    "small_electra": small_electra,
    "small_qwen": small_qwen,
}

"""The second set of programs that were exported after the schedules were written."""

from collections.abc import Callable

import torch
import transformers
from catalog import Apply, Workload, chain, conv, hidden_states, image_model, residual, tokens
from torch import Tensor, nn, randn
from torch.nn import functional


class UNet(nn.Module):
    """One level of a U-Net, around the levels below it."""

    def __init__(self, before: int, width: int, depth: int) -> None:
        super().__init__()
        self.down = chain(conv(before, width, 3), nn.ReLU(), conv(width, width, 3), nn.ReLU())
        self.below = UNet(width, 2 * width, depth - 1) if depth else None
        self.up = chain(conv(3 * width, width, 3), nn.ReLU())

    def forward(self, x: Tensor) -> Tensor:
        x = self.down(x)
        if self.below is None:
            return x
        below = functional.interpolate(self.below(functional.max_pool2d(x, 2)), scale_factor=2)
        return self.up.forward(torch.cat((x, below), 1))  # type: ignore[no-any-return]


def t5_encoder() -> Workload:
    config = transformers.T5Config(d_model=256, d_kv=32, d_ff=1024, num_layers=4, num_heads=8)
    return hidden_states(transformers.T5EncoderModel(config)), tokens(100)


def wav2vec2() -> Workload:
    config = transformers.Wav2Vec2Config(
        hidden_size=256,
        num_hidden_layers=3,
        num_attention_heads=4,
        intermediate_size=1024,
        conv_dim=(192,) * 7,
    )
    return hidden_states(transformers.Wav2Vec2Model(config)), (randn(1, 24000),)


def lstm_cell(cell: nn.Module, x: Tensor, hidden: Tensor, state: Tensor) -> Tensor:
    return torch.cat(cell(x, (hidden, state)), -1)


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * weight


def gated(gate: nn.Module, up: nn.Module, x: Tensor) -> Tensor:
    return functional.silu(gate(x)) * up.forward(x)  # type: ignore[no-any-return]


KERNELS: dict[str, Callable[[], Workload]] = {
    "narrow_linear": lambda: (nn.Linear(600, 21), (randn(900, 600),)),
    "outer_linear": lambda: (nn.Linear(8, 1000), (randn(700, 8),)),
    "wide_matmul": lambda: (Apply(lambda a, b: a @ b.t()), (randn(40, 320), randn(3000, 320))),
    "gated_mlp": lambda: (
        Apply(gated, nn.Linear(448, 1216, bias=False), nn.Linear(448, 1216, bias=False)),
        (randn(20, 448),),
    ),
    "lstm_cell": lambda: (
        Apply(lstm_cell, nn.LSTMCell(200, 300)),
        (randn(16, 200), randn(16, 300), randn(16, 300)),
    ),
    "distances": lambda: (
        Apply(lambda a, b: (a[:, None] - b).square().sum(-1)),
        (randn(300, 48), randn(400, 48)),
    ),
    "window_attention": lambda: (
        Apply(functional.scaled_dot_product_attention),
        (*(randn(64, 3, 49, 32) for _ in range(3)), randn(3, 49, 49)),
    ),
    "long_attention": lambda: (
        Apply(functional.scaled_dot_product_attention),
        tuple(randn(1, 2, 2000, 128) for _ in range(3)),
    ),
    "rms_norm": lambda: (Apply(rms_norm), (randn(700, 1100), randn(1100))),
    "short_log_softmax": lambda: (nn.LogSoftmax(-1), (randn(20000, 10),)),
    "instance_norm": lambda: (nn.InstanceNorm2d(40), (randn(2, 40, 70, 70),)),
    "middle_mean": lambda: (Apply(lambda x: x.mean(1)), (randn(32, 196, 130),)),
    "pixel_shuffle": lambda: (nn.PixelShuffle(2), (randn(1, 64, 90, 90),)),
    "embedding_bag": lambda: (
        Apply(lambda table, x: table(x).sum(1), nn.Embedding(20000, 96)),
        (torch.randint(0, 20000, (256, 30)),),
    ),
    "max_pool": lambda: (nn.MaxPool2d(3, 2, 1), (randn(1, 48, 110, 110),)),
    "conv_strided": lambda: (chain(conv(72, 136, 3, 2), nn.SiLU()), (randn(1, 72, 51, 51),)),
    "conv_few_filters": lambda: (nn.Conv2d(32, 3, 5, padding=2), (randn(1, 32, 100, 100),)),
    "conv_pointwise": lambda: (
        residual(conv(88, 88, 1), nn.Hardswish()),
        (randn(2, 88, 36, 36),),
    ),
    "conv_3d": lambda: (nn.Conv3d(16, 32, 3, padding=1), (randn(1, 16, 12, 24, 24),)),
    "depthwise_1d": lambda: (
        nn.Conv1d(144, 144, 31, padding=15, groups=144),
        (randn(2, 144, 500),),
    ),
}

MODELS: dict[str, Callable[[], Workload]] = {
    "mobilenetv3": lambda: image_model("mobilenetv3_large_100", pretrained=False),
    "swin": lambda: image_model(
        "swin_tiny_patch4_window7_224", pretrained=False, embed_dim=48, depths=(2, 2, 2, 2)
    ),
    "t5_encoder": t5_encoder,
    "unet": lambda: (UNet(3, 16, 3), (randn(1, 3, 128, 128),)),
    "wav2vec2": wav2vec2,
}

"""The same model in PyTorch. The arguments are a mode, a seed and the fields of `Config`.

Each line of input is a text, as tokens. For `logits` it prints all of theirs on one line, from one pass in
f32. For `time` it reads them one by one in bf16, and prints the microseconds for each.
"""

import sys
import time

import torch
from torch import Tensor
from torch.nn import functional as F

mode = sys.argv[1]
count, vocabulary, context, width, heads, layer_count = map(int, sys.argv[2:])
dtype = torch.float32 if mode == "logits" else torch.bfloat16
torch.set_default_device("cuda")
torch.set_grad_enabled(False)


def noise(shape: tuple[int, ...], mean: float, spread: float) -> Tensor:
    global count
    size = torch.Size(shape).numel()
    hashes = torch.arange(count, count + size) & 0xFFFFFFFF
    count += size
    for _ in range(3):
        hashes = ((hashes ^ (hashes >> 16)) * 0x045D9F3B) & 0xFFFFFFFF
    return (mean + spread * ((hashes >> 16) / 32768 - 1)).bfloat16().to(dtype).view(shape)


def norm() -> tuple[Tensor, Tensor]:
    return noise((width,), 1, 0.25), noise((width,), 0, 0.25)


def linear(inputs: int, outputs: int) -> tuple[Tensor, Tensor]:
    return noise((outputs, inputs), 0, (3 / inputs) ** 0.5), noise((outputs,), 0, 0.25)


tokens, positions = noise((vocabulary, width), 0, 1), noise((context, width), 0, 1)
layers = [
    (norm(), linear(width, 3 * width), linear(width, width), norm(), linear(width, 4 * width), linear(4 * width, width))
    for _ in range(layer_count)
]
last_norm, head = norm(), linear(width, vocabulary)
caches = [torch.zeros(2, 1, heads, context, width // heads, dtype=dtype) for _ in layers]


def forward(text: list[int], start: int) -> Tensor:
    """Either a whole text, or one more token."""
    end = start + len(text)
    x = tokens[torch.tensor(text)] + positions[start:end]
    for (attention_norm, qkv, merge, mlp_norm, up, down), cache in zip(layers, caches):
        parts = F.linear(F.layer_norm(x, (width,), *attention_norm), *qkv)
        parts = parts.view(1, len(text), 3, heads, -1).permute(2, 0, 3, 1, 4)
        cache[:, :, :, start:end] = parts[1:]
        attended = F.scaled_dot_product_attention(parts[0], *cache[:, :, :, :end], is_causal=start == 0)
        x = x + F.linear(attended.transpose(1, 2).reshape(len(text), width), *merge)
        hidden = F.linear(F.layer_norm(x, (width,), *mlp_norm), *up)
        x = x + F.linear(F.gelu(hidden, approximate="tanh"), *down)
    return F.linear(F.layer_norm(x, (width,), *last_norm), *head).cpu()


for line in sys.stdin:
    text = [int(word) for word in line.split()]
    if mode == "logits":
        print(*forward(text, 0).flatten().tolist())
    else:
        began = time.perf_counter()
        for position, token in enumerate(text):
            forward([token], position)
        print((time.perf_counter() - began) * 1e6 / len(text))

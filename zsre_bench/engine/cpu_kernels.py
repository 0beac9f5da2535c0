"""Stand-ins for the stock operators that dominate a CPU profile. The mathematics is the same."""

import torch
from torch import Tensor, nn

_WORD_TABLES = ("word_embeddings", "tok_embeddings")


def adapt_to_cpu(model: nn.Module) -> None:
    has_head = hasattr(model, "generate")  # it shares the embedding, whose gradient is then dense
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, _Dropout(child.p).train(child.training))
            elif name in _WORD_TABLES and type(child) is nn.Embedding and not has_head:
                _reuse_gradient(child)


def dropout(values: Tensor, rate: float) -> Tensor:
    """Cut each random word into four 16-bit draws, where torch spends a word on each."""
    if not 0 < rate < 1:
        return nn.functional.dropout(values, rate)
    words = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[: values.numel()].view(values.shape)
    threshold = min(round(rate * 2**16) - 2**15, 2**15 - 1)
    kept = torch.ge(draws, threshold, out=torch.empty(values.shape, dtype=values.dtype))
    return (values * kept).mul_(1 / (1 - rate))


def attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, rate: float, *, scale: float
) -> Tensor:
    """[batch, heads, length, size] in and out.

    At sentence length two plain products train faster than the fused kernel. They
    run in float32, because bf16 would compile and keep a kernel for each of these many shapes.
    """
    q, k, v32 = (x.to(torch.float32, memory_format=torch.contiguous_format) for x in (q, k, v))
    scores = (q @ k.mT).mul_(scale)
    weights = (scores if mask is None else scores.add_(mask)).softmax(-1)
    return (dropout(weights, rate) @ v32).to(v.dtype)


def layer_norm(
    values: Tensor, shape: torch.Size, weight: Tensor, bias: Tensor | None, eps: float
) -> Tensor:
    """The stock kernel sums its weights' gradients in bf16, which puts them 5% off."""
    if values.dtype == torch.float32 or not weight.requires_grad:
        return nn.functional.layer_norm(values, shape, weight, bias, eps)
    normed = nn.functional.layer_norm(values, shape, eps=eps)
    return normed * weight if bias is None else torch.addcmul(bias, normed, weight)


def widened_linear(values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Rounds as bf16 instructions do. Without them, the stock kernel is up to 40 times slower."""
    exact = nn.functional.linear(
        values.float(), weight.float(), None if bias is None else bias.float()
    )
    return exact.to(values.dtype)


class _Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def _reuse_gradient(embedding: nn.Embedding) -> None:
    """Add the few touched rows into one lasting buffer, and not a new vocabulary-sized one."""
    buffer = torch.empty_like(embedding.weight)

    def densify(weight: Tensor) -> None:
        if weight.grad is not None and weight.grad.is_sparse:
            weight.grad = buffer.zero_().add_(weight.grad)

    embedding.sparse = True
    embedding.weight.register_post_accumulate_grad_hook(densify)

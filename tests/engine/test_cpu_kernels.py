import pytest
import torch
from torch.testing import assert_close

from zsre_bench.engine.cpu_kernels import dropout, layer_norm, widened_linear


@pytest.mark.parametrize("rate", [0.1, 0.2, 0.5])
def test_dropout_drops_independently_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    values = torch.ones(250_001, 4, requires_grad=True)
    result = dropout(values, rate)
    dropped = (result == 0).float()
    assert dropped.mean(0).tolist() == pytest.approx([rate] * 4, abs=0.004)
    assert (dropped[:, 0] * dropped[:, 1]).mean() == pytest.approx(rate**2, abs=0.004)
    assert result.max().item() == pytest.approx(1 / (1 - rate))
    result.sum().backward()
    assert torch.equal(values.grad, result)


def test_a_norms_gradients_are_summed_in_full_precision():
    values, pull = torch.randn(2, 2000, 64, generator=torch.Generator().manual_seed(0))
    found = []
    for dtype in (torch.float32, torch.bfloat16):
        weights = torch.ones(2, 64, dtype=dtype, requires_grad=True)
        layer_norm(values.to(dtype), weights.shape[1:], *weights, 1e-5).backward(pull.to(dtype))
        found.append(weights.grad.float())
    assert (found[1] - found[0]).norm() < 0.01 * found[0].norm()


def test_a_widened_product_and_its_gradients_are_those_of_bf16():
    random = torch.Generator().manual_seed(0)
    shapes = (9, 64), (48, 64), (48,)
    inputs = [torch.randn(s, generator=random).bfloat16().requires_grad_() for s in shapes]
    found, stock = widened_linear(*inputs), torch.nn.functional.linear(*inputs)
    assert_close(found, stock)
    assert_close(*(torch.autograd.grad(each, inputs, stock.detach()) for each in (found, stock)))

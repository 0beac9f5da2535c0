import pytest
import torch

from zsre_bench.engine.cpu_kernels import dropout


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

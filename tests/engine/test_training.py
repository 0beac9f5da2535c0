import pytest
import torch
from support import batch_of, build

from zsre_bench import UserError
from zsre_bench.engine.checkpoint import Checkpoint, weights_of
from zsre_bench.engine.training import Schedule, train


def test_the_rate_warms_up_and_decays_linearly():
    def rates(**options):
        schedule = Schedule(epochs=1, batch_size=1, learning_rate=6, **options)
        return [schedule.rate(step, 5) for step in range(5)]

    assert rates(warmup=0.4) == rates(warmup=2) == pytest.approx([3, 6, 6, 4, 2])
    assert rates(warmup=0, decay=False) == [6] * 5


@pytest.fixture
def fit(tiny, demo):
    def fit(**arguments):
        rows = batch_of(demo, 4, 3)
        options = {"ceda__epochs": 3, "ceda__batch_size": 6, "ceda__learning_rate": 0.01}
        stack = build("ceda", tiny, rows.relations, **options)
        arguments = {k: v(stack) if k == "dev_score" else v for k, v in arguments.items()}
        log = train(stack, stack.objectives(rows), stack.context.device, 0, **arguments)
        return weights_of(stack), log

    return fit


def same(a, b):
    return all(torch.equal(a[name], b[name]) for name in a)


def test_the_best_dev_epoch_is_kept(fit):
    snapshots = []

    def dev_score(stack):
        def score():
            snapshots.append({k: w.clone() for k, w in weights_of(stack).items()})
            return [10, 30, 20][len(snapshots) - 1]

        return score

    weights, log = fit(dev_score=dev_score)
    assert log.chosen_epoch == 2
    assert [same(weights, snapshot) for snapshot in snapshots] == [False, True, False]


@pytest.mark.parametrize("stop_after", [0.25, 0.5, 0.75])
def test_resuming_gives_the_weights_of_an_undisturbed_run(fit, tmp_path, stop_after):
    def dev_score(stack):  # peaks early, so the best weights must survive the interruption too
        return lambda: -float(stack.parts[2].importance[0].weight.abs().sum().detach())

    def interrupt(share):
        if share > stop_after:
            raise KeyboardInterrupt

    common = {"dev_score": dev_score, "checkpoint": Checkpoint(tmp_path / "state", after=0)}
    with pytest.raises(KeyboardInterrupt):
        fit(progress=interrupt, **common)
    shares = []
    resumed, log = fit(progress=shares.append, **common)
    expected, expected_log = fit(dev_score=dev_score)
    assert shares[0] > stop_after
    assert log.dev_scores == expected_log.dev_scores
    assert same(resumed, expected)


def test_a_nan_loss_stops_training(tiny, demo):
    rows = batch_of(demo)
    stack = build("ceda", tiny, rows.relations, ceda__temperature=0)
    with pytest.raises(UserError, match="NaN or infinite"):
        train(stack, stack.objectives(rows), stack.context.device, 0)

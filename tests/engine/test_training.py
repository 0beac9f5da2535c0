from functools import partial
from statistics import fmean

import pytest
import torch
from support import batch_of, build
from torch.optim.optimizer import register_optimizer_step_pre_hook

from zsre_bench import UserError
from zsre_bench.engine.checkpoint import Checkpoint, weights_of
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.schedule import ParameterGroup, Schedule
from zsre_bench.engine.training import Objective, train

CPU = pick_device("cpu", "fp32")


def test_the_rate_warms_up_and_decays_linearly():
    def rates(**options):
        schedule = Schedule(epochs=1, batch_size=1, learning_rate=6, **options)
        return [schedule.rate(6, step, 5) for step in range(5)]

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


@pytest.mark.parametrize("stop_after", [0.25, 0.4, 0.5, 0.65, 0.75, 0.9])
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
    assert (log.dev_scores, log.losses) == (expected_log.dev_scores, expected_log.losses)
    assert same(resumed, expected)


def fit_line(demo, stop_after=2, checkpoint=None, rows=None, **options):
    """A loss whose slope is the batch's mean length. Gives the weights, gradients and losses."""
    model, gradients = torch.nn.ParameterList([torch.ones(1), torch.ones(1)]), []
    groups = options.pop("groups", lambda model: ())(model)
    schedule = Schedule(
        **{"epochs": 1, "learning_rate": 0.1, "warmup": 0, "weight_decay": 0, "groups": groups}
        | options
    )

    def loss(batch):
        slope = fmean(len(example.words) for example in batch.examples)
        return slope * (model[0] + model[1]).sum()

    def progress(share):
        if share > stop_after:
            raise KeyboardInterrupt

    def watch(*_):
        gradients.append(model[0].grad.item())

    data = batch_of(demo, 4, 3)
    objective = Objective(schedule, list(model), partial(rows, model, data) if rows else data, loss)
    with register_optimizer_step_pre_hook(watch):
        log = train(model, [objective], CPU, 0, checkpoint=checkpoint, progress=progress)
    return [weight.item() for weight in model], gradients, log.losses


def test_accumulated_batches_train_as_one_large_batch(demo):
    large, small = fit_line(demo, batch_size=8), fit_line(demo, batch_size=2, accumulate=4)
    assert len(set(large[1])) == 2
    assert small[1] == pytest.approx(large[1])
    assert small[2][0] == pytest.approx(large[2][0])


def test_gradients_are_clipped_to_their_joint_norm(demo):
    _, gradients, _ = fit_line(demo, batch_size=6, clip_norm=2)
    assert gradients == pytest.approx([2**0.5] * 2)


def test_a_group_has_its_own_rate_and_decay_on_the_same_schedule(demo):
    def groups(model):
        return [ParameterGroup(iter([model[1]]), 0.4, weight_decay=0.5)]

    weights, *_ = fit_line(demo, batch_size=12, warmup=2, groups=groups)
    assert weights == pytest.approx([1 - 0.05, (1 - 0.2 * 0.5) - 0.2])


def test_rows_that_a_stage_chose_by_its_weights_survive_an_interruption(demo, tmp_path):
    def mined(model, rows):
        return rows.take(range(12 if model[0] == 1 else 4))

    common = {"batch_size": 2, "rows": mined}
    checkpoint = Checkpoint(tmp_path / "state", after=0)
    with pytest.raises(KeyboardInterrupt):
        fit_line(demo, 0.5, checkpoint, **common)
    weights, gradients, losses = fit_line(demo, 2, checkpoint, **common)
    assert (len(gradients), (weights, losses)) == (3, fit_line(demo, **common)[::2])


def test_a_nan_loss_stops_training(tiny, demo):
    rows = batch_of(demo)
    stack = build("ceda", tiny, rows.relations, ceda__temperature=0)
    with pytest.raises(UserError, match="NaN or infinite"):
        train(stack, stack.objectives(rows), stack.context.device, 0)

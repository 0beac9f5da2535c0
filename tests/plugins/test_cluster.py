import pytest
import torch
from support import batch_of, build

from zsre_bench import Reading, Sentences


@pytest.fixture
def rescore(tiny, demo):
    cluster = build("alignre+cluster", tiny, batch_of(demo).relations).parts[-1]
    return lambda vectors, scores: cluster.rescore(Reading((), Sentences(vectors), scores))


def noisy(sizes):
    """Classes that lie well apart, and a host that tells them apart poorly."""
    random = torch.Generator().manual_seed(0)
    labels = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))
    vectors = 3 + torch.eye(32)[labels] + 0.15 * torch.randn(len(labels), 32, generator=random)
    noise = 0.5 * torch.randn(len(labels), len(sizes), generator=random)
    return labels, vectors, torch.eye(len(sizes))[labels] + noise


@pytest.mark.parametrize("sizes", [[100] * 5, [300, 150, 70, 30, 15], [200, 200, 200, 0, 0]])
def test_it_halves_a_noisy_hosts_errors_whatever_the_classes_sizes(rescore, sizes):
    labels, vectors, scores = noisy(sizes)
    before, after = ((s.argmax(1) != labels).sum() for s in (scores, rescore(vectors, scores)))
    assert after < before / 2


def test_the_scale_of_the_hosts_scores_is_of_no_account(rescore):
    _, vectors, scores = noisy([20] * 4)
    torch.testing.assert_close(rescore(vectors, 50 * scores) / 50, rescore(vectors, scores))


def test_one_sentence_or_one_relation_is_hardly_changed(rescore):
    _, vectors, scores = noisy([20] * 4)
    torch.testing.assert_close(rescore(vectors[:1], scores[:1]), scores[:1], atol=0.05, rtol=0)
    torch.testing.assert_close(rescore(vectors, scores[:, :1]), scores[:, :1], atol=1e-4, rtol=0)

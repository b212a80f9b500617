import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from skfacesel.classification import _codes, _decoding, _neighbor_vote

RAGGED = np.array([[1, 1, 0, 0, 0], [1, -1, 1, 1, 1], [-1, 1, -1, 0, -1], [-1, -1, 0, -1, -1]])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_distances_to_a_binary_code_match_scipy(rng):
    code, scores = _codes.exhaustive_code(4), 3 * rng.normal(size=(30, 7))
    assert_allclose(_decoding.euclidean_distances(scores, code), cdist(scores, code))
    hamming = 7 * cdist(np.sign(scores), code, "hamming")
    assert_allclose(_decoding.hamming_distances(scores, code), hamming)


@pytest.mark.parametrize("decoding", ["hamming", "euclidean"])
def test_columns_that_leave_the_true_class_out_cannot_outvote_it(decoding):
    scores = np.array([[1.0, 1, 5, 5, 5]])
    assert _decoding.costs(scores, RAGGED, decoding, None).argmin() == 0


def test_loss_is_the_negative_log_likelihood_of_the_codeword(rng):
    scores, calibration = rng.normal(size=(6, 5)), rng.random((5, 2))
    log_odds = scores * calibration[:, 0] + calibration[:, 1]
    expected = [
        [-np.log(expit(row * word))[word != 0].sum() for word in RAGGED] for row in log_odds
    ]
    assert_allclose(_decoding.log_losses(scores, RAGGED, calibration), expected)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_calibration_recovers_the_true_log_odds_at_any_scale(rng, unit):
    scores = rng.normal(size=40_000)
    sides = np.where(rng.random(len(scores)) < expit(3 * scores - 1), 1, -1)
    sides[::4] = 0
    assert_allclose(_decoding.calibrate(scores * unit, sides), [3 / unit, -1], rtol=0.05)


def test_calibration_never_reverses_a_column():
    sides = np.repeat([-1, 1], 5)
    assert _decoding.calibrate(-1.0 * sides, sides)[0] > 0


def test_offsets_make_classes_as_frequent_as_they_are(rng):
    y = np.repeat([0, 1, 2], [600, 300, 100])
    losses = rng.normal(size=(1000, 3)) + np.array([5, 0, -3])
    chances = softmax(_decoding.class_offsets(losses, y) - losses, axis=1)
    assert_allclose(chances.sum(axis=0), [600, 300, 100], rtol=0.02)


def test_only_memorised_scores_are_deflated(rng):
    sides = np.repeat([-1, 1], 500)
    held_out = 0.3 * sides + 0.1 * rng.normal(size=1000)
    assert_allclose(_neighbor_vote.deflate(1.0 * sides, sides, held_out, sides), 0.3 * sides, 0.05)
    assert_allclose(_neighbor_vote.deflate(held_out, sides, held_out, sides), held_out)


def test_vote_matches_its_plain_definition(rng):
    training, y, new = rng.normal(size=(60, 3)), np.arange(60) % 4, rng.normal(size=(1, 3))
    squared = cdist(new, training, "seuclidean", V=training.var(axis=0))[0] ** 2
    nearest = np.argsort(squared)[:7]
    votes = np.bincount(y[nearest], np.exp(-5 * squared[nearest] / squared[nearest[-1]]), 4)
    actual = _neighbor_vote.vote(new, **_neighbor_vote.enrol(training, y, 7))
    assert_allclose(actual[0], 3 * np.log(votes / votes.sum() + 0.01), rtol=1e-4)


def test_all_rows_with_equal_scores_vote():
    y = np.repeat([0, 1, 2], [30, 60, 10])
    voters = _neighbor_vote.enrol(np.zeros((100, 2)), y, 5)
    assert_array_equal(np.argsort(_neighbor_vote.vote(np.zeros((1, 2)), **voters)), [[2, 0, 1]])


def test_voters_are_thinned_out_in_proportion(rng, monkeypatch):
    monkeypatch.setattr(_neighbor_vote, "MAX_VOTERS", 50)
    y = np.tile([0, 0, 0, 1, 2], 40)
    counts = _neighbor_vote.enrol(rng.normal(size=(200, 2)), y, 5)["counts"]
    assert_array_equal(counts.sum(axis=0), [30, 10, 10])

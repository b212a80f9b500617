import mahotas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.fft import dctn
from scipy.ndimage import map_coordinates
from scipy.special import eval_jacobi
from skimage.feature import local_binary_pattern

from skfacesel.datasets import load_image
from skfacesel.image import LocalPatternHistogram, SlidingDCT, ZernikeMoments


def noise(*shape):
    return np.random.default_rng(0).random(shape, dtype=np.float32)


def named_features(step, image):
    values = step.fit_transform([image])[0]
    return dict(zip(step.get_feature_names_out(), values, strict=True))


sides = st.tuples(st.integers(1, 6), st.integers(1, 6))


@given(sides, sides, st.none() | st.integers(1, 6), st.booleans())
def test_dct_matches_scipy_window_by_window(window, step, max_frequency, keep_dc):
    image, keep_dc = noise(11, 9), keep_dc or window == (1, 1)
    expected = {}
    for row, top in enumerate(range(0, 12 - window[0], step[0])):
        for column, left in enumerate(range(0, 10 - window[1], step[1])):
            spectrum = dctn(image[top:, left:][: window[0], : window[1]], norm="ortho")
            for (u, v), value in np.ndenumerate(spectrum):
                if (keep_dc or u + v) and u + v <= (max_frequency or np.inf):
                    expected[f"dct_r{row}_c{column}_u{u}_v{v}"] = value
    sliding = SlidingDCT(window, step, max_frequency=max_frequency, keep_dc=keep_dc)
    found = named_features(sliding, image)
    assert list(found) == list(expected)
    assert_allclose(list(found.values()), list(expected.values()), atol=1e-5)


def is_uniform(code, n_points):
    bits = f"{code:0{n_points}b}"
    return sum(a != b for a, b in zip(bits, bits[1:] + bits[0], strict=True)) <= 2


def plain_counts(prefix, codes, grid, n_points):
    counts = {}
    for (row, column), code in np.ndenumerate(codes.astype(int)):
        cell = f"r{row * grid[0] // codes.shape[0]}_c{column * grid[1] // codes.shape[1]}"
        name = f"{prefix}_{cell}_" + (f"p{code}" if is_uniform(code, n_points) else "other")
        counts[name] = counts.get(name, 0) + 1
    return counts


def non_zero_counts(image, method, **options):
    features = named_features(LocalPatternHistogram(method, norm=None, **options), image)
    return {name: count for name, count in features.items() if count}


def scikit_image_codes(levels, n_points, radius):
    padded = np.pad(levels, 3, mode="edge")
    return local_binary_pattern(padded, n_points, radius)[3:-3, 3:-3]


@pytest.mark.parametrize(("n_points", "radius"), [(4, 1), (8, 1), (8, 2), (7, 1.5), (16, 3)])
def test_lbp_matches_scikit_image(n_points, radius):
    levels = np.random.default_rng(0).integers(0, 65536, (23, 18), dtype=np.uint16)
    # scikit-image leaves ties to rounding, and repeating the edge would make some in the corners.
    levels[[0, 0, -1, -1], [0, -1, 0, -1]] = 0
    expected = plain_counts("lbp", scikit_image_codes(levels, n_points, radius), (3, 2), n_points)
    found = non_zero_counts(levels, "lbp", grid=(3, 2), n_points=n_points, radius=radius)
    assert found == expected


def test_lbp_matches_scikit_image_on_a_photograph(shared):
    pixels = load_image(shared / "data/orl/s1/1.pgm")
    codes = scikit_image_codes(np.round(255 * pixels).astype(np.uint8), 8, 2)
    expected, found = plain_counts("lbp", codes, (7, 7), 8), non_zero_counts(pixels, "lbp")
    moved = sum(abs(found.get(name, 0) - expected.get(name, 0)) for name in expected | found) / 2
    assert moved < 0.005 * pixels.size


def plain_differences(image, n_points, radius):
    rows, columns = np.indices(image.shape)
    for angle in 2 * np.pi * np.arange(n_points) / n_points:
        down, across = np.round([-radius * np.sin(angle), radius * np.cos(angle)], 5)
        points = [rows + down, columns + across]
        yield np.round(map_coordinates(image, points, order=1, mode="nearest") - image, 9)


@given(st.integers(0, 99), st.integers(2, 12), st.sampled_from([1, 1.5, 2]), st.floats(0.01, 300))
def test_patterns_with_many_ties_match_their_definition_at_any_scale(seed, n_points, radius, scale):
    image = np.random.default_rng(seed).integers(100, 103, (9, 8)).astype(float)
    differences = np.stack(list(plain_differences(image, n_points, radius)), axis=-1)
    # A threshold of exactly one level makes ties for the ternary patterns too.
    powers, gap = 2 ** np.arange(n_points), 1
    options = {"grid": 2, "n_points": n_points, "radius": radius, "threshold": gap / image.std()}
    binary = plain_counts("lbp", (differences >= 0) @ powers, (2, 2), n_points)
    upper = plain_counts("ltp_upper", (differences >= gap) @ powers, (2, 2), n_points)
    lower = plain_counts("ltp_lower", (differences <= -gap) @ powers, (2, 2), n_points)
    assert non_zero_counts(scale * image, "lbp", **options) == binary
    assert non_zero_counts(scale * image, "ltp", **options) == upper | lower


def test_a_flat_image_has_one_pattern():
    flat = np.full((6, 6), 0.3)
    assert non_zero_counts(flat, "lbp", grid=1) == {"lbp_r0_c0_p255": 36}
    assert set(non_zero_counts(flat, "ltp", grid=1)) == {"ltp_upper_r0_c0_p0", "ltp_lower_r0_c0_p0"}


def test_histograms_are_normalised_cell_by_cell():
    counts, shares, roots = (
        LocalPatternHistogram("ltp", grid=3, norm=norm).fit_transform(noise(2, 20, 17))
        for norm in (None, "l1", "hellinger")
    )
    cells = counts.reshape(-1, 59)
    assert_allclose(shares.reshape(-1, 59), cells / cells.sum(axis=1, keepdims=True), rtol=1e-6)
    assert_allclose(roots**2, shares, rtol=1e-6)


@pytest.mark.parametrize(("shape", "radius"), [((32, 32), None), ((31, 24), None), ((20, 25), 14)])
def test_zernike_matches_mahotas(shape, radius):
    images = noise(3, *shape) ** 4
    centre, reach = (np.array(shape) - 1) / 2, radius or min(shape) / 2
    expected = [mahotas.features.zernike_moments(image, reach, 12, centre) for image in images]
    assert_allclose(ZernikeMoments(12, radius=radius).fit_transform(images), expected, atol=2e-6)


def test_complex_moments_of_high_degree_match_jacobi_polynomials():
    image = noise(60, 60) - 0.5
    z = np.add.outer(1j * (np.arange(60) - 29.5), np.arange(60) - 29.5) / 30
    pixels, z = image[abs(z) <= 1], z[abs(z) <= 1]
    found = named_features(ZernikeMoments(60, output="complex"), image)
    for n, m in [(0, 0), (1, 1), (5, 3), (59, 7), (60, 0), (60, 60)]:
        polynomial = z**m * eval_jacobi((n - m) // 2, 0, m, 2 * abs(z) ** 2 - 1)
        expected = (n + 1) / np.pi * (pixels @ polynomial.conj()) / abs(pixels).sum()
        name = f"zernike_n{n}_m{m}"
        moment = complex(found[f"{name}_re"], found.get(f"{name}_im", 0))
        assert moment == pytest.approx(expected, abs=1e-6)


def test_a_black_disc_has_zero_moments():
    assert_array_equal(ZernikeMoments(2).fit_transform(np.zeros((1, 8, 8))), [[0, 0, 0, 0]])


def test_zernike_refuses_weights_that_would_fill_the_memory():
    with pytest.raises(ValueError, match="Resizer"):
        ZernikeMoments(100).fit(np.zeros((1, 512, 512), np.uint8))

import bz2
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageFile, ImageOps

from skfacesel.datasets import load_image
from skfacesel.image._decode import grey_from_array, grey_from_pillow
from skfacesel.image._input import as_images

COLOUR = np.random.default_rng(0).integers(0, 256, (30, 20, 3), dtype=np.uint8)


def plain_grey(rgba):
    rgba = np.asarray(rgba) / 255
    grey = 0.299 * rgba[..., 0] + 0.587 * rgba[..., 1] + 0.114 * rgba[..., 2]
    return grey * rgba[..., 3] + 1 - rgba[..., 3]


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@given(arrays(np.uint8, (3, 5, 4)))
def test_rgba_follows_the_plain_definition_in_every_dtype(rgba):
    rgba[0, 0] = 255
    expected = plain_grey(rgba)
    grey = grey_from_array(rgba)
    assert 0 <= grey.min() <= grey.max() <= 1
    assert_allclose(grey, expected, atol=1e-6)
    assert_allclose(grey_from_array(rgba.astype(np.uint16) * 257), expected, atol=1e-6)
    assert_allclose(grey_from_array(rgba / 255), expected, atol=1e-6)
    assert_allclose(grey_from_array(rgba.astype(np.int64)) / 255, expected, atol=1e-6)
    assert_allclose(grey_from_array(rgba * 257.0) / 65535, expected, atol=1e-6)
    assert_allclose(grey_from_array(rgba / [1, 1, 1, 255]) / 255, expected, atol=1e-6)


def test_grey_stored_as_colour_is_unchanged():
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert_array_equal(grey_from_array(np.dstack([levels] * 3)), grey_from_array(levels))


@pytest.mark.parametrize("ending", ["png", "tif", "webp", "jpg"])
@pytest.mark.parametrize("orientation", range(10))
def test_orientation_agrees_with_pillow(tmp_path, ending, orientation):
    path = tmp_path / f"a.{ending}"
    Image.fromarray(COLOUR).save(path, exif=turned(orientation))
    with Image.open(path) as image:
        expected = plain_grey(ImageOps.exif_transpose(image).convert("RGBA"))
    assert expected.shape == ((20, 30) if 5 <= orientation <= 8 else (30, 20))
    assert_allclose(load_image(path), expected, atol=1e-6)
    assert load_image(path, max_side=15).shape == tuple(side // 2 for side in expected.shape)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "YCbCr"])
def test_pictures_of_many_strips(mode):
    rgba = np.random.default_rng(0).integers(0, 256, (900, 300, 4), dtype=np.uint8)
    image = Image.fromarray(rgba).convert("RGBA" if "A" in mode else "RGB").convert(mode)
    image.getexif()[0x0112] = 6
    assert_allclose(
        grey_from_pillow(image), np.rot90(plain_grey(image.convert("RGBA")), -1), atol=1e-6
    )
    assert image.size == (300, 900)


@pytest.mark.parametrize("ending", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled(tmp_path, ending):
    levels = np.array([[0, 1, 300, 65534]], dtype=np.uint16)
    Image.fromarray(levels).save(tmp_path / f"a.{ending}")
    assert_allclose(load_image(tmp_path / f"a.{ending}"), levels / 65535, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_transparent_level_is_white(tmp_path, dtype):
    Image.fromarray(np.array([[0, 7]], dtype=dtype)).save(tmp_path / "a.png", transparency=7)
    assert load_image(tmp_path / "a.png").tolist() == [[0, 1]]


def test_float_files_are_stretched_only_if_they_must_be(tmp_path):
    for levels, expected in [([0.25, 0.5, 0.5], [0.25, 0.5, 0.5]), ([-2, 0, 6], [0, 0.25, 1])]:
        Image.fromarray(np.float32([levels])).save(tmp_path / "a.tif")
        assert load_image(tmp_path / "a.tif").tolist() == [expected]
    Image.fromarray(np.float32([[np.nan]])).save(tmp_path / "a.tif")
    with pytest.raises(ValueError, match=r"a\.tif.*NaN"):
        load_image(tmp_path / "a.tif")


def test_shrinking_a_jpeg_while_decoding_gives_the_same_picture(tmp_path):
    Image.fromarray(COLOUR).resize((640, 960)).save(tmp_path / "a.jpg", exif=turned(8))
    expected = load_image(tmp_path / "a.jpg").reshape(64, 10, 96, 10).mean(axis=(1, 3))
    assert np.abs(load_image(tmp_path / "a.jpg", max_side=96) - expected).mean() < 0.02
    assert load_image(tmp_path / "a.jpg", max_side=5000).shape == (640, 960)


def test_bz2(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.ppm")
    packed = bz2.compress((tmp_path / "a.ppm").read_bytes())
    (tmp_path / "a.ppm.bz2").write_bytes(packed)
    assert_array_equal(load_image(tmp_path / "a.ppm.bz2"), grey_from_array(COLOUR))
    (tmp_path / "a.ppm.bz2").write_bytes(packed[:200])
    with pytest.raises(ValueError, match=r"a\.ppm\.bz2"):
        load_image(tmp_path / "a.ppm.bz2")


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "PPM", "BMP", "TIFF", "WEBP"]), st.floats(0, 0.9))
def test_a_truncated_file_is_named(tmp_path_factory, kind, share):
    path, whole = tmp_path_factory.getbasetemp() / "cut.img", io.BytesIO()
    Image.fromarray(COLOUR).save(whole, kind)
    path.write_bytes(whole.getvalue()[: int(share * len(whole.getvalue()))])
    with pytest.raises(ValueError, match=r"Cannot read image '.*cut\.img'"):
        load_image(path)


def test_the_preview_in_a_raw_file_is_not_taken_for_the_photograph(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.NEF", "TIFF")
    with pytest.raises(ValueError, match=r"a\.NEF.*raw"):
        load_image(tmp_path / "a.NEF")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_000, 50_000])
def test_the_pixel_limit_comes_before_decoding(tmp_path, monkeypatch, side):
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    (tmp_path / "a.pgm").write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(ValueError, match=r"a\.pgm.*limit"):
        load_image(tmp_path / "a.pgm")


def test_real_exif_samples_are_upright(shared):
    folder = shared / "data/image_formats/exif"
    upright = load_image(folder / "Portrait_1.jpg", max_side=90)
    for number in range(9):
        image = load_image(folder / f"Portrait_{number}.jpg", max_side=90)
        assert np.abs(image - upright).mean() < 0.01  # Each shows its own number.


@pytest.mark.parametrize(
    ("name", "reference", "tolerance"),
    [
        ("hopper_16bit.pgm", "hopper_8bit.pgm", 0.004),
        ("hopper_16bit_plain.pgm", "hopper_8bit_plain.pgm", 0.004),
        ("hopper_8bit.ppm", "hopper_8bit.pgm", 0.02),
        ("hopper.gif", "hopper.bmp", 0.03),
        ("hopper.webp", "hopper.bmp", 0.02),
        ("16bit.MM.cropped.tif", "16bit.cropped.tif", 0),
        ("pil_sample_cmyk.jpg", "pil_sample_rgb.jpg", 0.05),
    ],
)
def test_real_formats_show_the_same_picture(shared, name, reference, tolerance):
    folder = shared / "data/image_formats/pillow"
    assert np.abs(load_image(folder / name) - load_image(folder / reference)).mean() <= tolerance


def test_real_files_agree_with_their_pillow_images_and_arrays(shared):
    paths = sorted(shared.glob("data/image_formats/p*/*.*"))
    paths = [path for path in paths if path.suffix != ".README"]
    assert len(paths) == 28
    for path in paths:
        pixels = load_image(path)
        assert 0 <= pixels.min() < pixels.max() <= 1
        with Image.open(path) as image:
            assert_array_equal(grey_from_pillow(image), pixels)
            deep = image.mode.startswith("I")
            array = np.asarray(image, np.uint16) if deep else np.asarray(image.convert("RGBA"))
        assert_array_equal(grey_from_array(array), pixels)


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
@pytest.mark.parametrize("exif", [b"no TIFF header", b"II*\0"])
def test_garbled_exif_does_not_spoil_a_sound_picture(tmp_path, ending, exif):
    image = Image.linear_gradient("L").resize((6, 9))
    image.save(tmp_path / f"plain.{ending}")
    image.save(tmp_path / f"garbled.{ending}", exif=b"Exif\0\0" + exif, dpi=(72, 72))
    assert_array_equal(*(load_image(path) for path in tmp_path.iterdir()))


@pytest.mark.parametrize("mode", ["F", "I"])
def test_pillows_deep_modes_keep_eight_bit_levels(tmp_path, mode):
    levels = np.array([[40, 90, 200]], np.uint8)
    image = Image.fromarray(levels).convert(mode)
    image.save(tmp_path / "deep.tif")
    assert_allclose(as_images([image, tmp_path / "deep.tif"]).stack(), [levels / 255] * 2)


def test_a_dark_sixteen_bit_file_stays_dark(tmp_path):
    for name in ("dark.pgm", "dark.png"):
        Image.fromarray(np.array([[0, 200]], np.uint16)).save(tmp_path / name)
        assert_allclose(load_image(tmp_path / name), [[0, 200 / 65535]])


def test_colour_gives_the_very_same_grey_from_pillow_and_from_an_array():
    colours = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    assert_array_equal(grey_from_pillow(Image.fromarray(colours)), grey_from_array(colours))

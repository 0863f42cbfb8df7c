import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from diptych.data import Frame
from diptych.io import images
from diptych.io.colour import display_p3
from diptych.io.images import decode
from diptych.runtime.errors import DataError

ORIENTATION = 0x0112


@pytest.fixture(scope="module")
def clean():
    pillow_heif.register_heif_opener()
    coarse = np.random.default_rng(0).integers(0, 256, (3, 4, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((96, 64), Image.Resampling.BICUBIC)


def distance(path, image):
    """Mean error against `image`, given that a path and an opened file read the same."""
    pixels = Frame(32, 32).read(path)
    with Image.open(path) as opened:
        assert np.array_equal(Frame(32, 32).read(opened), pixels)
    return np.abs(pixels.astype(int) - Frame(32, 32).read(image)).mean()


@pytest.mark.parametrize(
    ("name", "mode", "options", "tolerance"),
    [
        ("a.PNG", "RGB", {}, 0),
        ("really-png.jpg", "RGB", {"format": "PNG"}, 0),
        ("no-ending", "RGB", {"format": "PNG"}, 0),
        ("a.webp", "RGB", {"lossless": True}, 0),
        ("a.tiff", "RGB", {}, 0),
        ("a.bmp", "RGB", {}, 0),
        ("opaque.png", "RGBA", {}, 0),
        ("cmyk.tif", "CMYK", {}, 0),
        ("cmyk.jpg", "CMYK", {"quality": 95}, 2),
        ("palette.gif", "RGB", {}, 5),
        ("a.HEIC", "RGB", {"quality": 95}, 3),
    ],
)
def test_forms_read_like_the_clean_picture(tmp_path, clean, name, mode, options, tolerance):
    clean.convert(mode).save(tmp_path / name, **options)
    assert distance(tmp_path / name, clean) <= tolerance


@pytest.mark.parametrize(
    ("name", "scale", "dtype"),
    [
        ("8.png", 1, np.uint8),
        ("16.png", 257, np.uint16),
        ("16.tif", 257, np.uint16),
        ("16-big-endian.tif", 257, ">u2"),
        ("32.tif", 257, np.int32),
        ("float.tif", 1 / 255, np.float32),
    ],
)
def test_grey_of_any_depth(tmp_path, clean, name, scale, dtype):
    grey = clean.convert("L")
    Image.fromarray((np.asarray(grey, float) * scale).astype(dtype)).save(tmp_path / name)
    assert distance(tmp_path / name, grey.convert("RGB")) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "RGB"])
def test_transparent_parts_are_white(tmp_path, mode):
    options = {"P": {"transparency": 0}, "RGB": {"transparency": (0, 0, 0)}}.get(mode, {})
    Image.new(mode, (8, 8)).save(tmp_path / "a.png", **options)
    assert distance(tmp_path / "a.png", Image.new("RGB", (8, 8), "white")) == 0


@pytest.mark.parametrize("ending", ["png", "jpg", "tiff", "webp", "heic"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_rotation_is_applied_once(tmp_path, clean, ending, orientation):
    tagged = clean.copy()
    tagged.getexif()[ORIENTATION] = orientation
    options = {} if ending == "tiff" else {"quality": 95}
    clean.save(tmp_path / f"a.{ending}", exif=tagged.getexif().tobytes(), **options)
    assert distance(tmp_path / f"a.{ending}", ImageOps.exif_transpose(tagged)) < 4


def test_a_decoded_picture_is_not_turned_or_converted_again(tmp_path, clean):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    clean.save(tmp_path / "a.jpg", exif=exif, icc_profile=display_p3())
    assert distance(tmp_path / "a.jpg", decode(tmp_path / "a.jpg")) == 0


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("ending", ["png", "jpg", "webp"])
@pytest.mark.parametrize("exif", [b"not a tiff header", b"MM\0*", b"MM\0*\0\0\0\x08\0\x09\x01"])
def test_damaged_exif_does_not_spoil_sound_pixels(tmp_path, clean, ending, exif):
    clean.save(tmp_path / f"a.{ending}", exif=b"Exif\0\0" + exif, quality=95)
    assert distance(tmp_path / f"a.{ending}", clean) < 3


P3_RED, RED = (202, 54, 44), (220, 30, 30)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(("a.png", mode) for mode in ("RGB", "RGBA", "P")),
        *((f"a.{ending}", "RGB") for ending in ("jpg", "webp", "tiff", "heic", "avif")),
    ],
)
def test_a_colour_profile_is_applied(tmp_path, clean, name, mode):
    picture = Image.new("RGB", (64, 64), P3_RED).convert(mode, palette=Image.Palette.ADAPTIVE)
    options = {} if name == "a.tiff" else {"quality": 100}
    picture.save(tmp_path / name, icc_profile=display_p3(), **options)
    assert distance(tmp_path / name, Image.new("RGB", (64, 64), RED)) <= 2


def test_a_heic_file_may_only_name_display_p3(tmp_path, clean):
    picture = Image.new("RGB", (64, 64), P3_RED)
    picture.save(tmp_path / "a.heic", quality=100, color_primaries=12, transfer_characteristics=13)
    assert distance(tmp_path / "a.heic", Image.new("RGB", (64, 64), RED)) <= 2


def linear_grey():
    """A profile whose levels are proportional to light."""
    profile = bytearray(display_p3().replace(b"RGB ", b"GRAY", 1).replace(b"rTRC", b"kTRC"))
    (start,) = struct.unpack_from(">I", profile, profile.index(b"kTRC") + 4)
    profile[start : start + 12] = b"curv" + bytes(8)
    return bytes(profile)


@pytest.mark.parametrize(("mode", "level"), [("L", 55), ("LA", (55, 255)), ("I;16", 55 * 257)])
def test_the_profile_of_a_grey_picture_is_applied(tmp_path, mode, level):
    Image.new(mode, (8, 8), level).save(tmp_path / "a.png", icc_profile=linear_grey())
    assert distance(tmp_path / "a.png", Image.new("L", (8, 8), 128)) <= 1


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        display_p3()[:200],
        linear_grey(),
    ],
    ids=["sRGB", "damaged", "of another colour space"],
)
def test_a_profile_that_says_nothing_changes_no_pixel(tmp_path, clean, profile):
    clean.save(tmp_path / "a.png", icc_profile=profile)
    assert distance(tmp_path / "a.png", clean) == 0


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "I;16"])
def test_a_large_picture_is_reduced_and_looks_the_same(tmp_path, clean, mode, monkeypatch):
    exif, large = Image.Exif(), clean.resize((1501, 1001))
    exif[ORIENTATION] = 6
    deep = Image.fromarray(np.asarray(large.convert("L"), np.uint16) * 257)
    picture = deep if mode == "I;16" else large.convert(mode)
    picture.save(tmp_path / "a.png", exif=exif, icc_profile=display_p3(), compress_level=1)
    whole = Image.fromarray(Frame(32, 32).read(tmp_path / "a.png"))
    monkeypatch.setattr(images, "_LARGE", 1_000_000)
    assert decode(tmp_path / "a.png").size == (501, 751)
    assert decode(tmp_path / "a.png", whole=True).size == (1001, 1501)
    assert distance(tmp_path / "a.png", whole) < 1


PEAK_OF_READING = """
import sys
from concurrent.futures import ThreadPoolExecutor
from diptych.data import Frame
list(ThreadPoolExecutor(3).map(Frame(64, 64).read, [sys.argv[1]] * 3))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_large_pictures_take_the_memory_of_one_copy(tmp_path):
    Image.new("RGBA", (7000, 7000), "red").save(tmp_path / "a.png", compress_level=1)
    peak = subprocess.check_output([sys.executable, "-c", PEAK_OF_READING, tmp_path / "a.png"])
    assert 1024 * int(peak) < 2 * 4 * 7000**2


def test_formats_whose_decoders_hold_copies_have_lower_limits(tmp_path, clean, monkeypatch):
    monkeypatch.setattr(images, "PICTURE_PIXELS", 9_000)
    clean.save(tmp_path / "baseline.jpg")
    assert decode(tmp_path / "baseline.jpg").size == clean.size
    for name, words in [("a.jpg", "3,000 pixels for progressive"), ("a.tif", "4,500 pixels for")]:
        clean.save(tmp_path / name, progressive=True)
        with pytest.raises(DataError, match=words):
            decode(tmp_path / name)


def test_the_whole_centre_square_is_taken_and_its_own_size_is_untouched(clean):
    pixels = Frame(64, 64).read(clean)
    assert np.array_equal(pixels, np.asarray(clean)[:, 16:80])
    assert pixels.flags.writeable


def test_the_callers_image_is_left_alone(tmp_path):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    Image.new("CMYK", (900, 600)).save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as image:
        Frame(16, 16).read(image)
        assert (image.size, image.mode, image.getexif()[ORIENTATION]) == ((900, 600), "CMYK", 6)


def test_a_big_jpeg_is_decoded_small_but_not_too_small(tmp_path, clean):
    clean.resize((1800, 1200)).save(tmp_path / "a.jpg")
    assert decode(tmp_path / "a.jpg", at_least=152).size == (450, 300)


def header_only(width, height):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b"")


def half_a_jpeg():
    buffer = io.BytesIO()
    Image.effect_noise((200, 200), 50).save(buffer, "JPEG")
    return buffer.getvalue()[:3000]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "not a picture"),
        (b"<html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 8 8\n", "not a picture"),
        (half_a_jpeg(), "damaged"),
        (header_only(20_000, 20_000), "250,000,000 pixels"),
        (header_only(100_000, 100_000), "250,000,000 pixels"),
        (header_only(1, 200_000_000), "1,000,000 pixels on a side"),
    ],
    ids=["missing", "empty", "html", "postscript", "cut", "large", "vast", "thin"],
)
def test_bad_files_are_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(DataError, match=rf"bad\.png.*{cause}"):
        Frame(16, 16).read(tmp_path / "bad.png")


def test_other_things_are_refused(tmp_path):
    for thing, cause in [
        (tmp_path, "check the path"),
        (3, "not int"),
        (Image.new("RGB", (0, 4)), "no pixels"),
    ]:
        with pytest.raises(DataError, match=cause):
            Frame(16, 16).read(thing)

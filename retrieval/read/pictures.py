"""Decodes pictures to upright RGB on white, no larger than needed."""

import io
import math
import warnings
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from retrieval.errors import Unreadable
from retrieval.read.formats import LONGEST, MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS
from retrieval.read.metafiles import as_raster

# Pillow hands some other formats to outside programs.
_DECODERS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "HEIF")
_MOST_DECODED = 50_000_000
"""Pixels in a result, whatever size was asked for."""
_STRIP = 256

Image.MAX_IMAGE_PIXELS = None  # `checked` holds the limit, for every frame, and words the refusal.
warnings.filterwarnings("ignore", module="PIL")
pillow_heif.register_heif_opener(depth_images=False, aux_images=False)


def opened(file: IO[bytes]) -> Image.Image:
    return checked(Image.open(file, formats=_DECODERS))


def checked(image: Image.Image) -> Image.Image:
    limit = min(MAX_IMAGE_PIXELS, MAX_IMAGE_BYTES // _bytes_a_pixel(image))
    if image.width * image.height > limit:
        size = math.ceil(image.width * image.height / 10**6)
        raise Unreadable(
            f"too large: {size:,} megapixels, and the limit for such an image is {limit // 10**6}"
        )
    return image


def _bytes_a_pixel(image: Image.Image) -> int:
    """The memory that Pillow takes to decode the image and turn it upright."""
    if image.format == "WEBP":
        return 16
    if image.format == "HEIF":
        return 10
    if image.format in ("JPEG", "MPO"):  # It is decoded at a smaller size, unless it is progressive.
        return 2 * len(image.getbands()) if image.info.get("progressive") else 1
    size = 1 if image.mode in ("1", "L", "P") else 4
    # Asking a PNG that has shown no EXIF so far would decode it.
    may_turn = image.format == "TIFF" or "exif" in image.info
    if may_turn and image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        return 2 * size
    return size


def decoded(image: Image.Image, longest: int) -> Image.Image:
    """At least `longest` pixels on the longest side if the picture has them, and under twice that."""
    shrink = _shrink(image, longest)
    image.draft("RGB", (max(image.width // shrink, 1), max(image.height // shrink, 1)))
    ImageOps.exif_transpose(image, in_place=True)
    shrink = _shrink(image, longest)
    result = Image.new("RGB", (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    # Strip by strip, since each step of the conversion makes a copy.
    height = _STRIP * shrink
    boxes = [(0, top, image.width, min(top + height, image.height)) for top in range(0, image.height, height)]
    is_deep = image.mode.startswith(("I", "F"))
    brightest = max(float(np.asarray(image.crop(box)).max()) for box in boxes) if is_deep else 0
    for box in boxes:
        strip = image.crop(box)
        if is_deep:  # Converting would clip at 255.
            strip = Image.fromarray(
                (np.asarray(strip, np.float32) * (255 / max(brightest, 1))).astype(np.uint8)
            )
        result.paste(_reduced_on_white(strip, shrink), (0, box[1] // shrink))
    return result


def _shrink(image: Image.Image, longest: int) -> int:
    return max(max(image.size) // longest, math.ceil(math.sqrt(image.width * image.height / _MOST_DECODED)))


def _reduced_on_white(image: Image.Image, shrink: int) -> Image.Image:
    if image.has_transparency_data:
        image = image.convert("RGBA").reduce(shrink)
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return image.convert("L" if image.mode in ("1", "L") else "RGB").reduce(shrink).convert("RGB")


def embedded(data: bytes) -> Image.Image | None:
    """A picture inside a document, or None if it cannot be shown."""
    try:
        return decoded(opened(io.BytesIO(as_raster(data))), LONGEST)
    except (OSError, EOFError, ValueError, SyntaxError, RuntimeError, Unreadable):
        return None


def as_jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=92, subsampling=0)
    return buffer.getvalue()

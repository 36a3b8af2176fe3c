"""Decodes pictures to upright RGB on white, no larger than needed."""

import io
import warnings
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from retrieval.errors import Unreadable
from retrieval.read.formats import LONGEST, MAX_IMAGE_PIXELS

# Pillow hands some other formats to outside programs.
_DECODERS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP")

Image.MAX_IMAGE_PIXELS = None  # `checked` holds the limit, for every frame, and words the refusal.
warnings.filterwarnings("ignore", module="PIL")


def opened(file: IO[bytes]) -> Image.Image:
    return checked(Image.open(file, formats=_DECODERS))


def checked(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_IMAGE_PIXELS:
        size, limit = image.width * image.height // 10**6, MAX_IMAGE_PIXELS // 10**6
        raise Unreadable(f"too large: {size:,} megapixels, and the limit is {limit}")
    return image


def decoded(image: Image.Image, longest: int) -> Image.Image:
    """At least `longest` pixels on the longest side if the picture has them, and under twice that."""
    shrink = max(max(image.size) // longest, 1)
    image.draft("RGB", (max(image.width // shrink, 1), max(image.height // shrink, 1)))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):  # Converting would clip at 255.
        levels = np.asarray(image, np.float32)
        image = Image.fromarray((levels * (255 / max(float(levels.max()), 1))).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    image = (image if image.mode == mode else image.convert(mode)).reduce(max(max(image.size) // longest, 1))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("RGB")


def embedded(data: bytes) -> Image.Image | None:
    """A picture inside a document, or None if it cannot be shown."""
    try:
        return decoded(opened(io.BytesIO(data)), LONGEST)
    except (OSError, ValueError, SyntaxError, Unreadable):
        return None


def as_jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=92, subsampling=0)
    return buffer.getvalue()

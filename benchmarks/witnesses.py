"""What others can still find in a copy: exiftool, two decoders of codes, and plain RapidOCR."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import zxingcpp
from PIL import Image, ImageColor, ImageOps

from privlens.images.painting import FILL, FILL_ON_DARK
from privlens.vision.text.networks import FINDER, READER

# exiftool's groups that describe the file, its colours or its coding, and other harmless tags.
HARMLESS = re.compile(
    r"SourceFile|(System|ExifTool|JFIF|Adobe|ICC[\w-]*|RIFF|GIF):.*|IFD0:Orientation"
    r"|(File|PNG|Composite):(File.*|MIMEType|Image(Width|Height|Size)|Megapixels|ExifByteOrder"
    r"|EncodingProcess|BitsPerSample|Color(Components|Type)|YCbCrSubSampling|BitDepth|Compression"
    r"|Filter|Interlace|ProfileName|Palette|Transparency|Gamma|SRGBRendering)|PNG-(pHYs|cICP):.*"
)


def personal_tags(path: Path) -> list[str]:
    """Every tag but those that are needed to show the picture."""
    command = ["exiftool", "-json", "-G1", "-a", "-u", "-ee", path.absolute()]
    (tags,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [tag for tag in tags if not HARMLESS.fullmatch(tag) or "Thumbnail" in tag]


def upright(path: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(path))


def filled(path: Path, colours: tuple[str, ...] = (FILL, FILL_ON_DARK)) -> np.ndarray:
    """(height, width): the pixels in flat areas of the fill's colour, give or take JPEG's error."""
    image = upright(path)
    pixels = np.asarray(image.convert("RGB"), np.int16)
    is_near = np.any([np.abs(pixels - ImageColor.getrgb(c)).max(2) <= 8 for c in colours], axis=0)
    if image.mode == "I;16":  # there, the fill is black
        is_near = np.asarray(image) == 0
    return cv2.morphologyEx(is_near.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) > 0


def looks_alike(original: Path, copy: Path) -> bool:
    """The same size, way up and colour profile, and the same pixels where it is not covered."""
    before, after = upright(original), upright(copy)
    if (before.size, before.info.get("icc_profile")) != (after.size, after.info.get("icc_profile")):
        return False
    left, right = (np.asarray(image.convert("RGB"), np.int16) for image in (before, after))
    return bool(np.abs(left - right)[~filled(copy)].mean() < 2)


def decodes(path: Path) -> bool:
    image = upright(path).convert("L")
    sizes = [image, image.reduce(2), image.resize((2 * image.width, 2 * image.height))]
    if any(zxingcpp.read_barcodes(each) for each in sizes):
        return True
    try:
        return bool(cv2.QRCodeDetector().detectAndDecodeBytes(np.asarray(image))[0])
    except cv2.error:  # it has got as far as a character set that it does not know
        return True


def machine_lines(path: Path) -> list[str]:
    """Any text with fillers, read at full size without our reader's shortcuts."""
    pixels = np.asarray(upright(path).convert("RGB"))[..., ::-1]
    texts = getattr(rapidocr()(np.ascontiguousarray(pixels)), "txts", None) or ()
    return [text for text in texts if re.search(r"<<|\d{7}[MF]\d{7}", text)]


@cache
def rapidocr(least_side: int = 736) -> Any:
    from rapidocr import RapidOCR  # after our networks, which switch the runtime's telemetry off

    settings = {
        "Global.log_level": "critical",
        "Global.use_cls": False,
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "Det.model_path": str(FINDER),  # by path: it would download a model that it knows by name
        "Det.limit_side_len": least_side,
        "Rec.model_path": str(READER),
        "Rec.rec_img_shape": [3, 48, 96],
    }
    return RapidOCR(params=settings)

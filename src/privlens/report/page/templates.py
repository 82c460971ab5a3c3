"""What the pages have in common."""

import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from privlens.images.thumbnails import data_url

PARTS, STYLE = "page_parts.html", "page.css"


def new_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals["style"] = STYLE
    return environment


def embedded(png: bytes) -> dict[str, Any]:
    """A figure, as the macro `figure` takes it."""
    image = Image.open(io.BytesIO(png))
    return {"url": data_url(image, 80), "size": image.size}

"""Files that carry more than the picture that they show."""

import base64
import struct
import zlib

import cv2
import numpy as np
from loopback import encoded
from PIL import ExifTags, Image


def segment(marker, content):
    return bytes([0xFF, marker]) + struct.pack(">H", len(content) + 2) + content


def with_segment(jpeg, marker, content):
    return jpeg[:2] + segment(marker, content) + jpeg[2:]


def chunk(kind, content):
    return (
        struct.pack(">I", len(content))
        + kind
        + content
        + struct.pack(">I", zlib.crc32(kind + content))
    )


def png(width, height, rows, depth=8, colour=2, before=b"", after=b""):
    """`rows` are unfiltered, and may be more than `height`."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + before + pixel_chunk(rows) + after + chunk(b"IEND", b"")


def pixel_chunk(rows):
    return chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)))


def with_position(image):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 0.0)}
    return encoded(image, exif=exif)


def with_thumbnail(image, thumbnail):
    small = encoded(thumbnail, quality=95)
    # An empty first directory, and a second that says where the thumbnail lies.
    tags = struct.pack("<HHII", 0x201, 4, 1, 44) + struct.pack("<HHII", 0x202, 4, 1, len(small))
    tiff = b"II*\0" + struct.pack("<IHIH", 8, 0, 14, 2) + tags + bytes(4) + small
    return with_segment(encoded(image), 0xE1, b"Exif\0\0" + tiff)


def with_original_in_xmp(image, original):
    """As Google's camera stores it, in extended XMP."""
    data = base64.b64encode(encoded(original, quality=95))
    packet = b'<x:xmpmeta><rdf:Description GImage:Data="' + data + b'"/></x:xmpmeta>'
    jpeg, half = encoded(image), len(packet) // 2
    for start, part in ((half, packet[half:]), (0, packet[:half])):
        head = (
            b"http://ns.adobe.com/xmp/extension/\0"
            + b"0" * 32
            + struct.pack(">II", len(packet), start)
        )
        jpeg = with_segment(jpeg, 0xE1, head + part)
    return jpeg


def video(frames, folder):
    path = folder / "video.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 10, frames[0].size)
    for frame in frames:
        writer.write(np.asarray(frame)[..., ::-1].copy())
    writer.release()
    return path.read_bytes()

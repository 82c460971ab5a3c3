"""Made-up colour profiles."""

import struct

from PIL import ImageCms


def wide_gamut_profile():
    """sRGB's curves with Display P3's primaries, as the ICC's D50 values."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, values in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(65536 * v) for v in values))
    return bytes(profile).replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))


def cmyk_profile():
    """A made-up press on which only the black ink shows: it takes L* from 100 to 0."""
    grid = bytes(v for corner in range(16) for v in (255 - 255 * (corner & 1), 128, 128))
    identity = struct.pack(">9i", *(65536 * (n % 4 == 0) for n in range(9)))
    ramp = bytes(range(256))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + 4 * ramp + grid + 3 * ramp
    header = struct.pack(
        ">I4xI4s4s4s12x4s", 144 + len(table), 0x2100000, b"prtr", b"CMYK", b"Lab ", b"acsp"
    )
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table

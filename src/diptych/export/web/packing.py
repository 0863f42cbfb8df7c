"""The form of a site's large files, which `lib/files.js` undoes.

They are compressed here, as a static host may not do it. gzip's checksum also tells of a download
that is cut off.
"""

import json
import zlib
from typing import Any

_GZIP = 31  # zlib's code for that container


def pack(content: bytes) -> bytes:
    """gzip, of a byte that counts the planes, and then the one plane."""
    return zlib.compress(b"\1" + content, wbits=_GZIP)


def pack_json(document: Any) -> bytes:
    return pack(json.dumps(document, separators=(",", ":")).encode())


def pack_numbers(content: bytes) -> bytes:
    """In four planes, each of every fourth byte. That parts the high bytes of numbers, which are
    much alike, from the low ones, which are noise."""
    packer = zlib.compressobj(wbits=_GZIP, strategy=zlib.Z_RLE)
    planes = [b"\4", *(content[start::4] for start in range(4))]
    blocks = [packer.compress(plane) + packer.flush(zlib.Z_BLOCK) for plane in planes]
    return b"".join([*blocks, packer.flush()])

"""Files of other formats that hold JPEG 2000."""

import numpy as np
import tifffile
from library import openjpeg


def write_pdf(path, jp2, width, height):
    """One page with a point for each pixel."""

    def stream(entries, data):
        return f"<< {entries} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream"

    page = f"/MediaBox [0 0 {width} {height}] /Contents 4 0 R /Resources << /XObject << /Picture 5 0 R >> >>"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R {page} >>".encode(),
        stream("", f"{width} 0 0 {height} 0 0 cm /Picture Do".encode()),
        stream(f"/Subtype /Image /Width {width} /Height {height} /Filter /JPXDecode", jp2),
    ]
    body, table = b"%PDF-1.5\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, contents in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%b\nendobj\n" % (number, contents)
    path.write_bytes(
        body + f"{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode()
    )


def write_slide(path, planes, side, arguments="", ycbcr=False):
    """As Aperio's scanners write them. The picture is a whole number of tiles."""
    height, width = planes[0].shape

    def tile(x, y):
        parts = [plane[y : y + side, x : x + side] for plane in planes]
        if not ycbcr:
            return openjpeg.encode(parts, arguments)
        halved = [parts[0], *(part[:, ::2] for part in parts[1:])]
        return openjpeg.encode(halved, arguments, steps=[(1, 1), (2, 1), (2, 1)])

    tifffile.imwrite(
        path,
        (tile(x, y) for y in range(0, height, side) for x in range(0, width, side)),
        shape=(height, width, 3),
        dtype=np.uint8,
        tile=(side, side),
        compression=33003 if ycbcr else 33005,
        photometric="rgb",
        description=f"Aperio Image Library\n{width}x{height}|AppMag = 20",
        metadata=None,
    )

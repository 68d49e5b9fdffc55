"""Writes a Julia set to standard output as PPM: the picture that `make run` codes and decodes."""

import math
import sys

WIDTH, HEIGHT = 640, 400
MOST_STEPS = 120


def colour(z: complex) -> bytes:
    for step in range(MOST_STEPS):
        z = z * z + complex(-0.8, 0.156)
        if abs(z) > 16:
            depth = math.sqrt((step + 3 - math.log2(math.log(abs(z)))) / MOST_STEPS)
            return bytes(round(127.5 - 127.5 * math.cos(depth * turns)) for turns in (3.2, 4.6, 8.0))
    return bytes(3)


def main() -> None:
    scale = 3.2 / WIDTH
    points = (complex(x - WIDTH / 2, y - HEIGHT / 2) * scale for y in range(HEIGHT) for x in range(WIDTH))
    sys.stdout.buffer.write(f"P6\n{WIDTH} {HEIGHT}\n255\n".encode() + b"".join(map(colour, points)))


if __name__ == "__main__":
    main()

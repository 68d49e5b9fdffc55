"""Bit strings, as text in the order of reading, and the three ways to stuff them into bytes."""


def high_first(value, count):
    assert 0 <= value < 1 << count
    return bin(value | 1 << count)[3:]


def low_first(value, count):
    return bin(value & (1 << count) - 1 | 1 << count)[:2:-1]


def pack_forward(bits, order, fill="0"):
    """After 0xFF a byte holds seven bits. `order` is 1 if the high bit comes first, else -1."""
    packed, position, count = bytearray(), 0, 8
    while position < len(bits):
        packed.append(int(bits[position : position + count].ljust(count, fill)[::order], 2))
        position += count
        count = 7 if packed[-1] == 0xFF else 8
    return bytes(packed)


def pack_terminated(bits, order):
    packed = pack_forward(bits, order)
    return packed + b"\0" if packed.endswith(b"\xff") else packed


def pack_backward(bits):
    """For the VLC and MagRef streams, which are read from the end."""
    packed, position, last = bytearray(), 0, 0xFF
    while position < len(bits):
        count = 7 if last > 0x8F and bits.startswith("1111111", position) else 8
        last = int(bits[position : position + count][::-1], 2)
        packed.append(last)
        position += count
    return bytes(packed[::-1])

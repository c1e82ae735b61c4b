"""Notice a missing H.264 picture by the number that each one carries.

FFmpeg's decoder copies an earlier picture in its place and reports nothing.
The syntax is that of ITU-T H.264, sections 7.3.2.1.1, 7.3.2.2 and 7.3.3.
"""

import re
from contextlib import suppress

NAL_UNIT = re.compile(rb"\x00\x00\x01(.)", re.DOTALL)
PICTURE_PARAMETERS = re.compile(rb"\x00\x00\x01[\x28\x48\x68]")
SLICE, KEY_SLICE, SEQUENCE_PARAMETERS = 1, 5, 7
PROFILES_WITH_CHROMA = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
HEAD_BYTES = 512  # the fields that are read here lie within it


class FrameNumbers:
    def __init__(self) -> None:
        self._number_bits = 0
        self._expected: int | None = None

    def follows(self, packet: bytes) -> bool:
        """False if a picture that others build on is missing before this one."""
        for unit in NAL_UNIT.finditer(packet):
            kind, is_reference = unit[1][0] & 0x1F, bool(unit[1][0] & 0x60)
            head = packet[unit.end() : unit.end() + HEAD_BYTES]
            try:
                if kind == SEQUENCE_PARAMETERS:
                    self._number_bits = _number_bits(_Bits(head))
                elif kind in (SLICE, KEY_SLICE) and self._number_bits:
                    number, expected = self._number(_Bits(head[:16])), self._expected
                    self._expected = (number + is_reference) % 2**self._number_bits
                    return kind == KEY_SLICE or expected in (None, number)
            except ValueError:  # cut off or damaged
                return False
        return True

    def _number(self, bits: "_Bits") -> int:
        for _ in ("first macroblock", "slice type", "picture parameters"):
            bits.golomb()
        return bits.take(self._number_bits)


class EntropyCoding:
    def __init__(self) -> None:
        self._is_arithmetic: dict[int, int] = {}  # by the id of the picture parameters

    @property
    def is_arithmetic(self) -> bool:
        return all(self._is_arithmetic.values())

    def see(self, packet: bytes) -> None:
        for unit in PICTURE_PARAMETERS.finditer(packet):
            with suppress(ValueError):  # the decoder refuses them too
                bits = _Bits(packet[unit.end() : unit.end() + 4])
                own_id, _ = bits.golomb(), bits.golomb()
                self._is_arithmetic[own_id] = bits.take(1)


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = "".join(f"{byte:08b}" for byte in data.replace(b"\0\0\3", b"\0\0"))

    def take(self, count: int) -> int:
        taken, self._rest = self._rest[:count], self._rest[count:]
        return int(taken, 2)

    def golomb(self) -> int:
        return self.take(2 * self._rest.index("1") + 1) - 1


def _number_bits(bits: _Bits) -> int:
    profile = bits.take(24) >> 16
    bits.golomb()  # the id of these parameters
    if profile in PROFILES_WITH_CHROMA:
        is_444 = bits.golomb() == 3
        if is_444 and bits.take(1):
            raise ValueError("separate colour planes, which FFmpeg does not decode either")
        bits.golomb(), bits.golomb(), bits.take(1)  # bit depths, and the lossless flag
        if bits.take(1):
            for index in range(12 if is_444 else 8):
                _skip_scaling_list(bits, 16 if index < 6 else 64)
    if (count := bits.golomb() + 4) > 16:
        raise ValueError("no frame number is that long")
    return count


def _skip_scaling_list(bits: _Bits, length: int) -> None:
    scale = 8
    for _ in range(length * bits.take(1)):
        code = bits.golomb()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if not scale:
            return

"""rdata's parser, extended with a size limit and with the types that it lacks. Importing this module imports rdata."""

import contextlib
import io
import struct
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from rdata.parser import CharFlags, RData, RObject, RObjectInfo, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._parser import Parser
from rdata.parser._xdr import ParserXDR

from rcompat._interchange.values import NA_INTEGER, is_na_real
from rcompat._output.format import format_number

# Type codes of R's serialization format.
_SYMBOL, _STRINGS, _WEAK_REFERENCE, _RAW = 1, 16, 23, 24
_BYTECODE_CODES = {2, 6, 21, 239, 240, 243, 244}  # pairlists, calls and byte code, and their variants
# Codes that rdata lacks, and the types that are serialized alike.
_SUBSTITUTE_CODES = {
    248: RObjectType.NAMESPACE.value,  # an attached package
    250: RObjectType.BASEENV.value,  # the base namespace
    252: RObjectType.NILVALUE.value,  # the unbound value
}
_HAS_ATTRIBUTES = 1 << 9

_OBJECT_BYTES = 256  # what each parsed object counts towards the limit, apart from its elements
_MAX_FRAMES = 100_000  # a formula takes four Python frames for each term, and a workspace two for each object
_RECURSION_LOCK = threading.Lock()
_INTEGER, _TEXT_HEADER = struct.Struct(">i"), struct.Struct(">ii")


class SizeLimitError(Exception):
    """The file holds, or claims to hold, more than the limit."""


class _ExtendedParser(Parser):
    """Checks each length against `remaining_bytes` before it reads or allocates anything of that length.

    The value of a character vector or a symbol is a list of str or None, and that of an integer or logical vector is
    an int32 array in which R's missing value is left as it is.
    """

    remaining_bytes: int
    native_encoding = "utf-8"
    _unread_flags: int | None = None

    def read_int(self) -> int:
        return super().parse_int()

    def parse_int(self) -> int:
        flags, self._unread_flags = self._unread_flags, None
        return self.read_int() if flags is None else flags

    def reserve_bytes(self, byte_count: int) -> None:
        if byte_count < 0:
            raise ValueError("a length is negative")
        self.remaining_bytes -= byte_count
        if self.remaining_bytes < 0:
            raise SizeLimitError

    def parse_length(self, element_bytes: int) -> int:
        length = self.parse_int()
        if length == -1:  # a long vector: its length follows as two words
            length = (self.parse_int() << 32) + self.parse_int() % 2**32
        self.reserve_bytes(length * element_bytes)
        return length

    def parse_extra_info(self, versions: Any) -> Any:
        extra = super().parse_extra_info(versions)
        self.native_encoding = extra.encoding or "utf-8"
        return extra

    def parse_string(self, length: int) -> bytes:
        self.reserve_bytes(length)
        encoded: bytes = super().parse_string(length)  # type: ignore[safe-super]
        if len(encoded) < length:
            raise EOFError
        return encoded

    def _parse_array(self, dtype: Any) -> Any:
        length = self.parse_length(np.dtype(dtype).itemsize)
        values = self._parse_array_values(dtype, length)
        if len(values) < length:
            raise EOFError
        return values

    def parse_nullable_int_array(self, *, fill_value: Any = None) -> Any:
        return self._parse_array(np.int32)

    def parse_nullable_bool_array(self, *, fill_value: Any = None) -> Any:
        return self._parse_array(np.int32)

    def _parse_vector_value(self, reference_list: Any, bytecode_rep_list: Any = None) -> list[RObject]:
        length = self.parse_length(_OBJECT_BYTES)
        self.remaining_bytes += length * _OBJECT_BYTES  # each element reserves its own
        return [self.parse_R_object(reference_list, bytecode_rep_list) for _ in range(length)]

    def _parse_bytecode(self, reference_list: Any, bytecode_rep_list: Any = None) -> Any:
        if bytecode_rep_list is None:
            self._unread_flags = self.parse_length(8)  # of a table that rdata allocates
        return super()._parse_bytecode(reference_list, bytecode_rep_list)

    def parse_R_object(self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None) -> Any:
        self.reserve_bytes(_OBJECT_BYTES)
        references = [] if reference_list is None else reference_list
        if info_int in _BYTECODE_CODES:  # no flags follow
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        flags = self.parse_int()
        code = flags & 0xFF
        if code not in (_SYMBOL, _STRINGS, _RAW, _WEAK_REFERENCE):
            self._unread_flags = _SUBSTITUTE_CODES.get(code, flags)
            return super().parse_R_object(references)
        node = _make_node(RObjectType(code), None)
        if code in (_SYMBOL, _WEAK_REFERENCE):
            references.append(node)
        if code == _RAW:
            node.value = self.read_raw(self.parse_length(1))
        elif code != _WEAK_REFERENCE:
            node.value = self.read_texts(1 if code == _SYMBOL else self.parse_length(8))
        if flags & _HAS_ATTRIBUTES:
            node.attributes = self.parse_R_object(references)
        return node

    def read_raw(self, length: int) -> bytes:
        raise NotImplementedError

    def read_texts(self, count: int) -> list[str | None]:
        raise NotImplementedError

    def decode_text(self, encoded: bytes, flags: int) -> str:
        if encoded.isascii():
            return encoded.decode()
        flags >>= 12
        encoding = "utf-8" if flags & CharFlags.UTF8 else "cp1252" if flags & CharFlags.LATIN1 else self.native_encoding
        for candidate in (encoding, "utf-8"):  # a session in the C locale declares ASCII, whatever its text is
            with contextlib.suppress(UnicodeDecodeError, LookupError):
                return encoded.decode(candidate)
        return encoded.decode("latin-1")

    def expand_altrep_to_object(self, info: RObject, state: RObject) -> tuple[RObjectInfo, Any]:
        name = _get_altrep_class(info)
        if name in ("compact_intseq", "compact_realseq"):
            length, start, step = state.value
            self.reserve_bytes(8 * int(length))
            values = start + step * np.arange(length)
            node = _make_node(RObjectType.REAL, values)
            if name == "compact_intseq":
                node = _make_node(RObjectType.INT, values.astype(np.int32))
        elif name == "deferred_string":
            numbers = state.value[0].value
            self.reserve_bytes(64 * len(numbers))
            node = _make_node(RObjectType.STR, _format_deferred_strings(numbers))
        elif name.startswith("wrap_"):
            node = _make_node(state.value[0].info.type, state.value[0].value)
        else:
            raise NotImplementedError(f"it holds a vector of the ALTREP class {name!r}")
        return node.info, node.value


class _XdrParser(_ExtendedParser, ParserXDR):
    def read_int(self) -> int:
        return _INTEGER.unpack(self.file.read(4))[0]

    def read_raw(self, length: int) -> bytes:
        self.remaining_bytes += length  # reserved by the caller
        return self.parse_string(length)

    def read_texts(self, count: int) -> list[str | None]:
        """This loop calls no Python function for ASCII text, because a column can hold millions of strings."""
        read, unpack_header = self.file.read, _TEXT_HEADER.unpack
        texts: list[str | None] = []
        for _ in range(count):
            flags, length = unpack_header(read(_TEXT_HEADER.size))
            if length == -1:
                texts.append(None)
                continue
            if not 0 <= length <= self.remaining_bytes:
                self.reserve_bytes(length)  # raises
            self.remaining_bytes -= length
            encoded = read(length)
            if len(encoded) < length:
                raise EOFError
            texts.append(encoded.decode() if encoded.isascii() else self.decode_text(encoded, flags))
        return texts


class _AsciiParser(_ExtendedParser, ParserASCII):
    def _readline(self) -> str:
        line = self.file.readline(self.remaining_bytes)
        if not line.endswith("\n"):
            raise EOFError
        return line[:-1]

    def read_raw(self, length: int) -> bytes:
        return bytes(int(self._readline(), 16) for _ in range(length))

    def read_texts(self, count: int) -> list[str | None]:
        headers = ((self.read_int(), self.read_int()) for _ in range(count))
        return [
            None if length == -1 else self.decode_text(self.parse_string(length), flags) for flags, length in headers
        ]


def parse_stream(stream: IO[bytes], is_ascii: bool, max_bytes: int) -> RData:
    """Parse the rest of a decompressed `stream`, which is positioned after the line that names its format."""
    parser: Any = (_AsciiParser if is_ascii else _XdrParser)(
        memoryview(b""), expand_altrep=True, altrep_constructor_dict={}
    )
    parser.file = io.TextIOWrapper(stream, encoding="ascii") if is_ascii else stream
    parser.remaining_bytes = max_bytes
    with parser.file, _allow_deep_recursion():
        parsed = parser.parse_all()
        if parser.file.read(1):  # reaching the end also verifies the checksum
            raise ValueError("data follows the object")
    return parsed


@contextlib.contextmanager
def _allow_deep_recursion() -> Iterator[None]:
    """rdata parses linked lists recursively. The calls are all between Python functions, which use no C stack."""
    with _RECURSION_LOCK:
        previous_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(previous_limit, _MAX_FRAMES))
        try:
            yield
        finally:
            sys.setrecursionlimit(previous_limit)


def _make_node(node_type: RObjectType, value: Any) -> RObject:
    return RObject(RObjectInfo(node_type, object=False, attributes=False, tag=False, gp=0, reference=0), value, None)


def _get_altrep_class(info: RObject) -> str:
    symbol = info.value[0]
    return (symbol.referenced_object or symbol).value[0]


def _format_deferred_strings(numbers: Any) -> list[str | None]:
    """R's `as.character`, which R leaves undone until the strings are used."""
    if numbers.dtype.kind == "i":
        return [None if number == NA_INTEGER else str(number) for number in numbers.tolist()]
    pairs = zip(numbers.tolist(), is_na_real(numbers).tolist(), strict=True)
    return [None if is_missing else format_number(number) for number, is_missing in pairs]

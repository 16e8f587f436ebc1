"""R's `saveRDS`. rdata's writer has no S4 objects, which sparse matrices are, so the format is written here."""

import contextlib
import importlib
import os
import struct
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from rcompat._interchange.encoding import Encoded, encode_value
from rcompat._interchange.reading import check_path
from rcompat._output.call import r_function
from rcompat._runtime.validation import check_bool, match_arg

# The codes and flags of the format, which the manual "R Internals" describes.
_TYPE_CODES = {"symbol": 1, "pairlist": 2, "string": 9, "logical": 10, "integer": 13, "double": 14, "complex": 15}
_TYPE_CODES |= {"character": 16, "list": 19, "raw": 24, "S4": 25, "NULL": 254}
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _IS_UTF8, _IS_S4, _IS_ASCII = (1 << bit for bit in (8, 9, 10, 15, 16, 18))
# Format 3, written as R 3.5.0, which is the first version that reads it.
_HEADER = b"X\n" + struct.pack(">4i", 3, 0x030500, 0x030500, 5) + b"UTF-8"
_COMPRESSION_MODULES = {"gzip": "gzip", "bzip2": "bz2", "xz": "lzma"}


@r_function("saveRDS")
def saveRDS(object: Any, file: str | os.PathLike[str], *, compress: bool | str = True) -> None:
    """Write data for R's `readRDS`. An existing file is replaced only once the new one is complete.

    Parameters
    ----------
    object
        A data frame, a Series, an array, a SciPy sparse matrix, a `Surv`, a scalar, or a dict or list of them.
        Categoricals become factors, and missing values NA. A fit cannot be written.
    file : str or path
        The file to write.
    compress : bool or {"gzip", "bzip2", "xz"}
        True means gzip.

    Examples
    --------
    >>> import tempfile
    >>> from rcompat import readRDS, saveRDS
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     saveRDS({"alpha": 0.5, "folds": [1, 2, 1]}, f"{directory}/settings.rds")
    ...     readRDS(f"{directory}/settings.rds")
    {'alpha': 0.5, 'folds': array([1, 2, 1])}
    """
    path = check_path(file)
    if isinstance(compress, str):
        method = match_arg(compress, "compress", list(_COMPRESSION_MODULES))
    else:
        method = "gzip" if check_bool(compress, "compress") else "none"
    encoded = encode_value(object, "object")
    with open_atomically(path) as output, _compress(output, method) as stream:
        stream.write(_HEADER)
        serialize_value(encoded, stream.write)


def _compress(output: IO[bytes], method: str) -> Any:
    if method == "none":
        return contextlib.nullcontext(output)
    module = importlib.import_module(_COMPRESSION_MODULES[method])
    # Without a name and a time in gzip's header, equal objects give equal files.
    return module.GzipFile("", "wb", 6, output, mtime=0) if method == "gzip" else module.open(output, "wb")


@contextlib.contextmanager
def open_atomically(path: Path) -> Iterator[IO[bytes]]:
    """Open a temporary file beside `path`, which replaces it if the block ends normally."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The directory {str(path.parent)!r} does not exist.")
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary_path.open("xb") as output:
            if path.exists():
                temporary_path.chmod(path.stat().st_mode & 0o777)
            yield output
            output.flush()
            os.fsync(output.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def serialize_value(value: Encoded, write: Callable[[Any], Any]) -> None:
    """Pass the bytes of `value`, in R's XDR format and without a header, to `write`."""
    flags = _TYPE_CODES[value.type] | _HAS_ATTRIBUTES * bool(value.attributes)
    write(struct.pack(">i", flags | _IS_OBJECT * ("class" in value.attributes) | _IS_S4 * (value.type == "S4")))
    if value.data is not None:
        write(struct.pack(">i", len(value.data)))
    if value.type == "character":
        write(b"".join(map(_serialize_string, value.data)))
    elif value.type == "list":
        for element in value.data:
            serialize_value(element, write)
    elif isinstance(value.data, np.ndarray):
        write(value.data.astype(value.data.dtype.newbyteorder(">")).view(np.uint8).data)
    elif value.type == "raw":
        write(value.data)
    for name, attribute in value.attributes.items():
        write(struct.pack(">2i", _TYPE_CODES["pairlist"] | _HAS_TAG, _TYPE_CODES["symbol"]) + _serialize_string(name))
        serialize_value(attribute, write)
    if value.attributes:
        write(struct.pack(">i", _TYPE_CODES["NULL"]))


def _serialize_string(text: str | None) -> bytes:
    if text is None:
        return struct.pack(">2i", _TYPE_CODES["string"], -1)
    encoded = text.encode()
    return (
        struct.pack(">2i", _TYPE_CODES["string"] | (_IS_ASCII if text.isascii() else _IS_UTF8), len(encoded)) + encoded
    )

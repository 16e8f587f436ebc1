"""R's `readRDS` and `load`."""

import importlib
import io
import os
import struct
from pathlib import Path
from typing import IO, Any

from rcompat._interchange.convert import CONVERSION_ERRORS, convert_value
from rcompat._interchange.origin import Origin, record_origin
from rcompat._interchange.values import RValue
from rcompat._output.call import r_function
from rcompat._runtime.validation import check_int

MAX_BYTES = 2**31
_COMPRESSION_MODULES = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\x00": "lzma"}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_WORKSPACE_HEADERS = (b"RDX2", b"RDX3", b"RDA2", b"RDA3")


@r_function("readRDS")
def readRDS(file: str | os.PathLike[str], *, max_bytes: int = MAX_BYTES) -> Any:
    """Read the object that R's `saveRDS` wrote. Nothing in the file is run, and R is not needed.

    Parameters
    ----------
    file : str or path
        An .rds file: binary or ASCII, and plain or compressed with gzip, bzip2 or xz.
    max_bytes : int
        The limit on its size after decompression, by default 2 GiB. Each R object in it counts 256 bytes more.

    Returns
    -------
    object
        A fit of this package's own class, for R's fits of the models that it ports. Otherwise a DataFrame, a Series
        for a named vector, an array, a scalar, a SciPy sparse array, a dict or a list. Any other class is an
        `RObject`.

    Raises
    ------
    ValueError
        If the file is truncated, corrupt, larger than `max_bytes` or not an .rds file.

    Examples
    --------
    >>> import tempfile
    >>> from rcompat import data, readRDS, saveRDS
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     saveRDS(data("mtcars"), f"{directory}/cars.rds")
    ...     readRDS(f"{directory}/cars.rds").shape
    (32, 11)
    """
    value, origin = parse_file(file, max_bytes)
    return convert_file_value(value, origin, file)


@r_function("load")
def load(file: str | os.PathLike[str], *, max_bytes: int = MAX_BYTES) -> dict[str, Any]:
    """Read the objects that R's `save` or `save.image` wrote. Unlike R's `load`, it assigns no variables.

    Parameters
    ----------
    file : str or path
        An .RData or .rda file.
    max_bytes : int
        As in `readRDS`.

    Returns
    -------
    dict
        The objects by name, each as `readRDS` gives it.

    Examples
    --------
    >>> objects = load("analysis.RData")  # doctest: +SKIP
    >>> objects["fit"].predict(objects["x"], s=0.7)  # doctest: +SKIP
    """
    workspace, origin = parse_file(file, max_bytes, is_workspace=True)
    return {name: convert_file_value(value, origin, file) for name, value in workspace.items}


def check_path(file: Any) -> Path:
    """`file` as a path, with `~` expanded as in R."""
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"file must be a path, not a {type(file).__name__}.")
    return Path(file).expanduser()


def parse_file(file: Any, max_bytes: int = MAX_BYTES, is_workspace: bool = False) -> tuple[RValue, Origin]:
    """Parse an .rds file, or a workspace, whose objects are the items of the result."""
    path, max_bytes = check_path(file), check_int(max_bytes, "max_bytes", 1)
    with path.open("rb") as compressed:
        try:
            stream = _decompress(compressed)
            is_ascii = _read_header(stream, is_workspace)
            parsed = _parse_within_limit(stream, is_ascii, max_bytes)
        except _RefusedFileError as error:
            raise ValueError(f"{str(path)!r} {error}") from None
        except RecursionError:
            raise ValueError(f"{str(path)!r} is corrupt, or nests its objects too deeply to be read.") from None
        except (EOFError, struct.error):
            raise ValueError(f"{str(path)!r} is truncated: it ends inside an object. Copy or save it again.") from None
        except MemoryError:
            raise
        except Exception as error:  # rdata and the decompressors report bad input with a dozen types
            raise ValueError(f"{str(path)!r} is truncated or corrupt ({error!r}).") from error
    r_version = ".".join(str(parsed.versions.serialized >> shift & 0xFF) for shift in (16, 8, 0))
    return RValue(parsed.object), Origin(r_version, {})


def convert_file_value(value: RValue | None, origin: Origin, file: Any) -> Any:
    """Convert an object of `file`, and record its origin."""
    try:
        result = convert_value(value)
    except RecursionError:
        raise ValueError(f"{str(file)!r} nests its objects too deeply to be read.") from None
    except (*CONVERSION_ERRORS, ArithmeticError) as error:
        raise ValueError(f"{str(file)!r} holds a corrupt or unsupported object ({error}).") from error
    record_origin(result, origin)
    return result


class _RefusedFileError(Exception):
    """Its message completes a sentence that begins with the path."""


def _decompress(compressed: Any) -> IO[bytes]:
    """A stream that decompresses as it is read, so that no more than the parser asks for is held in memory."""
    magic = compressed.peek(6)
    if magic.startswith(_ZSTD_MAGIC):
        raise _RefusedFileError('is compressed with zstd, which is not supported. Save it with compress = "xz".')
    for prefix, module in _COMPRESSION_MODULES.items():
        if magic.startswith(prefix):
            return io.BufferedReader(importlib.import_module(module).open(compressed))  # for many short reads
    return compressed


def _read_header(stream: IO[bytes], is_workspace: bool) -> bool:
    """Check the lines that name the kind of file and its format, and return whether that is ASCII."""
    line = stream.readline(6)
    if not line:
        raise _RefusedFileError("is empty or truncated.")
    has_workspace_header = line.rstrip() in _WORKSPACE_HEADERS
    format_name = (stream.readline(3) if has_workspace_header else line).rstrip()
    if format_name not in (b"X", b"A"):
        raise _RefusedFileError(f"is not a file that R's saveRDS() or save() wrote: it begins with {line!r}.")
    if has_workspace_header and not is_workspace:
        raise _RefusedFileError("is a workspace that R's save() wrote. Read it with load().")
    if is_workspace and not has_workspace_header:
        raise _RefusedFileError("holds one object that R's saveRDS() wrote. Read it with readRDS().")
    return format_name == b"A"


def _parse_within_limit(stream: IO[bytes], is_ascii: bool, max_bytes: int) -> Any:
    from rcompat._interchange.parser import SizeLimitError, parse_stream

    try:
        return parse_stream(stream, is_ascii, max_bytes)
    except SizeLimitError:
        raise _RefusedFileError(
            f"is too large or corrupt: after decompression it exceeds the limit of max_bytes={max_bytes:,}. "
            "Raise max_bytes if the file is sound and fits in memory."
        ) from None

"""A directory of compiled kernels that any number of processes and machines can share without locks.

Each entry is one file, named by a digest of its key and replaced atomically. There is no index that could pair one
machine's key with another's code. A checksum over the key and the content detects a damaged or misnamed file.
"""

import hashlib
import os
import uuid
from pathlib import Path

_NAME_LENGTH = 24  # short, for the 260-character path limit of Windows
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def read_entry(directory: Path, key: str) -> bytes | None:
    """Return the content stored under `key`, or None if there is none. Raise ValueError if it is damaged."""
    try:
        data = _get_path(directory, key).read_bytes()
    except OSError:
        return None
    checksum, content = data[:_CHECKSUM_SIZE], data[_CHECKSUM_SIZE:]
    if checksum != _compute_checksum(key, content):
        raise ValueError("checksum mismatch")
    return content


def write_entry(directory: Path, key: str, content: bytes) -> None:
    """Store `content` under `key`, creating `directory` if necessary."""
    directory.mkdir(parents=True, exist_ok=True)
    temporary_path = directory / f"{uuid.uuid4().hex[:_NAME_LENGTH]}.tmp"
    try:
        temporary_path.write_bytes(_compute_checksum(key, content) + content)
        os.replace(temporary_path, _get_path(directory, key))
    finally:
        temporary_path.unlink(missing_ok=True)


def _get_path(directory: Path, key: str) -> Path:
    return directory / f"{hashlib.sha256(key.encode()).hexdigest()[:_NAME_LENGTH]}.bin"


def _compute_checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()

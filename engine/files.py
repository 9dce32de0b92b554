"""A user's file as bytes and as text."""

from pathlib import Path

from charset_normalizer import from_bytes

from tandem.engine.errors import InputError

# What editors and Excel save. Other code pages cannot be told from these without guessing.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path.name} is larger than the limit of {limit // 10**6:,} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def decoded(content: bytes, name: str) -> str:
    match = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(f"{name} is not readable text. Save it as UTF-8.")
    return str(match).removeprefix("\ufeff")

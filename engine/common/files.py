"""A user's file as bytes and as text."""

from pathlib import Path

from tandem.engine.common.errors import InputError

# Tried in this order, after a byte-order mark. Guessing by statistics misreads short UTF-8 files.
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path.name} is larger than the limit of {limit // 10**6:,} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def decoded(content: bytes) -> str:
    from bs4 import UnicodeDammit  # slow to import

    return UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or ""

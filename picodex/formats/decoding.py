"""From bytes to text: chardet names a file's encoding once, and every byte must then decode."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from picodex.errors import PicodexError, UsageError

# Unicode, and the code pages in which Windows saves text. More candidates would only add wrong guesses.
_ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)),
    "gb18030",
)
# Long runs of English are left out of chardet's sample, where they would drown the words of another script.
_LONG_ASCII_RUN = re.compile(rb"([\x01-\x7f]{150})[\x01-\x7f]+([\x01-\x7f]{150})")
_SAMPLE_BYTES = 4000


class DecodingError(PicodexError):
    """A byte is no character in the file's encoding."""

    def __init__(self, name: str, line: int, encoding: str) -> None:
        super().__init__(
            f"{name}, line {line}: the text is not in {encoding}. "
            "Correct that line, or name the file's encoding, as in --encoding cp1252."
        )


def check_encoding(encoding: str | None) -> None:
    try:
        b"text".decode(encoding or "utf-8", "replace")
    except (LookupError, ValueError) as error:
        raise UsageError(f"{encoding} is not a text encoding; give one such as utf-8, cp1250 or cp1251.") from error


def decode(blocks: Iterator[bytes], encoding: str | None = None, name: str = "The file") -> Iterator[str]:
    """Text with every line end as \\n. The text before a bad byte is yielded before DecodingError is raised."""
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    for block in chain(filter(None, blocks), [b""]):
        if not encoding and (b"\0" in block or not block.isascii()):  # Until here, every candidate reads alike.
            block += next(blocks, b"")
            encoding = _encoding_of(block)
            decoder = codecs.getincrementaldecoder(encoding)()
        fault: UnicodeError | None = None
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            text, fault = error.object[: error.start].decode(encoding or "utf-8", "ignore"), error
        except UnicodeError as error:  # Python's UTF-16 and UTF-32 insist on a byte-order mark.
            text, fault = "", error
        # Files joined with cat have a byte-order mark at each seam.
        text = line_ends.decode(text.replace("\ufeff", ""), final=bool(fault) or not block)
        line += text.count("\n")
        yield text
        if fault:
            raise DecodingError(name, line, encoding or "utf-8") from fault


def _encoding_of(block: bytes) -> str:
    import chardet

    sample = _LONG_ASCII_RUN.sub(rb"\1\2", block)
    return chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"

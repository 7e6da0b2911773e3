"""From bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator

from picodex.errors import UsageError

# Unicode, and the code pages in which Windows saves text. More candidates would only add wrong guesses.
_ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)),
    "gb18030",
)
_NOT_ASCII = re.compile(rb"[^\x01-\x7f]")
_SELDOM_USED = re.compile("[\u0180-\u036f\u0400-\u1fff]")
_FEW_LETTERS = 8
_OTHER_SCRIPT = re.compile(rb"(?<!\S)\S*?[\x80-\xff]{5}\S*")


def check_encoding(encoding: str | None) -> None:
    try:
        b"text".decode(encoding or "utf-8", "replace")
    except (LookupError, ValueError) as error:
        raise UsageError(f"{encoding} is not a text encoding; give one such as utf-8, cp1250 or cp1251.") from error


def decode(blocks: Iterator[bytes], encoding: str | None = None) -> Iterator[str]:
    """Text with every line end as \\n. Unless `encoding` is given, each block is UTF-8 or else the file's one other."""
    current = stated = codecs.getincrementaldecoder(encoding or "utf-8")("replace")
    other = None
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    for block in blocks:
        if not encoding and (b"\0" in block or not block.isascii()):
            if not block[-1:].isascii():  # Half a character says nothing.
                block += next(blocks, b"")
            if _is_utf8(block) and not (other and _may_be_chance(block)):
                current = stated
            else:
                current = other = other or _detected(block)
        text = current.decode(block)
        # Files joined with cat have a byte-order mark at each seam.
        yield line_ends.decode(text.replace("\ufeff", "") if "\ufeff" in text else text)
    yield line_ends.decode("", final=True)


def _is_utf8(block: bytes) -> bool:
    """Whether its sound characters outweigh its damage. chardet rules UTF-8 out for one bad byte, which garbles all."""
    if b"\0" in block and 100 * block.count(0) > len(block):  # UTF-16.
        return False
    try:
        block.decode()
    except UnicodeDecodeError:
        sound = block.decode(errors="ignore")
        return len(sound) - len(sound.encode("ascii", "ignore")) >= len(block) - len(sound.encode())
    return True


def _may_be_chance(block: bytes) -> bool:
    """A few bytes of a code page can happen to be valid UTF-8, nearly always for letters that are seldom used."""
    text = block.decode(errors="ignore")
    return len(block) - len(text) < _FEW_LETTERS and bool(_SELDOM_USED.search(text))


def _detected(block: bytes) -> codecs.IncrementalDecoder:
    import chardet

    first = _NOT_ASCII.search(block)
    sample = block[max(0, (first.start() if first else 0) // 2 * 2 - 1000) :]
    if b"\0" not in sample:  # The English around them would drown the words of another script.
        sample = b" ".join(_OTHER_SCRIPT.findall(sample)) or sample
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    return codecs.getincrementaldecoder(encoding or "utf-8")("replace")

"""Lines that lie among records without being one: pasted rows, and a table's totals and notices."""

import re

from picodex.formats.readers.headers import SEARCH_FIELDS

PASTED_ROW = "the line looks like a row of a table, which needs a file of its own with a header"

_YEAR_OR_DOI = r'"?(?:(?:19|20)\d\d|10\.\d{4,9}/[^\s,;|]{1,100})"?'
# In prose, a space follows a comma.
_YEAR_OR_DOI_CELL = re.compile(rf"(?:^|(?<![\d\s])[,;|]|\t){_YEAR_OR_DOI}(?:[,;|](?![\d ])|\t|$)")
_DELIMITER = re.compile(r"(?<=\S)[,;|](?=\S)|\t|, (?=(?:19|20)\d\d,)|(?<=, \d{4}),")
_LABELLED_LINE = re.compile(r"[A-Z][\w ]{2,40}: |\d+\.?\s|https?:")  # Ovid's links and search history.
_TWO_WORDS = re.compile(r"[^\W\d] [^\W\d]")

_NUMBER = re.compile(r"[\d\s.,:%=+-]*(?:E\+\d+)?")
_THINGS = "(?:records?|results?|references?|rows?|studies|articles|items|hits|citations)"
_SUMMARY = re.compile(
    rf"(?:(?:grand |sub ?-?)?totals?|sum|count|average|mean|summe|gesamt|totale?|totaal|合计|总计|n ?=)"
    rf"(?: (?:number )?(?:of )?{_THINGS})?[:= ]*[\d,. ]*(?:{_THINGS})?"
    rf"|(?:number of )?{_THINGS}(?: found| exported)?[:=][\d,. ]*"
    rf"|\(?[\d,.]+ {_THINGS}(?: found| exported| in total| selected| returned| retrieved| affected)?[.)]?"
    rf"|(?:showing |displaying )?(?:{_THINGS} )?[\d,]+ ?(?:-|to) ?[\d,]+ of [\d,]+(?: {_THINGS})?"
    rf"|page \d+(?: of \d+)?|[-* ]*end of (?:file|report|list|export|data|{_THINGS})[-*. ]*",
    re.I,
)
_NOTICE = re.compile(
    r"(?:exported|downloaded|generated|printed|retrieved|searched|last updated)(?::| (?:on|from|at|by)\b| \d)"
    r"|(?:source|database|notes?|search(?: date| query| strategy)?|(?:export )?date):|©|copyright (?:©|\(c\)|\d)",
    re.I,
)


def is_pasted_row(line: str, *, may_be_prose: bool) -> bool:
    """Whether a line in tagged text is a row of a table. Where an abstract may run on, only a sure sign counts."""
    if not _DELIMITER.search(line) or not _TWO_WORDS.search(line) or SEARCH_FIELDS.search(line):
        return False
    if _YEAR_OR_DOI_CELL.search(line):
        return True
    return not may_be_prose and not _LABELLED_LINE.match(line) and len(_DELIMITER.findall(line)) > 1


def is_footer(cells: list[str]) -> bool:
    """Whether a table's row holds only a total or a notice. "Total knee replacement" is a title."""
    texts = [cell.strip() for cell in cells if not _NUMBER.fullmatch(cell)]
    if len(texts) != 1 or len(texts[0]) > 300:
        return False
    return bool(_SUMMARY.fullmatch(texts[0]) or (_NOTICE.match(texts[0]) and not any(cells[2:])))

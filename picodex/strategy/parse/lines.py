"""From pasted text to numbered statements: line numbers, wrapped lines, titles, comments and hit counts.

Characters are only ever replaced one for one, so an offset means the same before and after.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from picodex.strategy.notices import Notice, Place, StrategyError, Topic, excerpt
from picodex.strategy.parse.databases import is_database_title, other_database
from picodex.strategy.parse.detect import has_marks
from picodex.strategy.parse.exports import history_table
from picodex.strategy.tree import Syntax

MAX_LINES = 2_000
MAX_BYTES = 1_000_000

_KEYBOARD = str.maketrans(
    dict.fromkeys("“”„‟″«»＂", '"')
    | dict.fromkeys("‘’‛′", "'")
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("∗＊⁎", "*")
    | dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u200a\u200b\u202f\u3000\ufeff\f\v", " ")
    | {"（": "(", "）": ")"}
)
_OPERATOR = r"(?:(?:or|and|not|adj\d*)\b(?![*$?])|(?-i:NEXT|NEAR)\b|near/\d+|[|&])"
_RANGE = r"(?:or|and)(?:\s*/|\s+#?\d+\s*-\s*#?\d+\s*$)"
_COMMENT = re.compile(
    r'(?P<quoted>"[^"\n]*")|(?<!\S)(?://|#{1,6}[ \t]+(?![\d\s])).*|(?<!\S)/\*.{0,500}?\*/'
    r"|^[ \t]*(?:[%;]|##).*|^[ \t]*[-=_*]{3,}[ \t]*$|\bSort by: (?:Most Recent|Best Match|Publication Date|Relevance)"
    # What Ovid puts around its history: the link that runs it again, and the buttons of the table's last columns.
    r"|^[ \t]*(?:[A-Za-z ]{3,40}: *)?<?https?://\S+[ \t]*$|^[ \t]*(?:Execute|Run|Launch) Search(?:es)? in Ovid.*"
    r"|(?<=\d)[ \t]{1,9}(?:Advanced|Basic|Multi-Field)(?=[ \t]*$|\t|[ \t]+Display\b).*"
    r"|^[ \t]*Display Results(?: +More\b.{0,3})?[ \t]*$|(?<=Results\n)More[ \t]*$|(?<=\d\n)Advanced[ \t]*$",
    re.MULTILINE,
)
_LABEL = re.compile(r"\s*(#\s*|\((?=\d+\)))?(\d{1,4})(?!\d)(?:([.):])|(?=[\s(\"*\[#{]|$)|(?=([^\W\d]))) *")
_STARTS_WITH_OPERATOR = re.compile(rf"\s*(?!{_RANGE}){_OPERATOR}", re.IGNORECASE)
_STARTS_WITH_TAG = re.compile(r"\s*(?:\[(?!mh [\^\"/\w])[^\]]*\]|[.:][a-z]{2}\b|\))", re.IGNORECASE)
_ENDS_OPEN = re.compile(
    rf"(?:(?<![^\s).\]\"/]){_OPERATOR}|[|&,]|(?<!/)(?<!/ )\bexp|\b(?:to|from)|\b(?:or|and)/|\d-)$", re.IGNORECASE
)
_ENDS_CLOSED = re.compile(r"(?:[/\])}]|[.:,] ?[a-z]{2} ?\.?|[\s/#,-]\d+|all trees|term only)$", re.IGNORECASE)
_COMBINATION = re.compile(rf"(?:[\s()#,/-]|\d|or|and|not)*{_OPERATOR}[\s()#,/\d-]+$", re.IGNORECASE)
_SEARCHING = re.compile(r"[*$?\"#]|\b(?:OR|AND|NOT)\b|\bor\b")
_BRACKETED = re.compile(r"\s*\[(?!mh [\^\"/\w])[^\[\]]*\]\s*$", re.IGNORECASE)
_TITLE = re.compile(r"\s*(?:[A-Z][\w ()/,-]{2,60}:\s*|Search(?:es)? \(?combinations?\)?\s*)$")
_PICO_TITLE = re.compile(r"\s*(?:Population|Participants|Patients|Intervention|Comparator|Comparison|Outcome)s?:")
_LIMITS = re.compile(r"\s*(?:filters?|limits?)(?: activated| applied)?\s*:\s*(?!none\b)\S", re.IGNORECASE)
_BROKEN_WORD = re.compile(r"(?<=[a-z])-[ \t]*\n\s*[a-z]")
_SECTION = re.compile(r"\s*[A-Z][A-Za-z ]{2,40}: +[A-Za-z]")
_HEADER = re.compile(
    r"\s*(?:(?:database(?:\(s\))?|search name|date run|last saved|comment|description)\s*:"
    r"|(?:#|id|no\.?|set|search)\s+(?:search(?:es)?|query|actions)\s+(?:results|hits|details|items)"
    r"|(?:#|id|searches|query|results|type|actions|annotations)\s*$|search history\b"
    r"|[^\"]{0,40}\b(?:medline|pubmed|ovid|cochrane library|(?-i:CENTRAL)|search strategy|appendix \w{1,2}\b)\b)",
    re.IGNORECASE,
)
_SEARCH_WORD = re.compile(r"\s*Search(:|\s)")
_COUNT = r"\d+(?:[,.]\d{3})*"
_PLAIN_COUNT = re.compile(
    rf"(?:\(\s*{_COUNT}(?: (?:hits|results|records))?\s*\)|(?:\t| {{2}})(?:{_COUNT}|N/A)"
    rf"|(?:(?<=[)\]./] )=|total \w+ ?[=:]?) ?{_COUNT}"
    rf"|(?<!\S)\(?(?:n ?=|(?:hits|results|records) ?[=:]) ?{_COUNT}\)?|(?<=\]) - {_COUNT}"
    rf"|\s{_COUNT} (?:hits|results|records)|\s{_COUNT}\s+\d\d:\d\d:\d\d|(?<=[./] )\(\d*)$",
    re.IGNORECASE,
)
_BARE_COUNT = re.compile(rf"\s{_COUNT}$")
_FINISHED = re.compile(r"(?:/|\.[a-z]{2}\.|\]|:[a-z]{2}(?:,[a-z]{2})*|all trees|term only)$")
_TAIL = 80  # How much of a line's end the patterns above need to see.


@dataclass
class Statement:
    """`start` and `end` are offsets into the page's text."""

    number: int
    start: int
    end: int
    brackets: int = 0  # How many are open at its end.
    quotes: int = 0


@dataclass(frozen=True)
class _Row:
    start: int
    text: str
    label: re.Match[str] | None
    after_blank: bool


class PastedText:
    """The pasted text, with all that is not search blanked out."""

    def __init__(self, pasted: str) -> None:
        if len(pasted) > MAX_BYTES or len(pasted.encode(errors="replace")) > MAX_BYTES:
            raise StrategyError(Place(1, 1, 1), "the strategy is larger than the limit of 1 MB.")
        text = re.sub(r"\r\n?|[\u2028\u2029\x85]", "\n", pasted.removeprefix("\ufeff"))
        # A break that nobody can see must not part a word. A soft hyphen keeps the offsets, and folds to nothing.
        text = re.sub(r"(?<=[a-z])[\u200b\ufeff](?=[a-z])", "\xad", text)
        self.table = history_table(text)
        text = (self.table.text if self.table else text).translate(_KEYBOARD)
        self._row_starts = [0, *(end.end() for end in re.finditer("\n", text))]
        self._with_comments = text
        self.text = _COMMENT.sub(lambda found: found["quoted"] or " " * len(found[0]), text)
        self.notices: list[Notice] = []

    def place(self, line: int, offset: int) -> Place:
        row = bisect_right(self._row_starts, offset)
        return Place(line, row, offset - self._row_starts[row - 1] + 1)

    def body(self, statement: Statement) -> str:
        return self.text[statement.start : statement.end]

    def statements(self, syntax: Syntax) -> list[Statement]:
        rows = self._rows()
        found = self._numbered(rows) if _is_numbered(rows) else self._unnumbered(rows, syntax)
        if not found:
            raise StrategyError(Place(1, 1, 1), "the strategy is empty.")
        self.notices += other_database(self._with_comments[: found[0].start])
        if len(found) > 1 and all(earlier.number > later.number for earlier, later in pairwise(found)):
            found.reverse()  # PubMed's history lists the newest search first.
        for earlier, later in pairwise(found):
            if later.number <= earlier.number:
                reason = f"this number follows {earlier.number}; line numbers must rise, and none may be used twice."
                raise StrategyError(self.place(later.number, later.start), reason)
        self._trim(found, syntax)
        for statement in found:
            if broken := _BROKEN_WORD.search(self.text, statement.start, statement.end):
                message = "this hyphen ends a row, and was read as a space; if it breaks one word, join the halves."
                place = self.place(statement.number, broken.start())
                self.notices.append(Notice("broken-word", Topic.SYNTAX, message, place))
        return found

    def _rows(self) -> list[_Row]:
        rows: list[_Row] = []
        after_blank = False
        for start, text in zip(self._row_starts, self.text.split("\n"), strict=True):
            if text := text.rstrip():
                if not rows and (_HEADER.match(text) or is_database_title(text)) and not _is_search(text):
                    self._skip(1, start, text)
                    continue
                rows.append(_Row(start, text, _label(text), after_blank))
            after_blank = not text
        return rows

    def _skip(self, line: int, start: int, text: str) -> None:
        message = f"{excerpt(text)} was read as a title or comment, and not searched."
        self.notices.append(Notice("comment", Topic.SYNTAX, message, self.place(line, start)))

    def _begin(self, found: list[Statement], number: int, row: _Row, skipped: int = 0) -> None:
        if len(found) == MAX_LINES:
            raise StrategyError(self.place(number, row.start), f"a strategy may have at most {MAX_LINES:,} lines.")
        found.append(Statement(number, row.start + skipped, row.start + skipped))
        self._extend(found[-1], row)

    def _extend(self, statement: Statement, row: _Row) -> None:
        added = self.text[statement.end : row.start + len(row.text)]
        for index, piece in enumerate(added.split('"')):
            statement.quotes += index > 0
            if statement.quotes % 2 == 0:
                statement.brackets += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
        statement.end = row.start + len(row.text)

    def _tail(self, statement: Statement) -> str:
        return self.text[max(statement.start, statement.end - _TAIL) : statement.end].strip()

    def _is_open(self, statement: Statement) -> bool:
        tail = self._tail(statement)
        unclosed = statement.brackets - bool(re.search(r"[./] \(\d*$", tail))  # What is left of a hit count.
        return not tail or unclosed > 0 or statement.quotes % 2 == 1 or bool(_ENDS_OPEN.search(tail))

    def _is_closed(self, statement: Statement) -> bool:
        return not self._is_open(statement) and bool(_ENDS_CLOSED.search(self._tail(statement)))

    def _numbered(self, rows: list[_Row]) -> list[Statement]:
        found: list[Statement] = []
        last_label = max(row.start for row in rows if row.label)
        for done, (row, following) in enumerate(zip(rows, [*rows[1:], None], strict=True)):
            last = found[-1] if found else None
            if row.after_blank and len(rows) - done == len(found) and self._is_repeat(found, rows[done:]):
                break
            if (number := self._own_number(row, last)) is not None and row.label:
                rest = row.text[row.label.end() :]
                if last and not self._tail(last) and last.number == number:
                    found.pop()  # In a pasted table, a hit count that happens to be the next line's number.
                if _is_comment(rest):
                    continue
                if _SECTION.match(rest) and not _is_search(rest) and following and not following.label:
                    self._skip(number, row.start, rest)
                    found.append(Statement(number, following.start, following.start))
                else:
                    self._begin(found, number, row, row.label.end())
            else:
                self._place_unnumbered(found, row, numbers_ended=row.start > last_label)
        return found

    def _is_repeat(self, found: list[Statement], rows: list[_Row]) -> bool:
        """Below its table, Ovid may print the same lines again without numbers."""
        above = ("".join(self.body(statement).split("\t")[-2:-1]) for statement in found)
        pairs = zip(above, (row.text.strip() for row in rows), strict=True)
        return all(line.partition(" [")[0] == again.partition(" [")[0] for line, again in pairs)

    def _own_number(self, row: _Row, last: Statement | None) -> int | None:
        if row.label is None:
            return None
        number, rest = int(row.label[2]), row.text[row.label.end() :]
        if last is None or number == last.number + 1 or (number == last.number and not self._tail(last)):
            return number
        doubtful = not rest or row.label[4] or (row.label[3] and rest[0].isdigit() and row.label[0][-1] != " ")
        return None if doubtful or (self._is_open(last) and not row.label[3]) else number

    def _place_unnumbered(self, found: list[Statement], row: _Row, *, numbers_ended: bool) -> None:
        """A row without a number, among numbered ones, is the rest of a line, a comment, or one more line."""
        last, text = found[-1] if found else None, row.text
        number = last.number + 1 if last else 1
        trailing = re.fullmatch(rf"\s*\({_COUNT}\)", text) or (numbers_ended and _LIMITS.match(text))
        if last and (self._is_open(last) or _continues(text) or trailing):
            self._extend(last, row)
        elif re.fullmatch(rf"\s*{_COUNT}", text) or _is_comment(text):
            return
        elif last and (_is_combination(text) or (numbers_ended and self._is_closed(last) and has_marks(text))):
            self._begin(found, number, row)
        elif not _is_search(text) and (not last or row.after_blank or self._is_closed(last) or _TITLE.match(text)):
            self._skip(number, row.start, text)
        elif last and _is_search(text) and not self._is_closed(last) and not row.after_blank:
            self._extend(last, row)
        else:
            reason = f"{excerpt(text)} has no number; number it, join it to the line above, or put // before it."
            raise StrategyError(self.place(number, row.start), reason)

    def _unnumbered(self, rows: list[_Row], syntax: Syntax) -> list[Statement]:
        found: list[Statement] = []
        # Rows that nothing combines may be one long query, wrapped in the middle of a phrase.
        combined = re.search(r"#\d", self.text) or any(_is_combination(row.text) for row in rows)
        one_query = syntax is Syntax.PUBMED and not combined
        for row in rows:
            last = found[-1] if found else None
            broken_off = last and one_query and not row.after_blank and not self._is_closed(last)
            goes_on = _continues(row.text) or (syntax is Syntax.PUBMED and _LIMITS.match(row.text))
            truncated = syntax is Syntax.OVID and last and " " not in row.text.strip()  # Ovid truncates with a colon.
            if last and (self._is_open(last) or goes_on or (broken_off and has_marks(self._tail(last)))):
                self._extend(last, row)
            elif _TITLE.match(row.text) and (not truncated or _PICO_TITLE.match(row.text)):
                self._skip(len(found) + 1, row.start, row.text)
            elif not _is_comment(row.text):
                self._begin(found, len(found) + 1, row)
        return found

    def _trim(self, found: list[Statement], syntax: Syntax) -> None:
        """Take off the word that PubMed's history puts first, and the hit counts."""
        openings = [_SEARCH_WORD.match(self.text, s.start, s.end) for s in found]
        for statement, opening in zip(found, openings, strict=True):
            if opening and syntax is Syntax.PUBMED and (all(openings) or opening[1] == ":"):
                statement.start = opening.end()
        if self.table:  # Its counts were in a column of their own.
            return
        ends = [statement.end for statement in found]
        uncounted = [statement for statement in found if not self._cut(statement, _PLAIN_COUNT)]
        # One space before a number proves nothing ("type 2"), unless a finished term precedes it and most lines agree.
        bare = [(s, before) for s in uncounted if (before := self._before(s, _BARE_COUNT))]
        agreed = 2 * len(bare) > len(found) > 1 and any(_ENDS_CLOSED.search(before) for _, before in bare)
        for statement, before in bare:
            if agreed or _FINISHED.search(before) or re.search(r"#\d+\)* \d[\d,]{2,}$", self._tail(statement)):
                self._cut(statement, _BARE_COUNT)
        counted = [(statement, end) for statement, end in zip(found, ends, strict=True) if statement.end < end]
        for statement, end in counted if len(counted) < len(found) or len(found) == 1 else ():
            if self._tail(statement)[-1].isalpha() and not _ENDS_CLOSED.search(self._tail(statement)):
                message = f"{excerpt(self.text[statement.end : end])} was read as a hit count, and not searched."
                place = self.place(statement.number, statement.end)
                self.notices.append(Notice("hit-count", Topic.SYNTAX, message, place))

    def _before(self, statement: Statement, count: re.Pattern[str]) -> str:
        """The end of what precedes a hit count. A number after an operator is a line, not a count."""
        tail = self._tail(statement)
        before = tail[: found.start()].rstrip() if (found := count.search(tail)) else ""
        return "" if _ENDS_OPEN.search(before) or re.search(r"\b(?:yr|-)$|\d ?[-:]$", before) else before

    def _cut(self, statement: Statement, count: re.Pattern[str]) -> bool:
        if before := self._before(statement, count):
            statement.end -= len(self._tail(statement)) - len(before)
        return bool(before)


def _label(text: str) -> re.Match[str] | None:
    label = _LABEL.match(text)
    combines = label and label[3] in (None, ")") and _STARTS_WITH_OPERATOR.match(text, label.end())
    return None if combines else label


def _is_numbered(rows: list[_Row]) -> bool:
    labels = [row.label for row in rows if row.label]
    first = next((row for row in rows if row.label or _is_search(row.text)), None)
    if not (first and first.label):
        return False
    if first.label[4] and first.label[2] != "1":  # A word that starts with a digit, as "3D" does.
        return False
    numbers = {int(label[2]) for label in labels}
    if any(number + 1 in numbers for number in numbers):
        return True
    rest = first.text[first.label.end() :]
    marked = first.label[1] or (first.label[3] and not rest[:1].isdigit()) or first.label[2] == "1"
    return bool(marked and rest and first is rows[0] and not first.label[4])


def _is_combination(text: str) -> bool:
    return len(text) < 20 * MAX_LINES and bool(re.search(r"\d", text)) and bool(_COMBINATION.match(text))


def _is_search(text: str) -> bool:
    return has_marks(text) or bool(_SEARCHING.search(text.lstrip("# \t")))


def _continues(text: str) -> bool:
    return bool(_STARTS_WITH_OPERATOR.match(text) or (_STARTS_WITH_TAG.match(text) and not _is_comment(text)))


def _is_comment(text: str) -> bool:
    """Square brackets alone on a row, unless they hold a search or the tag of the row above."""
    is_title = re.fullmatch(r"\s*\[(?:Population|Intervention|Comparator|Outcome)\]", text)
    return bool(is_title or (_BRACKETED.match(text) and not has_marks("x" + text.strip())))

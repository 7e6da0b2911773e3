"""Reading PubMed's syntax, with an imitation of its automatic term mapping."""

import re
from dataclasses import replace

from lark import Token

from picodex.engine.fields import Key, Number, Text
from picodex.strategy.dates import LATEST, recent
from picodex.strategy.field_tags import ALL_FIELDS, TAGS, TIAB, Lookup, Targets
from picodex.strategy.filters import squashed
from picodex.strategy.headings import is_publication_type
from picodex.strategy.notices import Topic, excerpt
from picodex.strategy.parse.builder import Builder, Parse, Scope, start, subtree, tokens
from picodex.strategy.parse.detect import MARKS
from picodex.strategy.tree import (
    Cluster,
    Dates,
    Filter,
    Heading,
    Mapped,
    Near,
    Node,
    PublicationType,
    Substance,
    Syntax,
    Words,
    both,
    either,
)
from picodex.strategy.wildcards import first_letters, has_wildcard, pattern_words
from picodex.text import STOP_WORDS, words
from picodex.vocabulary.concepts import is_descriptor

SHORTEST_STEM = 4
PROXIMITY_FIELDS = (frozenset({Text.TITLE}), TIAB, frozenset({Text.AFFILIATIONS}))
_LONGEST_TERM = 8  # Words that term mapping tries together.
_MOST_CLUSTERED, _WIDEST_CLUSTER = 4, 10
_BARE_SUBSETS = {
    **{name: name for name in ("hasabstract", "hasstructuredabstract", "pmcbook")},
    "pubstatusaheadofprint": "publisher",  # The nearest status that records carry.
}
_UNSTORED = re.compile(r"pubstatus\w+|has(?:retract|comment|erratum|update)\w+", re.IGNORECASE)
_OVID_FORMS = re.compile(r"/\s*$|\.(?:tw|mp|ti|ab|pt|sh|fs|kf)\b|\sadj\d*\s|(?i:\bnear/\d)|\s(?:NEXT|NEAR)\s|[{}]")
_PERIOD = re.compile(r"(?:publication date )?from\s+([\d/]+)(?:\s*(?:-|to)\s*([\d/]+))?", re.IGNORECASE)


class PubMedBuilder(Builder):
    syntax = Syntax.PUBMED
    explodes = True

    def node(self, parse: Parse, scope: Scope) -> Node:
        match parse.data:
            case "start":
                return both([self.node(subtree(parse), scope), *(f for t in tokens(parse) for f in self._filters(t))])
            case "tagged":
                return self.node(self._with_tag(subtree(parse), tokens(parse)[0]), scope)
            case "chain" | "negated":
                nodes, operators = self.operands(parse, scope)
                if parse.data == "negated":
                    message = "nothing stands before NOT, so it removes from all the records of the index."
                    self.warn(start(parse), "leading-not", Topic.OPERATORS, message)
                    nodes.insert(0, self.named_filter("all", start(parse), limit=False))
                self._check_operators(operators)
                return self.left_to_right(nodes, operators)
            case "reference":
                return self.reference(self.line_number(tokens(parse)[0], start(parse)), start(parse))
            case "period":
                return self._period(parse)
            case _:
                return self._term(*tokens(parse))

    def _with_tag(self, group: Parse, tag: Token) -> Parse:
        message = f"{tag} follows a bracket, and was put on each untagged term inside; PubMed itself may ignore it."
        self.warn(start(tag), "tag-on-group", Topic.SYNTAX, message)
        self._tag(tag)
        for part in group.iter_subtrees_topdown():
            if part.data == "tagged":
                self.refuse(start(tag), "this tag encloses another tagged bracket; put a tag on each term.")
            if part.data == "term" and len(part.children) == 1:
                part.children.append(tag)
        return group

    def named_filter(self, name: str, offset: int, *, limit: bool) -> Filter:
        # Unlike the other article types, the filter Systematic Review is a subset.
        return super().named_filter("systematic" if squashed(name) == "systematicreview" else name, offset, limit=limit)

    def _check_operators(self, operators: list[Token]) -> None:
        self.warn_if_mixed(operators, "PubMed applies them from left to right")
        if lower := next((operator for operator in operators if operator != operator.upper()), None):
            message = f'"{lower}" was read as an operator, though PubMed asks for capitals.'
            self.warn(start(lower), "lower-case-operator", Topic.OPERATORS, message)

    def _tag(self, tag: Token) -> tuple[Targets, str]:
        name, _, option = (" ".join(part.split()) for part in tag[1:-1].lower().partition(":"))
        if (targets := TAGS[self.syntax].get(name)) is None:
            self.refuse(start(tag), f"picodex has no PubMed field {excerpt(tag)}.")
        if not re.fullmatch(r"|noexp|~\d{1,6}", option := option.replace(" ", "")):
            self.refuse(start(tag), f"{excerpt(tag)} has an option other than :noexp or :~N.")
        if targets == {Text.ABSTRACT}:
            message = "PubMed's guide lists no [ab]; here it searches the abstract alone."
            self.warn(start(tag), "unlisted-tag", Topic.SYNTAX, message)
        return targets, option

    def _period(self, parse: Parse) -> Node:
        first, *_, last, tag = tokens(parse)
        targets = {target for token in tokens(parse) if token.type == "TAG" for target in self._tag(token)[0]}
        if len(targets) > 1 or not isinstance(number := targets.pop(), Number):
            self.refuse(start(parse), "a colon joins two dates of one field; put any other in quotes.")
        return self._dated(self.period(number, first, last, start(parse)), tag)

    def _dated(self, dates: Dates, tag: str) -> Dates:
        return replace(dates, or_online=dates.field is Number.PUBLISHED and "ppdat" not in tag.lower())

    def _filters(self, token: Token) -> list[Node]:
        """What PubMed's history appends: "Filters: Humans, English, from 2010 - 2020". Those of a kind are ORed."""
        kinds: dict[object, list[Node]] = {}
        for name in re.split(r"[,;](?!\s*(?:phase|veterinary))", token.partition(":")[2], flags=re.IGNORECASE):
            name = name.strip(" .\n")
            written = _PERIOD.fullmatch(name)
            if period := (written[1], written[2] or str(LATEST)) if written else recent(name):
                kinds[name] = [self._dated(self.period(Number.PUBLISHED, *period, start(token)), "")]
                continue
            found = self.named_filter(name, start(token), limit=True)
            species, sex = re.search("(?i)human|animal", name), re.search("(?i)male", name)
            kind = Key.PUBLICATION_TYPE if found.name == "systematic" else found.needs or name
            kinds.setdefault((kind, bool(species), bool(sex)), []).append(found)
        return [either(parts) for parts in kinds.values()]

    def _term(self, token: Token, tag: Token | None = None) -> Node:
        offset, quoted = start(token), token.type == "QUOTED"
        if not quoted and (_OVID_FORMS.search(f" {token} ") or MARKS[Syntax.OVID].match(f"{token} ")):
            self.refuse(offset, f"{excerpt(token)} is not PubMed's syntax.")
        if not quoted:
            self.check_spacing(token, offset)
        if re.match(r"Search\s", token):
            message = f'"Search" was read as a word of {excerpt(token)}; remove it if it came from PubMed\'s history.'
            self.warn(offset, "stray-word", Topic.SYNTAX, message)
        if tag is None:
            return self._untagged(token)
        targets, option = self._tag(tag)
        if option.startswith("~"):
            return self._proximity(token, tag, targets, int(option[1:]))
        if not quoted and token.startswith("exp ") and targets == {Lookup.HEADING}:
            self.warn(offset, "needless-exp", Topic.SYNTAX, '"exp" is Ovid\'s; PubMed explodes a heading unasked.')
            token = token.update(value=token[4:])
        text = self._wildcards(token)
        if period := recent(text):
            for target in targets:
                if isinstance(number := Number.PUBLISHED if target is Lookup.FILTER else target, Number):
                    return self._dated(self.period(number, *period, offset), tag)
        if targets <= {Lookup.HEADING, Lookup.MAJOR_HEADING} and "/" in text:
            return self._qualified(text, offset, explode=not option, major=Lookup.MAJOR_HEADING in targets)
        if targets == ALL_FIELDS and not quoted:
            return self._mapped(text, offset)
        if targets == {Text.AUTHORS} and not quoted and re.search(r"\s[^\W\d]{1,2}$", text):
            text += "*"  # Further initials may follow.
        node = self.term(text, targets, offset, explode=not option)
        return self._dated(node, tag) if isinstance(node, Dates) else node

    def _qualified(self, text: str, offset: int, *, explode: bool, major: bool) -> Node:
        at, (name, _, qualifier) = self.place(offset), text.rpartition("/")
        if not words(name) or not words(qualifier) or self.namer.vocabulary.heading(text):  # CD4/CD8 Ratio
            return self.namer.heading(text, at, explode=explode, major=major)
        qualifiers = self.namer.qualifiers([qualifier.strip()], at, explode=explode)
        return self.namer.heading(name.strip(), at, explode=explode, major=major, qualifiers=qualifiers)

    def _wildcards(self, token: Token) -> str:
        """PubMed has only `*`, and only after four characters. Any other wildcard becomes a space."""
        written = token.replace('"*', "*").replace('"', " ").strip()
        text = re.sub(r"[$?#]", " ", written)
        if re.search(r"\w[$?#]", written):
            message = f"PubMed reads $, ? and # as spaces, so {excerpt(written)} was searched as {excerpt(text)}."
            self.warn(start(token), "not-a-wildcard", Topic.WORDS, message)
        text = re.sub(r"(?<![^\W_])\*+(?![^\W_])", " ", text)
        if has_wildcard(text) and len(first_letters(text)) < SHORTEST_STEM:
            text = text.replace("*", " ")
        if text.count("*") < written.count("*"):
            message = f"PubMed needs {SHORTEST_STEM} characters before *, so {excerpt(written)} was not truncated."
            self.warn(start(token), "short-stem", Topic.WORDS, message)
        return text.strip()

    def _proximity(self, token: Token, tag: Token, targets: Targets, gap: int) -> Node:
        offset, text = start(token), self._wildcards(token)
        said = pattern_words(text)
        if token.type != "QUOTED" or len(said) < 2 or targets not in PROXIMITY_FIELDS:
            self.refuse(start(tag), "proximity needs two or more words in quotes, and [ti], [tiab] or [ad].")
        if has_wildcard(text):
            message = f"PubMed ignores proximity when there is a wildcard, so {excerpt(text)} is a plain phrase."
            self.warn(offset, "proximity-ignored", Topic.OPERATORS, message)
            return self.term(text, targets, offset)
        at = self.place(offset)
        parts = tuple(Words(word, next(f for f in PROXIMITY_FIELDS if f == targets), at=at) for word in said)
        if len(parts) == 2:
            return Near(parts[0], parts[1], gap, at=at)
        if len(parts) > _MOST_CLUSTERED + (gap == 0) or gap > (_WIDEST_CLUSTER if len(parts) > 3 else 100):
            self.refuse(offset, f"picodex takes 3 words at up to ~100, 4 at up to ~{_WIDEST_CLUSTER}, and 5 at ~0.")
        return Cluster(parts, gap, at=at)

    def _untagged(self, token: Token) -> Node:
        offset = start(token)
        if token.type == "QUOTED":
            return self.term(self._wildcards(token), ALL_FIELDS, offset)
        if token.isdecimal() and len(token) < 5 and int(token) in self.context.lines:
            self.warn(offset, "bare-number", Topic.SYNTAX, f"{token} was read as #{token}, which PubMed would not do.")
            return self.reference(int(token), offset)
        if re.fullmatch(r"\d{5,9}(?:[\s,]+\d{5,9})*", token):
            numbers = re.findall(r"\d+", token)
            return either([self.term(number, frozenset({Key.PMID}), offset) for number in numbers])
        if re.fullmatch(r"[\W\d]{1,3}|(?:or|and)/.*", token, re.IGNORECASE):
            self.refuse(offset, f"{excerpt(token)} is neither an earlier line nor a term; quote it to search for it.")
        if token.lower() in _BARE_SUBSETS:
            return self.named_filter(_BARE_SUBSETS[token.lower()], offset, limit=False)
        if _UNSTORED.fullmatch(token) or token.startswith("exp "):
            self.refuse(offset, f"picodex cannot search for {excerpt(token)} as PubMed's syntax.")
        return self._mapped(self._wildcards(token), offset)

    def _mapped(self, text: str, offset: int) -> Node:
        """From the left, the longest run of words that names a concept is mapped. All the runs are ANDed."""
        pieces = [piece for piece in text.replace(",", " ").split() if pattern_words(piece)] or [text]
        only_stop_words = all(piece.lower() in STOP_WORDS for piece in pieces)
        parts: list[Node] = []
        first = 0
        while first < len(pieces):
            for last in range(min(len(pieces), first + _LONGEST_TERM), first, -1):
                if (run := pieces[first:last]) and (concept := self._concept(run)):
                    parts.append(self._with_concept(run, concept, offset))
                    break
            else:
                if pieces[first].lower() not in STOP_WORDS or only_stop_words:
                    parts.append(self.term(pieces[first], ALL_FIELDS, offset))
            first = last
        return (
            parts[0] if len(parts) == 1 and isinstance(parts[0], Words) else Mapped(text, both(parts), at=parts[0].at)
        )

    def _concept(self, run: list[str]) -> str | None:
        text = " ".join(run)
        return None if has_wildcard(text) or text.lower() in STOP_WORDS else self.namer.vocabulary.substance(text)

    def _with_concept(self, run: list[str], concept: str, offset: int) -> Node:
        at, vocabulary = self.place(offset), self.namer.vocabulary
        name = vocabulary.name_of(concept)
        indexed: Node = (
            Heading(name, concept, True, at=at) if is_descriptor(concept) else Substance(name, concept, at=at)
        )
        if is_publication_type(vocabulary, concept):
            indexed = PublicationType(name, concept, True, at=at)
        self.warn(offset, "term-mapping", Topic.HEADINGS, f'{excerpt(" ".join(run))} was also searched as "{name}".')
        wordings = {tuple(words(" ".join(said))): said for said in (words(name), run)}.values()
        kept = ([piece for piece in said if piece.lower() not in STOP_WORDS] or said for said in wordings)
        return either([indexed, *(both([self.term(piece, ALL_FIELDS, offset) for piece in said]) for said in kept)])

"""Training examples for the question tagger: marked lines, patterns filled from trials, and real titles."""

import json
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

from picodex.query.parse.linker import Kind, Linker
from picodex.query.parse.stop_words import FILLERS, QUALIFIERS
from picodex.query.parse.tagger import Label
from picodex.query.question import Slot
from picodex.selector.training.corpora import Corpora
from picodex.text import STOP_WORDS, located_words, stems, words

FOLDER = Path(__file__).parent / "questions"
# With the part that a file's lines are given as, and how many variants are made of each line.
FILES = {
    "questions.txt": (None, 14),
    "titles.txt": (None, 20),
    "patterns.txt": (None, 22),
    "populations.txt": (Slot.POPULATION, 45),
    "interventions.txt": (Slot.INTERVENTION, 45),
}
MARK = re.compile(r"\[([A-Za-z])(?: ([^]]+))?]")
LABELS = {
    **dict.fromkeys("PS", Label.POPULATION),
    **dict.fromkeys("pqs", Label.POPULATION_DETAIL),
    **dict.fromkeys("ituvw", Label.INTERVENTION_DETAIL),
    **dict.fromkeys("Cc", Label.COMPARATOR),
    **dict.fromkeys("Oo", Label.OUTCOME),
    "I": Label.INTERVENTION,
    "X": Label.AIM,
}
_FILLED_FROM = {"q": "P", "u": "P", "s": "S", "w": "S", "t": "I", "v": "O", "c": "C", "o": "O"}
_OBJECTIVE = re.compile(
    r"(?<=[.:\n] |\n\n)To (?:assess|evaluate|compare|determine|examine|\w+igate|test|study) .+?\.(?=\s)"
)
_DETAILS = {Label.POPULATION_DETAIL, Label.INTERVENTION_DETAIL}
_MOST_WORDS = 40


@dataclass(frozen=True)
class Span:
    """Each word in it has one of `labels`."""

    start: int
    end: int
    labels: frozenset[Label]


@dataclass(frozen=True)
class Example:
    """In an `exact` example the words outside the spans are frame. Otherwise their labels are unknown."""

    text: str
    given: Slot | None
    spans: tuple[Span, ...]
    exact: bool = True


def marked_lines(name: str, held_back: bool | None) -> list[str]:
    """One line in eight is held back; None gives them all. Lines with the same frame are on the same side."""
    lines = (FOLDER / name).read_text(encoding="utf-8").splitlines()
    frames = (" ".join(words(MARK.sub(r"\1", line))) for line in lines)
    sides = (crc32(frame.encode()) % 8 == 0 for frame in frames)
    return [line for line, side in zip(lines, sides, strict=True) if held_back in (None, side)]


def trials(data: Path, leave_out: list[Path]) -> list[dict[str, Any]]:
    """EBM-NLP's training trials, less any that a test set has, or that a development topic or question names."""
    judged = {line.split()[2] for file in data.glob("retrieval/*/dev.qrels") for line in file.read_text().splitlines()}
    lines = (line for file in leave_out for line in file.read_text(encoding="utf-8").splitlines())
    asked = {tuple(words(MARK.sub(r"\2", line))) for line in lines}
    rows = Corpora(data).rows("ebm_nlp/train")
    return [r for r in rows if r["pmid"] not in judged and tuple(words(r["text"][: r["title_end"]])) not in asked]


def role_shares(rows: list[dict[str, Any]]) -> dict[str, list[float]]:
    """For each stem that several trials have: how often it lies in a span of each role, and how common it is."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for word in set(stems(words(row["text"]))):
            counts[word]["trials"] += 1
        for letter in "PIO":
            marked = " ".join(row["text"][s["start"] : s["end"]] for s in row["spans"] if s["label"] == letter)
            for word in set(stems(words(marked))):
                counts[word][letter] += 1
    return {
        word: [*(3 * own[letter] / (own["trials"] + 1) for letter in "PIO"), math.log(own["trials"]) / 4]
        for word, own in sorted(counts.items())
        if own["trials"] >= 2 and word.isalpha() and len(word) <= 20
    }


class Fillers:
    """Words for each slot, drawn equally from the marked lines and from the training trials and topics."""

    def __init__(self, lines: list[str], rows: list[dict[str, Any]], data: Path, linker: Linker) -> None:
        self._linker = linker
        marked: dict[str, set[str]] = defaultdict(set)
        real: dict[str, set[str]] = defaultdict(set)
        for letter, text in (match.groups() for line in lines for match in MARK.finditer(line) if match[2]):
            marked[self.slot(letter, text)].add(text)
        for row in rows:
            title = row["text"][: row["title_end"]]
            for name in linker.named(title):
                inside = {s["label"] for s in row["spans"] if s["start"] <= name.start and name.end <= s["end"]}
                if "P" in inside and name.kind in (Kind.DISEASE, Kind.SYMPTOM, Kind.PROCEDURE):
                    real[self.slot("P", name.text)].add(name.text)
            for span in row["spans_dawid_skene"] or ():
                if span["label"] == "O" or (span["label"] == "I" and span["end"] <= len(title)):
                    real[span["label"]].add(row["text"][span["start"] : span["end"]].strip(" ."))
        for line in (data / "retrieval" / "evidence-inference" / "train.jsonl").read_text("utf-8").splitlines():
            topic = json.loads(line)
            real["O"].add(topic["outcome"].strip(" ."))
        real = {slot: {text for text in texts if _is_short_phrase(text)} for slot, texts in real.items()}
        real["I"] -= {text for text in real["I"] if "placebo" in text.lower()}
        real |= {"C": real["I"] | marked["I"], "X": real["P"]}
        self._pools = {slot: [sorted(marked[slot]), sorted(real.get(slot) or marked[slot])] for slot in list(marked)}

    def slot(self, letter: str, text: str) -> str:
        names = self._linker.named(text) if letter == "P" else []
        return "S" if names and names[-1].kind is Kind.PROCEDURE else _FILLED_FROM.get(letter, letter)

    def draw(self, slot: str, rng: random.Random) -> str:
        text = rng.choice(rng.choice(self._pools[slot]))
        return text[0].lower() + text[1:] if text[1:2].islower() else text


def _is_short_phrase(text: str) -> bool:
    said = words(text)
    is_plain = bool(re.fullmatch(r"[A-Za-z][\w' -]{2,}", text)) and (STOP_WORDS - {"of", "s"}).isdisjoint(said)
    return is_plain and len(said) <= 4 and said[-1] != "of" != said[0] and not set(said) <= FILLERS | QUALIFIERS


def variant(line: str, given: Slot | None, fillers: Fillers, rng: random.Random, *, vary: bool) -> Example:
    """The line with its slots filled. To vary it is to swap some of its phrases, and to type it less carefully."""
    text, spans, position = "", [], 0
    for match in MARK.finditer(line):
        letter, said = match.groups()
        if not said or (vary and letter not in "pic" and rng.random() < 0.5):
            said = fillers.draw(fillers.slot(letter, said or ""), rng)
        text += _mistyped(line[position : match.start()], rng) if vary else line[position : match.start()]
        said = _mistyped(said, rng) if vary else said
        label = Label.POPULATION_DETAIL if letter == "t" and given is Slot.POPULATION else LABELS[letter]
        spans.append(Span(len(text), len(text) + len(said), frozenset({label})))
        text, position = text + said, match.end()
    text += line[position:]
    if vary:
        text = text.rstrip("?.") + rng.choice(("", "", ".", "?")) if rng.random() < 0.3 else text
        recased = rng.choices((text, text.lower(), text[0].upper() + text[1:], text.title()), (3, 2, 4, 0.7))[0]
        text = recased if len(recased) == len(text) else text
    return Example(text, given, tuple(spans))


def _mistyped(text: str, rng: random.Random) -> str:
    def typo(word: re.Match[str]) -> str:
        if rng.random() > 0.015:
            return word[0]
        at = rng.randrange(1, len(word[0]) - 1)
        before, letter, after = word[0][:at], word[0][at], word[0][at + 1 :]
        return before + rng.choice((after, after[0] + letter + after[1:], letter * 2 + after))

    return re.sub(r"[A-Za-z]{4,}", typo, text)


def real_examples(rows: list[dict[str, Any]], linker: Linker) -> Iterator[Example]:
    """Titles and objective sentences. The crowd's spans do not tell core from detail, nor one arm from the other."""
    for row in rows:
        objective = _OBJECTIVE.search(row["text"], row["title_end"])
        for start, end in ((0, row["title_end"]), *([objective.span()] if objective else ())):
            text = row["text"][start:end]
            both = (*row["spans"], *(row["spans_dawid_skene"] or ()))
            crowd = [(span["start"] - start, span["end"] - start, span["label"]) for span in both]
            crowd = [span for span in crowd if 0 <= span[0] < len(text)]
            if {"P", "I"} <= {letter for _, _, letter in crowd} and len(words(text)) <= _MOST_WORDS:
                yield Example(text, None, tuple(_possible_labels(text, crowd, linker)), exact=False)


def _possible_labels(text: str, crowd: list[tuple[int, int, str]], linker: Linker) -> Iterator[Span]:
    def marks(start: int, end: int) -> set[str]:
        return {letter for first, last, letter in crowd if first < end and start < last}

    names = linker.named(text)
    conditions = [n for n in names if n.kind is Kind.DISEASE and marks(n.start, n.end) == {"P"}]
    for word, start, end in located_words(text):
        name = next((name for name in names if name.start <= start < name.end), None)
        letters, labels = marks(start, end), set[Label]()
        is_firm = name is not None and name.kind in (Kind.DISEASE, Kind.DRUG, Kind.PROCEDURE, Kind.SYMPTOM)
        is_slight = not is_firm and (word in FILLERS or word in QUALIFIERS or word.isdecimal())
        if "I" in letters:
            labels |= {Label.INTERVENTION, Label.COMPARATOR, *(() if is_firm else (Label.INTERVENTION_DETAIL,))}
        if "P" in letters:
            is_the_condition = conditions == [name]
            labels |= {Label.POPULATION, Label.AIM, *(() if is_the_condition else (Label.POPULATION_DETAIL,))}
        if "O" in letters:
            labels |= {Label.OUTCOME, Label.AIM}
        if not letters:
            labels = set(Label) if is_firm else {Label.FRAME, Label.OUTCOME, *_DETAILS}
        yield Span(start, end, frozenset(labels | {Label.FRAME, *_DETAILS} if is_slight else labels))

"""The public corpora that the shipped model learns from, each turned into examples of the classes that it marks."""

import gzip
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from picodex.annotations import Facet
from picodex.errors import PicodexError
from picodex.records import Heading, Qualifier
from picodex.selector.settings import STUDY_LABELS
from picodex.selector.training.examples import Example, Mark
from picodex.selector.training.trial_labels import (
    LABELS,
    ROLE_WEIGHT,
    SIZE_WEIGHT,
    TrialLabels,
    add_labels,
    mark_key_concepts,
    mark_phrases,
)

Row = dict[str, Any]

_TITLE_END = re.compile(r"\n|(?<=[.?]) |$")
_TRIAL_WORDS = ("random", "placebo", " trial", "blind", "crossover", "assigned", "allocated", "control group")
_EVERY_OTHER_RECORD = 5
_RESULTS = re.compile(r"\b(RESULTS?|FINDINGS)\b")
_EBM_DETAILS = {"sex": "Sex", "age": "Age", "condition": "Condition", "sample_size": "SampleSize"}
_DAWID_SKENE_SHARES = (0.6, 0.7, 0.4)  # Of the two aggregations of the crowd's spans, the tighter one.
_NICTA = {
    "patient": "population",
    "intervention": "intervention",
    "result": "outcome",
    "study_design": "study design",
    "background": "background",
    "other": "other",
}
_SECTIONS = {  # The class, the headings that give it, and the headings that leave it unknown.
    "research_goal": ({"goal"}, {"background"}),
    "headed_method": ({"method", "design", "setting", "patient", "intervention", "outcome_measure"}, set()),
    "headed_result": ({"result"}, set()),
    "headed_conclusion": ({"conclusion"}, set()),
    "headed_patient": ({"patient"}, {"method", "design", "setting", "result"}),
    "headed_intervention": ({"intervention"}, {"method", "design"}),
    "headed_design": ({"design"}, {"method", "setting"}),
    "headed_outcome": ({"outcome_measure"}, {"method", "design"}),
}
_STUDY_TYPES = {
    "Human-systematic-review": "systematic-review",
    "Non-systematic-review": "review",
    "Human-case-report": "case-report",
    "Clinical-study-protocol": "protocol",
    "In-vitro-study": "preclinical",
}
_PUBLICATION_TYPES = {
    "Systematic Review": "systematic-review",
    "Meta-Analysis": "systematic-review",
    "Clinical Trial Protocol": "protocol",
    "Randomized Controlled Trial": "randomised-trial",
    "Case Reports": "case-report",
    "Review": "review",
}
_SELF_DESCRIBED = {
    "protocol": re.compile(r"(study|trial) protocol|protocol (for|of) an? |rationale and design", re.I),
    "systematic-review": re.compile(r"systematic review|meta-?analysis", re.I),
    "randomised-trial": re.compile(r"\brandomi[sz]ed\b.{0,60}\b(trial|study)\W*$", re.I),
}


def _ranges(spans: Iterable[Row], *labels: str) -> list[tuple[int, int]]:
    return [(span["start"], span["end"]) for span in spans if span["label"].startswith(labels)]


def _example(row: Row) -> Example:
    key = str(row.get("pmid") or row.get("id") or row["pmcid"])
    if "text" not in row:
        return Example(key, f"{row['title']}\n\n{row.get('abstract') or ''}", len(row["title"]))
    return Example(key, row["text"], row.get("title_end") or next(_TITLE_END.finditer(row["text"])).start())


def _joined(key: str, title: str, passages: Iterable[str]) -> tuple[Example, list[tuple[int, int]]]:
    """A text made of passages, and where each lies."""
    text, places = f"{title}\n\n", []
    for passage in passages:
        places.append((len(text), len(text) + len(passage)))
        text += f"{passage} "
    return Example(key, text, len(title)), places


def _only(kind: str | None) -> dict[str, float]:
    return {label: float(label == kind) for label in STUDY_LABELS}


def _mark_section(example: Example, heading: str, start: int, end: int) -> None:
    for label, (giving, unknown) in _SECTIONS.items():
        if heading not in unknown:
            example.mark_sentence(label, start, end, heading in giving)
    if heading != "outcome_measure":
        example.mark_sentence("result", start, end, heading in ("result", "conclusion"), 0.2)


class Corpora:
    """A data folder with `labelled/` and `retrieval/pubmed-pool/`. Records in any dev or test file are left out."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / "labelled" / "test_pmids.txt").is_file():
            raise PicodexError(f"{folder} is not a folder of corpora: it has no labelled/test_pmids.txt.")

    def read(self, path: Path) -> list[Row]:
        try:
            return msgspec.json.Decoder().decode_lines(gzip.decompress(path.read_bytes()))
        except (OSError, EOFError, msgspec.DecodeError) as error:
            raise PicodexError(f"The corpus {path} could not be read: {error}.") from error

    @cached_property
    def _reserved(self) -> set[str]:
        labelled = self.folder / "labelled"
        files = [*labelled.glob("*/dev.jsonl.gz"), *labelled.glob("*/test*.jsonl.gz")]
        listed = {name for file in files for row in self.read(file) for name in _names(row)}
        return listed | set((labelled / "test_pmids.txt").read_text().split())

    def rows(self, name: str) -> list[Row]:
        rows = self.read(self.folder / "labelled" / f"{name}.jsonl.gz")
        return [row for row in rows if self._reserved.isdisjoint(_names(row))]

    @cached_property
    def pool(self) -> list[Row]:
        rows = self.read(self.folder / "retrieval" / "pubmed-pool" / "docs.jsonl.gz")
        return [row for row in rows if self._reserved.isdisjoint(_names(row | {"pmid": row["id"]}))]

    def texts(self) -> list[str]:
        """Text to learn word vectors from, each record once."""
        names = "ebm_nlp/train pico_concepts/train study_type/train pico_corpus/train evidence_outcomes/rct_500"
        labelled = (row for name in f"{names} trialsieve/train ctro/train".split() for row in self.rows(name))
        return list({example.id: example.text for example in map(_example, (*self.pool, *labelled))}.values())

    def concept_examples(self) -> list[Example]:
        """The trials whose concepts are labelled, by people and then by a model."""
        return [*self._pico_concepts(), *(example for example in self._model_labelled if example.concepts)]

    def _pico_concepts(self) -> Iterator[Example]:
        """With the words that the labellers highlighted as their evidence."""
        highlighted = {row["id"]: row for row in self.rows("cochrane_crowd_pico/train")}
        for row in self.rows("pico_concepts/train"):
            concepts = {facet: frozenset(row[facet]) for facet in Facet if row[facet] is not None}
            example = replace(_example(row), concepts=concepts, corpus="pico_concepts", rate=1.5)
            if source := highlighted.get(row["id"]):
                labels = ("condition", "intervention", "comparator", "outcome")
                population, tested, compared, outcomes = (_phrases(source, label) for label in labels)
                mark_key_concepts(example, dict(zip(Facet, (population, tested + compared, outcomes), strict=True)))
                _mark_arms(example, tested, compared, 0.7)
            if row["sample_size"]:
                example.mark_numbers("randomised", [row["sample_size"]], 0.7 * SIZE_WEIGHT)
            yield example

    @cached_property
    def _model_labelled(self) -> list[Example]:
        labels = {row["id"]: msgspec.convert(row, TrialLabels) for row in self.read(LABELS)}
        examples = (_example(row) for row in self.pool if row["id"] in labels)
        return [add_labels(replace(example, corpus="trials", rate=1.5), labels[example.id]) for example in examples]

    def unlabelled_examples(self, labelled: Iterable[Example]) -> list[Example]:
        """Other texts for a teacher to label: every record that may be a trial, and a share of the rest."""
        known = {example.id for example in labelled}
        pool = (example for example in map(_example, self.pool) if example.id not in known and example.text.strip())
        chosen = [e for n, e in enumerate(pool) if n % _EVERY_OTHER_RECORD == 0 or _may_be_trial(e.text.lower())]
        return [*chosen, *(e for e in map(_example, self.rows("trialsieve/train")) if e.id not in known)]

    def tagging_examples(self) -> list[Example]:
        sources = (  # With how often an example is shown in an epoch.
            ("ebm_nlp", self.ebm_nlp(), 1.0),
            ("abstract_sections", self.abstract_sections(), 0.35),
            ("nicta_piboso", self.nicta(), 1.2),
            ("section_specific_pico", self._section_specific(), 1.0),
            ("pico_corpus", self.pico_corpus(), 1.0),
            ("ctro", self.ctro(), 1.5),
            ("evidence_outcomes", self._evidence_outcomes(), 0.6),
            ("ebm_comet", self._sentences("ebm_comet/train", 12, "endpoint", "Outcome"), 0.5),
            ("rct_methodology", self._sentences("rct_methodology/train", 6, "method", "Design", "Blinding_"), 0.7),
            ("evidence_inference", self._evidence_inference(), 0.4),
            ("bc5cdr", self._bc5cdr(), 0.4),
            ("study_type", self._study_types(), 1.0),
            ("medline_rct_sample", self._typed(self.rows("medline_rct_sample/all"), 1.0), 0.5),
            ("pool", self._typed(self.pool, 0.1), 0.15),
            ("designs", (example for example in self._model_labelled if not example.concepts), 2.0),
        )
        examples = [replace(example, corpus=corpus, rate=rate) for corpus, found, rate in sources for example in found]
        titles = [  # A record with no abstract must get a sensible probability too.
            Example(e.id, e.text[: e.title_end], e.title_end, study=e.study, corpus=f"{e.corpus} titles", rate=e.rate)
            for e in examples
            if e.study and e.title_end and e.corpus in ("study_type", "medline_rct_sample", "pool")
        ]
        return examples + titles

    def ebm_nlp(self) -> Iterator[Example]:
        sections = {row["pmid"]: row["sections"] for row in self.rows("abstract_sections/train")}
        for row in self.rows("ebm_nlp/train"):
            example = _example(row)
            for facet, second in zip(Facet, _DAWID_SKENE_SHARES, strict=True):
                example.mark_words(facet, [])
                for spans, share in ((row["spans"], 1 - second), (row["spans_dawid_skene"] or row["spans"], second)):
                    example.words.found += [Mark(facet, *place, share) for place in _ranges(spans, facet[0].upper())]
            if row["participant_details"]:  # Every trial has participants, so an empty list was not filled in.
                for label, name in _EBM_DETAILS.items():
                    example.mark_words(label, _ranges(row["participant_details"], name))
            for section in sections.get(row["pmid"], ()):
                if section["label"] and (start := example.text.find(section["text"])) >= 0:
                    _mark_section(example, section["label"], start, start + len(section["text"]))
            example.headings = tuple(
                Heading(heading["name"], heading["id"], heading["major"], tuple(map(Qualifier, heading["qualifiers"])))
                for heading in row["mesh"] or ()
                if heading["id"]
            )
            yield example

    def _evidence_inference(self) -> Iterator[Example]:
        """Doctors wrote the arms and outcomes in their own words; where those occur in the abstract they are marked."""
        for row in self.rows("evidence_inference/train"):
            example = _example(row)
            for label, slots in (("prompt_arm", ("intervention", "comparator")), ("prompt_outcome", ("outcome",))):
                phrases = sorted({triple[slot].strip(" .") for triple in row["triples"] for slot in slots} - {""})
                pattern = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
                if phrases and (found := [m.span() for m in re.finditer(rf"\b({pattern})\b", example.text, re.I)]):
                    example.mark_words(label, found, 0.5)
            tested, compared = ([triple[slot] for triple in row["triples"]] for slot in ("intervention", "comparator"))
            _mark_arms(example, tested, compared, 0.4)
            yield example

    def abstract_sections(self) -> Iterator[Example]:
        """Without their headings, or the model would learn to read those alone."""
        for row in self.rows("abstract_sections/train"):
            example, places = _joined(row["pmid"], row["title"], (section["text"] for section in row["sections"]))
            for section, place in zip(row["sections"], places, strict=True):
                if section["label"]:
                    _mark_section(example, section["label"], *place)
            yield example

    def nicta(self) -> Iterator[Example]:
        for row in self.rows("nicta_piboso/train"):
            example, places = _joined(row["pmid"], "", (sentence["text"] for sentence in row["sentences"]))
            for sentence, place in zip(row["sentences"], places, strict=True):
                for label, name in _NICTA.items():
                    example.mark_sentence(label, *place, name in sentence["labels"], 2.0)
            yield example

    def _section_specific(self) -> Iterator[Example]:
        for name in ("ebm_nlp_mod", "alzheimer", "covid19"):
            for row in self.rows(f"section_specific_pico/{name}"):
                example = _example(row)
                for facet, letters in zip(Facet, ("P", "IC", "O"), strict=True):
                    example.mark_words(f"strict_{facet}", _ranges(row["spans"], *letters))
                example.mark_words("comparator", _ranges(row["spans"], "C"))
                yield example

    def pico_corpus(self) -> Iterator[Example]:
        for row in self.rows("pico_corpus/train"):
            example, spans = _example(row), row["spans"]
            example.mark_words("race", _ranges(spans, "ethinicity"), 3.0)
            example.mark_words("stated_age", _ranges(spans, "age"))
            example.mark_words("enrolled", _ranges(spans, "total-participants"))
            example.mark_words("endpoint", [(s["start"], s["end"]) for s in spans if s["label"] == "outcome"], 0.3)
            example.mark_words(
                "arm", [(s["start"], s["end"]) for s in spans if s["label"] in ("intervention", "control")]
            )
            _mark_arms(example, _phrases(row, "intervention"), _phrases(row, "control"), 1.0)
            for label, name in (("tested_size", "intervention"), ("comparator_size", "control")):
                example.mark_words(label, _ranges(spans, f"{name}-participants"), 0.5 * SIZE_WEIGHT)
            yield example

    def ctro(self) -> Iterator[Example]:
        for row in self.rows("ctro/train"):
            example = _example(row)
            example.mark_words("study_design", _ranges(row["spans"], "CTDesign"), 2.0)
            example.mark_words("drug", _ranges(row["spans"], "Drug"), 0.3)
            yield example

    def _evidence_outcomes(self) -> Iterator[Example]:
        for name in ("rct_500", "ebm_nlp_140"):
            for row in self.rows(f"evidence_outcomes/{name}"):
                example = _example(row)
                if results := _RESULTS.search(example.text):  # Nothing before the results was labelled.
                    example.words.found += [Mark("endpoint", *place) for place in _ranges(row["spans"], "Outcome")]
                    example.words.scopes.append(Mark("endpoint", results.start(), len(example.text)))
                    yield example

    def _sentences(self, name: str, together: int, label: str, *upstream: str) -> Iterator[Example]:
        """A corpus of single sentences, joined into texts of about an abstract's length."""
        rows = self.rows(name)
        for first in range(0, len(rows), together):
            group = rows[first : first + together]
            example, places = _joined(f"{name}:{first}", "", (row["text"] for row in group))
            ranges = [
                (offset + start, offset + end)
                for row, (offset, _) in zip(group, places, strict=True)
                for start, end in _ranges(row["spans"], *upstream)
            ]
            example.mark_words(label, ranges, 0.6)
            yield example

    def _bc5cdr(self) -> Iterator[Example]:
        for row in self.rows("bc5cdr/train"):
            example = _example(row)
            example.mark_words("disease", _ranges(row["spans"], "Disease"), 0.5)
            example.mark_words("drug", _ranges(row["spans"], "Chemical"), 0.5)
            yield example

    def _study_types(self) -> Iterator[Example]:
        for row in self.rows("study_type/train"):
            kind = "preclinical" if row["label"].startswith("Animal") else _STUDY_TYPES.get(row["label"])
            yield replace(_example(row), study=_only("randomised-trial" if row["is_rct"] else kind))

    def _typed(self, rows: list[Row], plain_share: float) -> Iterator[Example]:
        """Records whose kind NLM's indexing or their own title gives, and a share of the indexed rest."""
        for number, row in enumerate(rows):
            types = row.get("publication_types", ())
            stated = (kind for kind, pattern in _SELF_DESCRIBED.items() if pattern.search(row["title"]))
            kind = next((_PUBLICATION_TYPES[name] for name in _PUBLICATION_TYPES if name in types), None)
            common = kind in (None, "case-report", "review")
            kind = next(stated, kind)
            if kind is None and not row.get("mesh"):
                continue  # Not indexed yet, so the lack of a type says nothing.
            if common and kind in (None, "case-report", "review") and number * plain_share % 1 >= plain_share:
                continue
            study = _only(kind)
            if kind is None:
                del study["preclinical"]
            yield replace(_example(row), study=study)


def _may_be_trial(text: str) -> bool:
    return any(word in text for word in _TRIAL_WORDS)


def _phrases(row: Row, label: str) -> list[str]:
    return [row["text"][span["start"] : span["end"]] for span in row["spans"] if span["label"] == label]


def _mark_arms(example: Example, tested: Iterable[str], compared: Iterable[str], share: float) -> None:
    """Only where both arms are found, since a missing one would be learnt as absent."""
    marked = Example(example.id, example.text, example.title_end)
    mark_phrases(marked, {"tested_arm": tested, "comparator_arm": compared}, share * ROLE_WEIGHT)
    if len({mark.label for mark in marked.words.found}) == 2:
        example.words.found += marked.words.found
        example.words.scopes += marked.words.scopes


def _names(row: Row) -> set[str]:
    """A record's ids and its title, since one corpus may know it by PMID and another by PMC id."""
    ids = {str(row.get("pmid") or ""), row.get("pmcid") and f"PMC{str(row['pmcid']).removeprefix('PMC')}"}
    return set(filter(None, {*ids, title_key(row.get("title") or row.get("text", ""))}))


def title_key(text: str) -> str:
    """The start of the first line, or nothing if that is too short to tell records apart."""
    letters = "".join(filter(str.isalnum, text[:200].partition("\n")[0].lower()))
    return letters[:60] if len(letters) > 30 else ""

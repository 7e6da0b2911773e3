"""A few invented records with annotations written out, so that every search has a known answer."""

import pytest
from msgspec.structs import replace

from picodex.annotations import Annotation, Design, Facet, Selected, Sentence, Sex, Span, Traits, Triplet
from picodex.api.search import open_index
from picodex.engine import open_engine
from picodex.entries import Entry, Fate
from picodex.records import Heading, Record
from picodex.schema.catalogue import describe
from picodex.schema.documents import DocumentBuilder
from picodex.vocabulary import Matcher, Vocabulary
from tests.locations import fresh_location

RCT = Design.RANDOMISED_TRIAL


def entry(id, title, population="", intervention="", outcome="", traits=None, **fields):
    """Each role's words must be in the text, and name one concept or none."""
    vocabulary = Vocabulary.bundled()
    record = Record(id, title, **fields)
    concepts, spans = {}, []
    for facet, said in zip(Facet, (population, intervention, outcome), strict=True):
        place = (record.text.index(said), record.text.index(said) + len(said))
        spans += [Span(*place, str(facet))] if said else []
        concepts[facet] = tuple(Selected(c, vocabulary.name_of(c), 0.9, (place,)) for c in vocabulary.lookup(said)[:1])
    ids = [chosen[0].id if chosen else None for chosen in concepts.values()]
    annotation = Annotation(
        0.9,
        concepts,
        (Triplet(*ids, 0.9),) if any(ids) else (),
        tuple(spans),
        (Sentence(0, len(title), ()), Sentence(len(title) + 2, len(record.text), ())),
        traits or Traits(),
        {mention.concept: 1 for mention in Matcher(vocabulary).find(record.text)},
    )
    return Entry(record, annotation, aliases=(record.doi,) if record.doi else ())


def entries():
    return [
        entry(
            "enalapril",
            "Enalapril for hypertension [bold]and[/red] heart rate",
            "hypertension",
            "Enalapril",
            "heart rate",
            Traits(RCT, Sex.BOTH, 18, 64, 200),
            year=2001,
            doi="10.1000/invented.1",
        ),
        entry(
            "captopril",
            "Captopril in renovascular hypertension: mortality",
            "renovascular hypertension",
            "Captopril",
            "mortality",
            Traits(Design.COHORT, Sex.MALE, 70, None, 30),
            year=2015,
            retracted=True,
        ),
        entry("side-effect", "Ramipril in migraine", "migraine", "Ramipril", abstract="A few developed hypertension."),
        entry(
            "indexed", "Lisinopril: an invented trial", "", "Lisinopril", headings=(Heading("Hypertension"),), year=1980
        ),
        entry("atenolol", "Atenolol for hypertension", "hypertension", "Atenolol", year=2010),
        entry("diabetes", "Metformin for diabetes mellitus", "diabetes mellitus", "Metformin"),
        entry("type-1", "Insulin for type 1 diabetes", "type 1 diabetes", "Insulin"),
        entry("type-2", "Metformin for type 2 diabetes", "type 2 diabetes", "Metformin"),
        entry("asthma-plain", "Budesonide for asthma", "asthma", "Budesonide"),
        entry("asthma-obese", "Budesonide for asthma with obesity", "asthma with obesity", "Budesonide"),
        entry("epidural", "A thoracic epidural in cardiac surgery", "cardiac surgery"),
        entry("opioid", "Morphine for analgesia in cardiac surgery", "cardiac surgery", "Morphine"),
        entry("non-hodgkin", "Vitamin K in non-Hodgkin lymphoma", "non-Hodgkin lymphoma", "Vitamin K"),
        entry("unnamed", "Zorblaxing therapy for gout", "gout", "Zorblaxing therapy"),
        *(entry(f"many-{n:03}", f"Aspirin for stroke, invented trial {n}", "stroke", "Aspirin") for n in range(620)),
        Entry(Record("withdrawn"), deleted=True, fate=Fate.WITHDRAWN),
    ]


@pytest.fixture(scope="package", params=["folder", "server"])
def known_location(request, tmp_path_factory):
    with fresh_location(request.param, tmp_path_factory.mktemp("known")) as location:
        engine, builder = open_engine(location), DocumentBuilder(Vocabulary.bundled())
        with engine.writer() as writer:
            describe(writer, Vocabulary.bundled(), "written-out")
            writer.put(builder.document(replace(made, sequence=n)) for n, made in enumerate(entries(), 1))
            writer.commit()
        engine.close()
        yield location


@pytest.fixture(scope="package")
def known(known_location):
    with open_index(known_location) as index:
        yield index

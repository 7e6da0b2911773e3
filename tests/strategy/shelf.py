"""A few invented records, each there for a rule of some syntax, and a way to write them straight into an engine."""

from msgspec.structs import replace

from picodex.annotations import Design, Traits
from picodex.engine import open_engine
from picodex.entries import Copy
from picodex.formats.fields.notation import parse_heading
from picodex.records import Substance
from picodex.schema.catalogue import describe, read_manifest
from picodex.schema.documents import DocumentBuilder
from picodex.vocabulary import Vocabulary
from tests.query.conftest import entry

RCT = "Randomized Controlled Trial"


def record(id, title, abstract="", mesh="", *, trial=0.1, source="PubMed", roles=(), traits=None, **fields):
    headings = tuple(parse_heading(name.strip()) for name in mesh.split(";") if name)
    made = entry(id, title, *roles, traits=traits, abstract=abstract, headings=headings, **fields)
    return replace(made, annotation=replace(made.annotation, trial_probability=trial), copies=(Copy(id, source),))


def records():
    return [
        record(
            "asthma",
            "Budesonide for asthma",
            "Children were randomized to a placebo. Mortality was low.",
            "Asthma/*drug therapy; Budesonide/adverse effects; Humans; Child",
            trial=0.9,
            roles=("asthma", "Budesonide", "Mortality"),
            publication_types=(RCT,),
            languages=("eng",),
            year=2015,
            published="2015-06-15",
            created="2015-07-01",
            entered="2015-06-15",
            indexed="2016-01-05",
            completed="2016-01-04",
            pmid="10000001",
            doi="10.1000/invented.1",
            authors=("Placeholder, Anna B",),
            journal="Journal of Invented Trials",
            substances=(Substance("Budesonide", registry_number="51333-22-3"),),
            citation_status="MEDLINE",
        ),
        record(
            "status",
            "Status asthmaticus in adults",
            "A randomised study of the tumour marker.",
            "Status Asthmaticus/poisoning; *Magnesium; Humans; Adult",
            publication_types=("Clinical Trial",),
            languages=("ger",),
            year=2005,
            completed="2005-03-01",
            original_title="Schweres Luftnotsyndrom",
        ),
        record(
            "mice",
            "Airways of mice",
            "The tumor grew in both groups.",
            "Asthma/diagnosis; Animals; Mice; Lung/radiography",
            publication_types=("Evaluation Studies",),
            traits=Traits(Design.PRECLINICAL),
            year=2020,
            published="2020-02",
            published_online="2019-11-20",
        ),
        record(
            "fresh",
            "Inhalers in asthma and wheezing",
            "It was a trial in one woman with a cat.",
            trial=0.7,
            roles=("asthma", "Inhalers"),
            citation_status="Publisher",
        ),
        record(
            "side-effect",
            "Enalapril for hypertension",
            "Two women developed asthma. A catheter, a cataract and a category of catering were noted.",
            roles=("hypertension", "Enalapril"),
            year=2018,
            published="2018-01",
            published_online="2019-03-01",
        ),
        record("attack", "A heart attack at night", "Type 2 diabetes mattered.", year=2010, keywords=("night shift",)),
        record("apart", "An attack on the heart", "Pain in the left hip.", year=2011),
        record("infarct", "Coronary events", "Hip pain was rare.", "Myocardial Infarction; Humans", year=2012),
        record("split", "Care of the hip", "Pain was not measured.", year=2013, keywords=("shift", "work")),
        record("foreign", "Indexed elsewhere", "", "Allergic Airway Trouble; Biological Markers", year=2014),
        record(
            "hyphen", "Anti-inflammatory β-blockers", "Do not resuscitate orders.", affiliations=("Nowhere Clinic",)
        ),
    ]


def write(location, entries):
    engine, builder = open_engine(location), DocumentBuilder(Vocabulary.bundled())
    with engine.writer() as writer:
        with writer.snapshot() as snapshot:
            is_new, written = read_manifest(snapshot) is None, snapshot.sequence()
        if is_new:
            describe(writer, Vocabulary.bundled(), "written-out")
        writer.put(builder.document(replace(made, sequence=n)) for n, made in enumerate(entries, written + 1))
        writer.commit()
    engine.close()

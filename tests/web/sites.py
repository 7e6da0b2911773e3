"""Making an index, and serving it."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from picodex.annotations import Arm, ArmRole, Design, Fact, Facts, Sex, Traits
from picodex.engine import open_engine
from picodex.records import Heading
from picodex.schema.catalogue import describe
from picodex.schema.documents import DocumentBuilder
from picodex.vocabulary import Vocabulary
from tests.query.conftest import entry

TOKEN = "an-invented-token-for-tests"
SCRIPT = "<script>document.title = 'run'</script>"
PICTURE = "<img src=x onerror=\"document.title = 'run'\">"
STRATEGY = "1 Hypertension/\n2 atenolol.ti.\n3 1 and 2"
STUDY = "NCT09900001"
HYPERTENSION, ATENOLOL = "D006973", "D001262"
STROKE_TRIALS = 250  # More than are reranked, and more than one chunk of an export.


def pressure_trial(id, drug, outcome, design, year, **fields):
    abstract = f"We gave {drug.lower()} to 40 adults with hypertension and measured {outcome}."
    traits, headings = Traits(design, sample_size=40), (Heading("Hypertension"), Heading(drug))
    title = f"{drug} for hypertension, an invented study"
    return entry(
        id, title, "hypertension", drug, outcome, traits, abstract=abstract, year=year, headings=headings, **fields
    )


def stroke_trial(number):
    return entry(
        f"stroke-{number:03}",
        f"Aspirin for stroke, invented trial {number}",
        "stroke",
        "Aspirin",
        abstract="Words. " * 40,
    )


def asthma_trial(number, traits, **fields):
    title = f"Budesonide for asthma, invented trial {number}"
    return entry(f"asthma-{number}", title, "asthma", "Budesonide", traits=traits, **fields)


def trial_report(number, year):
    """One of a study's reports, with arms, a finding and the fields that PubMed gives."""
    finding = "Budesonide halved the number of attacks."
    made = asthma_trial(
        number,
        Traits(Design.RANDOMISED_TRIAL, Sex.BOTH, 6, 12, 240),
        abstract=f"We gave children budesonide or placebo. {'We followed them for a year. ' * 40}{finding}",
        year=year,
        pmid=f"9910000{number}",
        registry_ids=(STUDY,),
        authors=("Invented, Ada", "Example, Bo"),
        journal="Journal of Invented Trials",
        volume="12",
        issue="3",
        pages="101-9",
        publication_types=("Randomized Controlled Trial",),
        headings=(Heading("Asthma"), Heading("Budesonide")),
    )

    def place(words):
        return (start := made.record.text.index(words)), start + len(words)

    arms = Arm(ArmRole.INTERVENTION, *place("budesonide")), Arm(ArmRole.COMPARATOR, *place("placebo"))
    annotation = replace(made.annotation, arms=arms, facts=Facts(finding=Fact(*place(finding))))
    return replace(made, annotation=annotation, study_ids=(STUDY,))


def entries():
    return [
        pressure_trial("atenolol-1", "Atenolol", "heart rate", Design.RANDOMISED_TRIAL, 2001, doi="10.1000/a/1"),
        pressure_trial("atenolol-2", "Atenolol", "mortality", Design.RANDOMISED_TRIAL, 2010),
        pressure_trial("atenolol-3", "Atenolol", "mortality", Design.COHORT, 2020, retracted=True),
        pressure_trial("captopril", "Captopril", "heart rate", Design.RANDOMISED_TRIAL, 1990),
        entry("markup", f"{SCRIPT} gout", "gout", abstract=PICTURE, journal=PICTURE, url="javascript:alert(1)"),
        entry("astral", "𝛃𝛃 😀 Sumatriptan for migraine", "migraine", "Sumatriptan"),
        trial_report(1, 2004),
        asthma_trial(2, Traits(Design.SYSTEMATIC_REVIEW, None, 18, None, 3000), year=2010),
        asthma_trial(3, Traits(Design.COHORT, Sex.FEMALE, 70, 90, 30), year=2010),
        asthma_trial(4, Traits(), year=2015),
        asthma_trial(5, Traits()),
        trial_report(6, 2020),
        *map(stroke_trial, range(STROKE_TRIALS)),
    ]


def add(location, made, *, is_new=False):
    builder = DocumentBuilder(Vocabulary.bundled())
    with closing(open_engine(location)) as engine, engine.writer() as writer:
        if is_new:
            describe(writer, Vocabulary.bundled(), "written-out")
        with writer.snapshot() as snapshot:
            first = snapshot.sequence() + 1
        writer.put(builder.document(replace(one, sequence=n)) for n, one in enumerate(made, first))
        writer.commit()


def make_index(location):
    add(location, entries(), is_new=True)
    return location


@contextmanager
def serving(location, *options, token=""):
    """The page's address. Ctrl-C must then end the server cleanly, with no fault in its log."""
    command = [Path(sys.executable).with_name("picodex"), "serve", "--port", "0", "--index", location, *options]
    saved = tempfile.TemporaryDirectory()  # Or reviews would go into the developer's own folder.
    environment = os.environ | {"PICODEX_TOKEN": token, "PICODEX_SAVED": saved.name}
    with saved, subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address = re.search(r"http://\S+", first_line := server.stderr.readline())
            assert address, first_line
            yield address[0]
        finally:
            server.send_signal(signal.SIGINT)
            log = server.communicate(timeout=60)[1]
    assert server.returncode == 0 and "Traceback" not in log, log

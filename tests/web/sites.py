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

from picodex.annotations import Design, Traits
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


def entries():
    return [
        pressure_trial("atenolol-1", "Atenolol", "heart rate", Design.RANDOMISED_TRIAL, 2001, doi="10.1000/a/1"),
        pressure_trial("atenolol-2", "Atenolol", "mortality", Design.RANDOMISED_TRIAL, 2010),
        pressure_trial("atenolol-3", "Atenolol", "mortality", Design.COHORT, 2020, retracted=True),
        pressure_trial("captopril", "Captopril", "heart rate", Design.RANDOMISED_TRIAL, 1990),
        entry("markup", f"{SCRIPT} gout", "gout", abstract=PICTURE, journal=PICTURE, url="javascript:alert(1)"),
        entry("astral", "𝛃𝛃 😀 Sumatriptan for migraine", "migraine", "Sumatriptan"),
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

"""The records here are cut down from MeSH's layout; those with ids that end in 9001 and up are invented."""

import datetime
import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from picodex.api.vocabularies import build_vocabulary, update_vocabulary
from picodex.errors import PicodexError, UsageError
from picodex.vectors import ConceptSpace
from picodex.vocabulary import Matcher, Vocabulary
from picodex.vocabulary.building.mesh_xml import read_mesh

ACE_INHIBITORS, HYPERTENSION, ENALAPRIL, PROMOTED, NEW_DRUG = (
    "D000806",
    "D006973",
    "D004656",
    "D000999001",
    "C000999002",
)


def referred(id):
    return f"<DescriptorReferredTo><DescriptorUI>{id}</DescriptorUI></DescriptorReferredTo>"


def terms(*texts):
    listed = "".join(f"<Term><String>{text}</String></Term>" for text in texts)
    return f"<ConceptList><Concept><TermList>{listed}</TermList></Concept></ConceptList>"


def descriptor(id, name, tree_number, more=""):
    return (
        f"<DescriptorRecord><DescriptorUI>{id}</DescriptorUI><DescriptorName><String>{name}</String></DescriptorName>"
        f"<TreeNumberList><TreeNumber>{tree_number}</TreeNumber></TreeNumberList>{more}</DescriptorRecord>\n"
    )


DESCRIPTORS = (
    '<?xml version="1.0"?>\n<DescriptorRecordSet>\n'
    + descriptor("D014652", "Vascular Diseases", "C14.907", terms("Future"))
    + descriptor(HYPERTENSION, "Arterial Pressure, Raised", "C14.907.489")
    + descriptor(ACE_INHIBITORS, "Angiotensin-Converting Enzyme Inhibitors", "D27.505.519")
    + descriptor(ENALAPRIL, "Enalapril", "D12.644.456", terms("Renitec"))
    + descriptor(PROMOTED, "Apixaban", "D03.383.129")
    + descriptor("D000999003", "Usual Care", "N04.761")
    + "</DescriptorRecordSet>"
).encode()
SUPPLEMENTARY = (
    f"<SupplementalRecordSet><SupplementalRecord><SupplementalRecordUI>{NEW_DRUG}</SupplementalRecordUI>"
    "<SupplementalRecordName><String>inventopril</String></SupplementalRecordName>"
    f"<HeadingMappedToList><HeadingMappedTo>{referred('*' + ENALAPRIL)}</HeadingMappedTo></HeadingMappedToList>"
    f"<PharmacologicalActionList><PharmacologicalAction>{referred(ACE_INHIBITORS)}</PharmacologicalAction>"
    "</PharmacologicalActionList></SupplementalRecord></SupplementalRecordSet>"
).encode()
ACTIONS = (
    f"<PharmacologicalActionSet><PharmacologicalAction>{referred(ACE_INHIBITORS)}<PharmacologicalActionSubstanceList>"
    f"<Substance><RecordUI>{PROMOTED}</RecordUI></Substance></PharmacologicalActionSubstanceList>"
    "</PharmacologicalAction></PharmacologicalActionSet>"
).encode()
YEAR = datetime.date.today().year


@pytest.fixture(scope="module")
def nlm():
    """A stand-in for NLM with last year's MeSH only, which says that a file is missing with a page and status 200."""
    folder = "/MESH_FILES/xmlmesh/"
    files = {
        f"{folder}desc{YEAR - 1}.gz": gzip.compress(DESCRIPTORS),
        f"{folder}supp{YEAR - 1}.gz": SUPPLEMENTARY,
        f"{folder}pa{YEAR - 1}.xml": ACTIONS,
        "/2020/xmlmesh/desc2020.xml": DESCRIPTORS,
        "/2019/xmlmesh/desc2019.xml": DESCRIPTORS[:-200],
        "/2019/xmlmesh/supp2019.xml": SUPPLEMENTARY,
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = files.get(self.path, b"<!DOCTYPE html><html>Page not found</html>")
            self.send_response(503 if "2018" in self.path else 200)
            self.send_header("Content-Length", str(len(body) + ("2017" in self.path)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def updated(nlm, tmp_path_factory):
    return update_vocabulary(tmp_path_factory.mktemp("update") / "mesh", url=nlm)


def test_update_takes_the_newest_year_that_is_out(updated):
    vocabulary = Vocabulary.open(updated.folder)
    assert (updated.name, updated.concepts, updated.headings) == (f"MeSH {YEAR - 1}", 7, 6)
    assert len(updated.warnings) == 2
    assert [path.name for path in updated.folder.parent.iterdir()] == ["mesh"]
    assert vocabulary.lookup("Renitec") == (ENALAPRIL,)
    assert vocabulary.parents(NEW_DRUG) == (ENALAPRIL,)
    assert set(vocabulary.members(ACE_INHIBITORS)) == {ENALAPRIL, NEW_DRUG, PROMOTED}


def test_the_bundled_supplements_are_carried_over(updated):
    vocabulary = Vocabulary.open(updated.folder)
    assert vocabulary.lookup("ACE inhibitors") == (ACE_INHIBITORS,)
    assert vocabulary.heading("Hypertension") == HYPERTENSION
    assert vocabulary.current("C522181") == vocabulary.lookup("Eliquis")[0] == PROMOTED
    assert vocabulary.qualifier("radiography").name == "diagnostic imaging"
    assert [m.concept for m in Matcher(vocabulary).find("Future work on high blood pressure")] == [HYPERTENSION]


def test_a_new_vocabulary_shares_the_selectors_space(updated):
    space, bundled = ConceptSpace(Vocabulary.open(updated.folder)), ConceptSpace(Vocabulary.bundled())
    assert (space.vectors([ENALAPRIL]) == bundled.vectors([ENALAPRIL])).all()
    assert (space.graph_vectors([NEW_DRUG]) @ space.vectors([ENALAPRIL]).T).item() > 0.5
    assert space.link(["raised arterial pressures"], 1)[0][0][0] == HYPERTENSION


@pytest.mark.parametrize(
    ("year", "message"),
    [
        (2021, "has no MeSH for 2021"),
        (2020, "no supplementary records"),
        (2019, "cut off or damaged after"),
        (2018, "status 503"),
        (2017, "failed 3 times"),
    ],
)
def test_a_failed_update_leaves_the_old_vocabulary(nlm, updated, year, message):
    before = Vocabulary.open(updated.folder).fingerprint
    with pytest.raises(PicodexError, match=message):
        update_vocabulary(updated.folder, year=year, url=nlm)
    assert Vocabulary.open(updated.folder).fingerprint == before
    assert len(list(updated.folder.parent.iterdir())) == 1


def test_a_mirrors_password_is_in_no_message(nlm, tmp_path):
    with pytest.raises(PicodexError, match=f"^{nlm}/ has no MeSH"):
        update_vocabulary(tmp_path / "mesh", year=2021, url=nlm.replace("//", "//me:invented@"))


def test_the_command_builds_the_same_vocabulary_from_files(run, updated, tmp_path):
    for name, content in (("desc.xml", DESCRIPTORS), ("supp.xml", SUPPLEMENTARY), ("pa.xml", ACTIONS)):
        (tmp_path / name).write_bytes(content)
    done = run("vocabulary", "build", tmp_path, "--name", updated.name, "--output", tmp_path / "out")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, f"{updated.name}: 7 concepts, 6 of them headings.")
    assert Vocabulary.open(tmp_path / "out").fingerprint == Vocabulary.open(updated.folder).fingerprint


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "desc.xml").write_bytes(DESCRIPTORS)
    with pytest.raises(UsageError, match="not a vocabulary's"):
        build_vocabulary([tmp_path / "desc.xml"], tmp_path)
    assert (tmp_path / "desc.xml").read_bytes() == DESCRIPTORS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        (b"", "no whole MeSH record"),
        (b"*NEWRECORD\nMH = Calcimycin\n", "no whole MeSH record"),
        (gzip.compress(DESCRIPTORS)[:-30], "cut off|no whole MeSH record"),
        (DESCRIPTORS.replace(b"D006973", b""), "line 4: the record has no MeSH id"),
        (ACTIONS, "no concepts"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.xml").write_bytes(content)
    with pytest.raises(PicodexError, match=message) as raised:
        build_vocabulary([tmp_path / "bad.xml"], tmp_path / "out")
    assert "bad.xml" in str(raised.value)
    assert not (tmp_path / "out").exists()


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f'<!DOCTYPE DescriptorRecordSet [<!ENTITY x SYSTEM "{tmp_path}/private.txt">]><DescriptorRecordSet>'
    content = DESCRIPTORS.replace(b"<DescriptorRecordSet>", doctype.encode()).replace(b"Renitec", b"Renitec&x;")
    (tmp_path / "desc.xml").write_bytes(content)
    assert [term.text for term in read_mesh([tmp_path / "desc.xml"])[0][ENALAPRIL].terms] == ["Renitec"]


def test_reads_nlms_own_samples(corpora):
    drafts, qualifiers = read_mesh(sorted((corpora / "vocabulary" / "formats").glob("*.xml")))
    assert drafts["D000001"].name == "Calcimycin"
    assert "D000700" in drafts["C000002"].classes
    assert not any(id.startswith("*") for draft in drafts.values() for id in draft.broader)
    assert {(q.id, q.abbreviation) for q in qualifiers} >= {("Q000008", "AD"), ("Q000188", "DT")}


def atom(cui, text, source="SNOMEDCT_US", kind="PT", mesh_id="", language="ENG", suppressed="N"):
    return f"{cui}|{language}|P|L1|PF|S1|Y|A1|||{mesh_id}|{source}|{kind}|{mesh_id}|{text}|0|{suppressed}||\n"


def relation(first, kind, second):
    return f"{first}|A1|AUI|{kind}|{second}|A2|AUI||R1||SNOMEDCT_US|SNOMEDCT_US|||N||\n"


@pytest.fixture
def umls(tmp_path):
    files = {
        "MRCONSO.RRF": [
            atom("C0020538", "Hypertensive disorder"),
            atom("C0020538", "Hypertension", "MSH", "MH", HYPERTENSION),
            atom("C0020538", "Bluthochdruck", language="GER"),
            atom("C0020538", "Hyperpiesia of old", suppressed="O"),
            atom("C0042373", "Vascular Diseases", "MSH", "MH", "D014652"),
            atom("C0009001", "Invented morning hypertension"),
            atom("C0009002", "Invented dawn hypertension"),
            atom("C0009003", "Invented lonely ailment"),
        ],
        "MRREL.RRF": [
            relation("C0009001", "PAR", "C0020538"),
            relation("C0009001", "CHD", "C0009002"),
            relation("C0009002", "CHD", "C0009001"),
            relation("C0020538", "PAR", "C0009003"),
        ],
        "MRSTY.RRF": ["C0009003|T047|B2.2.1.2.1|Disease or Syndrome|AT1||\n"],
        "MRSAT.RRF": [
            f"C0020538|L1|S1|A1|SDUI|{HYPERTENSION}|AT1||MN|MSH|C14.907.001|N||\n",
            "C0042373|L1|S1|A1|SDUI|D014652|AT2||MN|MSH|C14.907|N||\n",
        ],
    }
    folder = tmp_path / "2026AA" / "META"
    folder.mkdir(parents=True)
    for name, lines in files.items():
        (folder / name).write_text("".join(lines))
    return folder


def test_umls_concepts_keep_their_mesh_ids(umls, tmp_path):
    vocabulary = Vocabulary.open(build_vocabulary([umls.parent], tmp_path / "out").folder)
    assert vocabulary["C0020538"].id == HYPERTENSION
    assert (vocabulary.name_of(HYPERTENSION), vocabulary.tree_numbers(HYPERTENSION)) == (
        "Hypertension",
        ("C14.907.001",),
    )
    assert vocabulary.lookup("hypertensive disorder") == (HYPERTENSION,)
    assert vocabulary.lookup("Bluthochdruck") == vocabulary.lookup("Hyperpiesia of old") == ()
    assert vocabulary.covering("C0009002") == {"C0009002", "C0009001", HYPERTENSION, "D014652"}
    assert (vocabulary.categories("C0009002"), vocabulary.categories("C0009003")) == ({"C14"}, {"C23"})
    assert ConceptSpace(vocabulary).link(["a lonely ailment"], 1)[0][0][0] == "C0009003"


def test_umls_without_mrsat_has_the_bundled_trees(umls, tmp_path):
    (umls / "MRSAT.RRF").unlink()
    vocabulary = Vocabulary.open(build_vocabulary([umls / "MRCONSO.RRF"], tmp_path / "out").folder)
    assert vocabulary.narrower("D014652") == {"D014652", HYPERTENSION}


def test_a_cut_off_rrf_file_is_named_with_its_line(umls, tmp_path):
    (umls / "MRREL.RRF").write_text((umls / "MRREL.RRF").read_text()[:-9])
    with pytest.raises(PicodexError, match=r"MRREL\.RRF, line 4"):
        build_vocabulary([umls], tmp_path / "out")


def test_a_named_encoder_links_queries_while_the_selector_keeps_its_own(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    # A miniature model in which a word that the default encoder has never seen means enalapril.
    tokenizer = Tokenizer(models.WordLevel({"[UNK]": 0, "enalapril": 1, "zorbo": 2}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    weights = np.array([[1, 0], [0, 1], [0, 1]], np.float32)
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)], device="cpu").save(str(tmp_path / "model"))
    (tmp_path / "desc.xml").write_bytes(DESCRIPTORS)

    built = build_vocabulary([tmp_path / "desc.xml"], tmp_path / "out", encoder=str(tmp_path / "model"), device="cpu")
    space = ConceptSpace(Vocabulary.open(built.folder))
    assert space.link(["zorbo"], 1) == [[(ENALAPRIL, pytest.approx(1))]]
    assert (space.encode(["asthma"]) == ConceptSpace(Vocabulary.bundled()).encode(["asthma"])).all()

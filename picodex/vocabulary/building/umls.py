"""Reads the English part of a UMLS Metathesaurus in Rich Release Format."""

import re
from collections.abc import Iterator
from pathlib import Path

from picodex.errors import PicodexError
from picodex.vocabulary.concepts import Draft, Origin, Term, is_descriptor
from picodex.vocabulary.semantic_types import UMLS_BRANCHES

CONCEPTS = "MRCONSO.RRF"

_COLUMNS = {CONCEPTS: 18, "MRREL.RRF": 16, "MRSAT.RRF": 13, "MRSTY.RRF": 6}
_CUI = re.compile(r"C[0-9]{7}")
_MESH_ID = re.compile(r"[CD][0-9]{6,9}")
_MESH_NAME_TYPES = ("MH", "NM")
_LONGEST_TERM = 100  # Longer strings are laboratory codes and packaging, which no abstract has.


def read_umls(folder: Path) -> dict[str, Draft]:
    """Concepts by id: a MeSH id where they have one, with the CUI as a former id. Only MRCONSO.RRF must be there."""
    drafts, ids = _read_concepts(folder)
    for cui, _, tree_number, *_ in _rows(folder / "MRSTY.RRF"):
        if cui in ids and not drafts[ids[cui]].category:
            tops = (top for branch, top in UMLS_BRANCHES if f"{tree_number}.".startswith(branch + "."))
            drafts[ids[cui]].category = next(tops, "")

    for row in _rows(folder / "MRSAT.RRF", containing="|MSH|"):
        attribute, value = row[8], row[10]
        if draft := drafts.get(row[5]):
            if attribute == "MN":
                draft.tree_numbers.append(value)
            elif attribute in ("HM", "PA"):
                (draft.broader if attribute == "HM" else draft.classes).extend(_MESH_ID.findall(value))

    for row in _rows(folder / "MRREL.RRF"):
        # REL says what the second concept is to the first.
        if row[3] in ("PAR", "CHD") and row[14] in ("N", ""):
            lower, upper = (row[0], row[4]) if row[3] == "PAR" else (row[4], row[0])
            # A heading's place is its tree numbers: other sources' parents would bring in their own hierarchies.
            if lower in ids and upper in ids and not is_descriptor(ids[lower]):
                drafts[ids[lower]].broader.append(ids[upper])
    return drafts


def _read_concepts(folder: Path) -> tuple[dict[str, Draft], dict[str, str]]:
    """The drafts, and each CUI's id among them."""
    ids: dict[str, str] = {}
    for row in _rows(folder / CONCEPTS, containing="|MSH|"):
        if row[11] == "MSH" and _MESH_ID.fullmatch(row[10]) and (row[0] not in ids or row[12] in _MESH_NAME_TYPES):
            ids[row[0]] = row[10]

    drafts: dict[str, Draft] = {}
    name_ranks: dict[str, tuple[bool, ...]] = {}
    for row in _rows(folder / CONCEPTS):
        cui, language, status, _, form, _, preferred, _, _, _, mesh_id, source, kind, _, text, _, suppressed, *_ = row
        is_mesh = source == "MSH" and bool(_MESH_ID.fullmatch(mesh_id))
        if language != "ENG" or suppressed != "N" or source == "SRC" or (len(text) > _LONGEST_TERM and not is_mesh):
            continue
        ids.setdefault(cui, cui)
        id = mesh_id if is_mesh else ids[cui]
        draft = drafts.setdefault(id, Draft(id, text))
        draft.terms.append(Term(text, Origin.ENTRY if is_mesh else Origin.SYNONYM))
        if id == ids[cui] != cui and cui not in draft.former_ids:
            draft.former_ids.append(cui)
        rank = (is_mesh and kind in _MESH_NAME_TYPES, is_mesh, status == "P", form == "PF", preferred == "Y")
        if rank > name_ranks.get(id, ()):
            draft.name, name_ranks[id] = text, rank
    return drafts, {cui: id for cui, id in ids.items() if id in drafts}


def _rows(path: Path, containing: str = "") -> Iterator[list[str]]:
    """Checked rows, of which there are none if the file is absent. Skipping lines unsplit saves minutes."""
    if not path.exists():
        return
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if containing in line and not line.isspace():
                    row = line.split("|")
                    if len(row) <= _COLUMNS[path.name] or not _CUI.fullmatch(row[0]):
                        raise PicodexError(
                            f"{path}, line {number}: a CUI and {_COLUMNS[path.name] - 1} more fields, each ending "
                            "with |, were expected; the file is cut off or is not RRF."
                        )
                    yield row
    except UnicodeDecodeError as error:
        raise PicodexError(f"{path} is not UTF-8 text; give the files as MetamorphoSys writes them.") from error
    except OSError as error:
        raise PicodexError(f"{path} cannot be read: {error.strerror}.") from error

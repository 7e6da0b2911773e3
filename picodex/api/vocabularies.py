"""Making a vocabulary from NLM's current MeSH, or from MeSH or UMLS files."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from picodex.errors import PicodexError, UsageError
from picodex.vocabulary import Qualifier, Vocabulary, storage
from picodex.vocabulary.building import umls
from picodex.vocabulary.building.download import NLM, download_mesh
from picodex.vocabulary.building.mesh_xml import read_mesh
from picodex.vocabulary.building.supplements import carry_over, merged_qualifiers
from picodex.vocabulary.building.writing import write_tables
from picodex.vocabulary.concepts import Draft, is_descriptor

OnStep = Callable[[str], None]

# A whole MeSH has more headings and supplementary records than the bundled one; this allows for older editions.
_LEAST_SHARE = 0.8


class BuiltVocabulary(Struct, frozen=True):
    folder: Path
    name: str
    concepts: int
    headings: int
    warnings: tuple[str, ...]


def _silent(step: str) -> None:
    pass


def build_vocabulary(
    sources: Iterable[str | Path],
    output: str | Path,
    *,
    name: str | None = None,
    encoder: str | None = None,
    device: str = "auto",
    on_step: OnStep = _silent,
) -> BuiltVocabulary:
    """Make a folder that `index(..., vocabulary=output)` takes, from MeSH XML files or a UMLS folder of RRF files.

    `encoder` names a sentence-transformers model to link queries with. A vocabulary already at `output` is replaced
    only once the new one is complete.
    """
    with _new_folder(Path(output)) as folder:
        drafts, qualifiers, kind = _read([Path(source) for source in sources], on_step)
        _write(folder, name or kind, drafts, qualifiers, encoder, device, on_step)
    return _described(Path(output))


def update_vocabulary(
    output: str | Path,
    *,
    year: int | None = None,
    url: str | None = None,
    encoder: str | None = None,
    device: str = "auto",
    on_step: OnStep = _silent,
) -> BuiltVocabulary:
    """As `build_vocabulary`, from this year's MeSH at NLM or at a mirror of its folder `projects/mesh`."""
    with _new_folder(Path(output)) as folder:
        with tempfile.TemporaryDirectory(dir=folder.parent) as downloads:
            address = url or os.environ.get("PICODEX_MESH_URL") or NLM
            year, paths = download_mesh(Path(downloads), year, address, on_step)
            drafts, qualifiers, _ = _read(paths, on_step)
        _write(folder, f"MeSH {year}", drafts, qualifiers, encoder, device, on_step)
    return _described(Path(output))


def _read(sources: Sequence[Path], on_step: OnStep) -> tuple[dict[str, Draft], list[Qualifier], str]:
    for source in sources:
        if not source.exists():
            raise PicodexError(f"{source} does not exist.")
    places = {source.parent if source.suffix == ".RRF" else source for source in sources}
    with_umls = [path for place in places for path in (place, place / "META") if (path / umls.CONCEPTS).is_file()]
    if with_umls and len(places) > 1:
        raise UsageError("Give either MeSH XML files or one UMLS folder; UMLS has MeSH in it.")

    def announced(paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            on_step(f"Reading {path.name}")
            yield path

    if with_umls:
        on_step(f"Reading {with_umls[0]}")
        drafts, qualifiers = umls.read_umls(with_umls[0]), list[Qualifier]()
    else:
        drafts, qualifiers = read_mesh(announced(path for source in sources for path in _xml_files(source)))
    if not drafts:
        wanted = f"MeSH's descYYYY.xml, or a UMLS folder whose {umls.CONCEPTS} has English terms"
        raise PicodexError(f"There are no concepts in {', '.join(map(str, sources)) or 'no files'}; give {wanted}.")
    return drafts, qualifiers, "UMLS" if with_umls else "MeSH"


def _xml_files(source: Path) -> list[Path]:
    return sorted(p for p in source.iterdir() if p.suffix.lower() in (".xml", ".gz")) if source.is_dir() else [source]


def _write(
    folder: Path,
    name: str,
    drafts: dict[str, Draft],
    qualifiers: Sequence[Qualifier],
    encoder: str | None,
    device: str,
    on_step: OnStep,
) -> None:
    from picodex.vectors.building import write_vectors

    bundled = Vocabulary.bundled()
    on_step(f"Writing the terms and graph of {len(drafts):,} concepts")
    carry_over(drafts, bundled)
    write_tables(folder, name, drafts.values(), merged_qualifiers(qualifiers, bundled))
    on_step("Making the vectors")
    # A model's folder is named in full, since searches run from elsewhere.
    linking = str(Path(encoder).resolve()) if encoder and Path(encoder).is_dir() else encoder
    write_vectors(folder, bundled.folder, linking, device)


@contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    """An empty folder that becomes `output` when the block ends without an error."""
    output = output.resolve()
    try:
        held = {path.name for path in output.iterdir()} if output.exists() else set()
        own = {storage.MANIFEST, *storage.listed_files(output)} if storage.MANIFEST in held else set()
        if held - own:
            raise UsageError(f"{output} holds files that are not a vocabulary's; give --output a new folder.")
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=f".{output.name}-") as scratch:
            folder = Path(scratch) / "new"
            folder.mkdir()
            yield folder
            if output.exists():
                shutil.copymode(output, folder)
                output.rename(Path(scratch) / "old")
            folder.rename(output)
    except OSError as error:
        raise PicodexError(f"{output} cannot be written: {error.strerror or error}.") from error


def _described(folder: Path) -> BuiltVocabulary:
    built, bundled = Vocabulary.open(folder), Vocabulary.bundled()
    headings, usual = (sum(map(is_descriptor, vocabulary)) for vocabulary in (built, bundled))
    warnings = []
    if headings < _LEAST_SHARE * usual:
        warnings.append(f"It has {headings:,} of MeSH's {usual:,} or so headings; the rest will be searched as words.")
    if len(built) - headings < _LEAST_SHARE * (len(bundled) - usual):
        warnings.append(
            "It has few or no supplementary records, which name most new drugs; MeSH has them in suppYYYY.xml."
        )
    return BuiltVocabulary(folder, built.name, len(built), headings, tuple(warnings))

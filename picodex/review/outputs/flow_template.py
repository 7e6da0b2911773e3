"""The flow's counts in the CSV template of the PRISMA2020 package and app (Haddaway et al., Campbell Syst Rev 2022)."""

import re
from collections.abc import Mapping

from picodex.formats.writers.delimited import table_lines
from picodex.review.outputs.flow import Flow

_HEADS = ("data", "node", "box", "description", "boxtext", "tooltips", "url", "n")


def flow_csv(flow: Flow) -> bytes:
    """The template has no box for what is undecided, so those counts join the nearest box, whose text then says so."""
    pending = flow.in_conflict + flow.not_yet_assessed
    unassessed = "Reports not retrieved" + (" or not yet assessed" if pending else "")
    otherwise = "Records removed for other reasons" + (" or screened before" if flow.screened_before else "")
    excluded = flow.excluded_reports | {"Awaiting classification": flow.awaiting_classification}
    new = "new " if flow.is_update else ""
    boxes: list[tuple[str, int, str | int, str, int | str]] = [
        ("NA", 4, "prevstud", "Previous studies", 0),
        ("previous_studies", 5, 1, "Studies included in previous version of review", flow.previous_studies),
        ("previous_reports", 0, 1, "Reports of studies included in previous version of review", flow.previous_reports),
        ("NA", 6, "newstud", f"Identification of {new}studies via databases and registers", 0),
        ("database_results", 7, 2, "Databases", sum(flow.databases.values())),
        ("database_specific_results", 0, 2, "Specific Databases", _listed(flow.databases)),
        ("register_results", 0, 2, "Registers", sum(flow.registers.values())),
        ("register_specific_results", 0, 2, "Specific Registers", _listed(flow.registers)),
        ("NA", 16, "othstud", f"Identification of {new}studies via other methods", 0),
        ("website_results", 17, 11, "Websites", 0),
        ("organisation_results", 0, 11, "Organisations", 0),
        ("citations_results", 0, 11, "Citation searching", 0),
        ("duplicates", 8, 3, "Duplicate records", flow.duplicates),
        ("excluded_automatic", 0, 3, "Records never read", flow.never_read),
        ("excluded_other", 0, 3, otherwise, flow.removed + flow.screened_before),
        ("records_screened", 9, 4, "Records screened", flow.screened),
        ("records_excluded", 10, 5, "Records excluded", flow.excluded),
        ("dbr_sought_reports", 11, 6, "Reports sought for retrieval", flow.sought + flow.in_conflict),
        ("dbr_notretrieved_reports", 12, 7, unassessed, flow.not_retrieved + pending),
        ("other_sought_reports", 18, 12, "Reports sought for retrieval", 0),
        ("other_notretrieved_reports", 19, 13, "Reports not retrieved", 0),
        ("dbr_assessed", 13, 8, "Reports assessed for eligibility", flow.assessed),
        ("dbr_excluded", 14, 9, "Reports excluded", _listed(excluded)),
        ("other_assessed", 20, 14, "Reports assessed for eligibility", 0),
        ("other_excluded", 21, 15, "Reports excluded", 0),
        ("new_studies", 15, 10, f"{new}studies included in review".capitalize(), flow.new_studies),
        ("new_reports", 0, 10, f"Reports of {new}included studies", flow.new_reports),
        ("total_studies", 22, 16, "Total studies included in review", flow.total_studies),
        ("total_reports", 0, 16, "Reports of total included studies", flow.total_reports),
        ("identification", 1, "identification", "Identification", 0),
        ("screening", 2, "screening", "Screening", 0),
        ("included", 3, "included", "Included", 0),
    ]
    rows = []
    for data, node, box, text, count in boxes:
        # The package takes the tooltips that are not NA by their order, which is that of the rows with a node.
        drawn, tooltip = (f"node{node}", text) if node else ("NA", "NA")
        rows.append((data, drawn, f"box{box}" if isinstance(box, int) else box, text, text, tooltip, "NA", count))
    # R would take a byte-order mark for part of the first column's name.
    return b"".join(table_lines(_HEADS, rows)).decode("utf-8-sig").encode()


def _listed(counts: Mapping[str, int]) -> str | int:
    """As "Name, 3; Other name, 1". The package cuts at these marks, and puts the names in quotes for Graphviz."""
    names = (" ".join(re.sub(r"""[,;'"\\]""", " ", name).split()) for name in counts)
    return "; ".join(f"{name}, {count}" for name, count in zip(names, counts.values(), strict=True) if count) or 0

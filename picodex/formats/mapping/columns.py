"""The field maps of formats whose keys are names, in any case and with any punctuation."""

from picodex.formats.mapping.field_map import of_columns

BIBTEX = of_columns(
    title="title",
    abstract="abstract",
    authors="author",
    affiliations="affiliation, affiliations",
    year="year",
    date="date",
    journal="journal, journaltitle, booktitle",
    journal_abbreviation="shortjournal, abbrev source title, journal-iso",
    volume="volume",
    issue="number, issue",
    pages="pages",
    issn="issn",
    publisher="publisher, school, institution",
    doi="doi",
    pmid="pmid, pubmed id",
    pmcid="pmcid, pmc",
    accession="unique-id, accession number",
    notes="note, annote",
    url="url",
    keywords="author keywords, keywords, keyword, keywords-plus",
    languages="language, langid",
    reference_type="entry type",
    publication_types="document type, type",
    database="source, database",
    editors="editor",
    article_number="article-number, art number, articleno, eid",
    further_notes="note, annote, annotation",
)

COLUMNS = of_columns(
    title="title, article title, document title, item title, primary title, paper title, study title, public title, "
    "brief title, title of the trial, trial title, display name, full title, scientific title, official title, "
    "titles, título, titulo, titre, titel, title-题名, 题名, 篇名, 标题",
    original_title="original title, article title - foreign, translated title",
    abstract="abstract, abstract note, abstract text, abstracts, notes abstract, original abstract, summary, "
    "resumen, resumo, résumé, summary-摘要, 摘要",
    authors="author full names, authors full name, authors, author, author names, author(s), first authors, "
    "contributors, creator, authorships.author.display_name, autores, first author, author-作者, 作者",
    group_authors="group authors, corporate author",
    affiliations="affiliations, author affiliations, author addresses, addresses, author address, institution, "
    "authorships.institutions.display_name, organ-单位",
    year="year, publication year, published year, pub year, year published, year of publication, ano, año, year-年",
    date="publication date, date of publication, date published, pubdate, published, cover date, date, "
    "first publication date, pubtime-发表时间, 发表时间",
    journal="journal, source title, journal title, publication title, journal/book, journal name, pubtitle, "
    "source title/anthology title, secondary title, periodical, publication, parent title, venue, "
    "primary_location.source.display_name, anthology title, proceedings title, source-文献来源, 文献来源",
    citation="citation, source",
    journal_abbreviation="journal abbreviation, abbreviated source title, journal iso abbreviation, "
    "abbreviated source, alternate title",
    book_title="book title",
    volume="volume, journal volume, volume number, vol, volume-卷",
    issue="issue, issue number, journal issue, number, period-期",
    pages="pages, pagination, page start, start page, first page, page, pagecount-页码",
    last_page="page end, end page, last page",
    issn="issn, issns, eissn, isbn/issn, primary_location.source.issn_l, primary_location.source.issn",
    publisher="publisher, book publisher, primary_location.source.host_organization_name",
    doi="doi, item doi, doi link, doi url, digital object identifier, doi-doi",
    pmid="pmid, pubmed id, medline pmid, pubmed, ids.pmid",
    pmcid="pmcid, pmc id, pmc",
    accession="central id, pui, eid, ut (unique wos id), ut (unique id), lens id, publication id, store id, "
    "accession number, unique identifier, an, embase accession id",
    trial_numbers="registry ids, clinical trial numbers, ctgov id, ictrp id, secondary id, other ids, "
    "clinicaltrials.gov number, trial registration, registration number",
    notes="notes, extra, note",
    url="url, study url, web address, link, plink, embase link, document url, dimensions url, article url, "
    "fulltext url, pdf link, external url, source urls, full text link, link to the ovid full text or citation",
    keywords="keywords, keyword, author keywords, index keywords, keywords plus, key words, subjects, subject terms, "
    "descriptor(s), manual tags, automatic tags, ieee terms, identifier keywords, keyword heading, subject headings, "
    "emtree drug index terms (major focus), emtree drug index terms, emtree medical index terms (major focus), "
    "emtree medical index terms, acronym, trial acronym, keyword-关键词, 关键词",
    headings="mesh, mesh terms, mesh headings, mesh subject headings",
    substances="chemicals, substances",
    languages="language, languages, article language, language of original document",
    reference_type="item type, reference type, ref type",
    publication_types="publication types, document type, publication type, doctype, pubtype, content type, type",
    retraction="retracted, is retracted",
    database="database, database name, name of database, archive, library catalog, longdbname, source",
    editors="editors, editor, book editors",
    conference="conference name, conference title, conference",
    article_number="article number, art. no., article no",
    further_notes="notes, note, research notes, user notes, reviewer notes, comments, comment, remarks",
    label="asreview label, included, label included, final included, included label, included final, decision",
    # OpenAlex.
    further_authors="authorships.raw_author_name",
    further_journal="primary_location_display_name, host_venue.display_name",
    further_volume="biblio.volume",
    further_issue="biblio.issue",
    further_pages="biblio.first_page",
    further_last_page="biblio.last_page",
    further_pmcid="ids.pmcid",
    further_url="primary_location.landing_page_url",
    further_keywords="keywords.display_name, keywords.keyword, mesh.descriptor_name",
    # Registries: ClinicalTrials.gov, WHO ICTRP, ISRCTN, ANZCTR, the EU's two.
    own_number="nct number, nct id, trial id, isrctn, isrctn number, actrn, trial number, eudract number, main id",
    official_title="scientific title, official title",
    summary="brief summary, study hypothesis, study objectives, plain english summary",
    conditions="conditions, condition, condition(s), medical condition, medical conditions, health condition, "
    "health condition(s) or problem(s) studied",
    interventions="interventions, intervention, intervention(s), drug/device/biological/vaccine name(s), product",
    outcomes="primary outcome measures, primary outcome measure, primary outcome, primary outcome(s), "
    "primary endpoint, secondary outcome measures, secondary outcome, secondary outcome(s), secondary endpoints, "
    "other outcome measures, outcome measures",
    eligibility="inclusion criteria, participant inclusion criteria, key inclusion criteria, exclusion criteria, "
    "participant exclusion criteria, key exclusion criteria",
    design="study type, primary study design, secondary study design, study design, study designs",
    phase="phases, phase, trial phase",
    status="study status, recruitment status, overall trial status, overall study status, status",
    sex="sex, gender, inclusion gender",
    min_age="inclusion agemin, minimum age, lower age limit",
    max_age="inclusion agemax, maximum age, upper age limit",
    enrollment="enrollment, target size, target number of participants, target sample size",
    sponsor="sponsor, primary sponsor, sponsor name, sponsor/collaborators, sponsor/co-sponsors",
    started="start date, date enrollement, date of first enrolment, recruitment start date, overall trial start date, "
    "overall study start date",
    created="first posted, date registration3, date registration, date assigned, registration date, create date",
    revised="last update posted, last refreshed on, last edited, last updated",
)

# A column that only one database's tables have.
SIGNATURE_COLUMNS = {
    "nihmsid": "PubMed",
    "journalbook": "PubMed",
    "pui": "Embase",
    "medlinepmid": "Embase",
    "lensid": "Lens",
    "dimensionsurl": "Dimensions",
    "ieeeterms": "IEEE Xplore",
    "itemdoi": "Springer Link",
    "storeid": "ProQuest",
    "srcdatabase来源库": "CNKI",
    "sourceregister": "WHO ICTRP",
}

"""The English of clinical questions: words that constrain nothing, and words that only qualify."""

from picodex.text import STOP_WORDS, american


def _word_set(listed: str) -> frozenset[str]:
    return frozenset(american(form) for word in listed.split() for form in (word, f"{word}s"))


# Nearly every trial has these, or means them without saying so.
FILLERS = STOP_WORDS | _word_set(
    """patient people person individual participant subject population group case sufferer
    intervention treatment therapy therapies management managing treating treat treated use using used usage
    strategy strategies approach approaches method technique option modality modalities procedure
    administration administered given giving receiving role
    effect effective effectiveness efficacy impact benefit outcome result
    improvement improve improved improving reduction reduce reduced reducing increase increased increasing
    decrease decreased decreasing change incidence measure
    different various alternative another specific related associated based induced
    comparison comparing compared comparator none etc alone
    diagnosis diagnosed suffering living having undergoing requiring
    trial study studies evidence review systematic randomized rct"""
)

PEOPLE = _word_set(
    """adult child children childhood infant infantile infancy baby babies newborn neonate neonatal toddler
    adolescent adolescence teenager youth young younger old older elderly aged age senior geriatric pediatric
    juvenile middle woman women man men male female boy girl human reproductive childbearing premenopausal"""
)

# These rank. They filter only when a question has nothing else.
QUALIFIERS = PEOPLE | _word_set(
    """acute subacute chronic mild moderate severe severity early late delayed immediate advanced stable unstable
    persistent recurrent refractory resistant primary secondary uncomplicated complicated established suspected
    newly previously untreated uncontrolled symptomatic asymptomatic active inactive healthy very extremely
    high higher low lower long short term first second third line stage grade class type risk factor level rate
    dose dosage dosing daily weekly once twice day week hour duration concentration single multiple
    oral orally topical systemic local intravenous intramuscular subcutaneous inhaled
    adjuvant adjunctive adjunct prophylactic prophylaxis preventive prevention maintenance routine intensive
    standard usual conventional traditional new novel combined combination monotherapy additional supplementary
    drug medication medicine agent pharmacological pharmacologic pharmacotherapy pharmacotherapies medical
    supplementation supplement analogue analog regimen program care clinical therapeutic non
    disease disorder condition illness problem symptom complication history setting general total overall
    health normal optimal initial initiation universal organized structured open modified potential possible
    preparation formulation exposure time number status year month one two three four five six seven eight nine ten
    solution tablet capsule injection infusion cream gel ointment spray
    conservative supportive safe safety harm cost negative positive free
    mg mcg mu g kg ml l iu u unit mmol mmhg minute min session"""
)


# Abbreviations that trials use for several things, the commonest first. Model-labelled.
OTHER_READINGS = {
    "ace": ("Angiotensin-Converting Enzyme Inhibitors", "Adverse Childhood Experiences"),
    "ad": ("Alzheimer Disease", "Dermatitis, Atopic"),
    "af": ("Atrial Fibrillation", "Atrial Flutter"),
    "art": ("Anti-Retroviral Agents", "Reproductive Techniques, Assisted"),
    "as": ("Spondylitis, Ankylosing", "Aortic Valve Stenosis"),
    "asd": ("Autism Spectrum Disorder", "Heart Septal Defects, Atrial"),
    "bpd": ("Bronchopulmonary Dysplasia", "Borderline Personality Disorder", "Bipolar Disorder"),
    "cd": ("Crohn Disease", "Celiac Disease"),
    "cp": ("Cerebral Palsy", "Pancreatitis, Chronic"),
    "crt": ("Cardiac Resynchronization Therapy", "Chemoradiotherapy"),
    "ct": ("Tomography, X-Ray Computed", "Antineoplastic Agents", "Cognitive Behavioral Therapy"),
    "ed": ("Erectile Dysfunction", "Emergency Service, Hospital", "Feeding and Eating Disorders"),
    "map": ("Arterial Pressure",),
    "mi": ("Myocardial Infarction", "Motivational Interviewing"),
    "ms": ("Multiple Sclerosis", "Mitral Valve Stenosis", "Metabolic Syndrome"),
    "no": ("Nitric Oxide",),
    "pca": ("Analgesia, Patient-Controlled", "Prostatic Neoplasms"),
    "pd": ("Parkinson Disease", "Peritoneal Dialysis", "Panic Disorder"),
    "pe": ("Pulmonary Embolism", "Pre-Eclampsia", "Premature Ejaculation"),
    "psa": ("Prostate-Specific Antigen", "Arthritis, Psoriatic"),
    "sad": ("Phobia, Social", "Seasonal Affective Disorder"),
    "uc": ("Colitis, Ulcerative", "Standard of Care"),
}


# Inside a phrase these are ordinary words, unless they are in capitals: "heat pad" is not about PAD. Model-labelled.
ORDINARY_WORDS = _word_set(
    "act aid arc cap cart era gist hard id let map mash pace pad pet sad said sine sit snare stem tan tau ten tip un"
)


def all_among(word_set: frozenset[str], words: list[str]) -> bool:
    """Whether the words, numbers and fillers apart, are all in the set."""
    return all(word.isdecimal() or american(word) in word_set or american(word) in FILLERS for word in words)

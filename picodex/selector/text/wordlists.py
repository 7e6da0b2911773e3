"""Word lists that the tagger takes as inputs (Zhao et al. 2012, Table 6). Entries are token keys."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FEMALE = _words(
    "woman women female females girl girls mother mothers lady ladies schoolgirls parturient parturients "
    "primiparous nulliparous multiparous primigravidae postmenopausal premenopausal pregnant latinas"
)
MALE = _words("man men male males boy boys father fathers schoolboys")
AGE_GROUPS = _words(
    "newborn newborns neonate neonates neonatal infant infants baby babies toddler toddlers preschool preschoolers "
    "child children childhood schoolchildren pediatric adolescent adolescents teenager teenagers teens youth youths "
    "juvenile young younger adult adults older elderly elders geriatric seniors octogenarians preterm premature"
)
AGE_WORDS = _words("age aged ages old olds year years yr yrs y month months")
PEOPLES = _words("whites blacks caucasians asians hispanics latinos latinas koreans indians islanders")
ETHNICITIES = PEOPLES | _words(
    "white black caucasian african afro asian hispanic latino latina latinx caribbean aboriginal indigenous maori "
    "inuit polynesian islander hawaiian arab jewish ashkenazi han chinese japanese korean taiwanese vietnamese thai "
    "filipino malay malaysian indonesian indian pakistani bangladeshi nepalese iranian turkish egyptian saudi "
    "nigerian kenyan ugandan tanzanian gambian ghanaian malawian ethiopian mexican"
)
RACES = ETHNICITIES | _words(
    "israeli brazilian american americans canadian "
    "australian european british irish french german dutch danish swedish norwegian finnish italian spanish greek "
    "polish russian"
)
DESIGNS = _words(
    "randomized randomization rct rcts crossover multicenter multicentric multinational prospective retrospective "
    "cohort observational nonrandomized factorial noninferiority"
)
DESIGN_PARTS = _words(
    "randomly random double single triple blind blinded masked open label labeled parallel cross over sectional "
    "case control controlled cluster center multi pilot phase inferiority equivalence quasi longitudinal meta "
    "systematic series pragmatic"
)
NUMBERS = {
    word: value
    for words, values in (
        (
            "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
            "seventeen eighteen nineteen",
            range(1, 20),
        ),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 110, 10)),
        ("thousand", (1000,)),
    )
    for word, value in zip(words.split(), values, strict=True)
}

SEX_WORDS, NUMBER_WORDS = FEMALE | MALE, frozenset(NUMBERS)

WORD_LISTS = (SEX_WORDS, AGE_GROUPS, AGE_WORDS, RACES, DESIGNS, DESIGN_PARTS, NUMBER_WORDS)

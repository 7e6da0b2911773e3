"""What the writers add to a record, and the readers take off again."""

RETRACTED_MARK = "[RETRACTED] "  # Screeners see a title and little else.
REGISTRATION_TYPE = "Trial registry record"
CONCEPTS_FIELD = "pico_keywords"
CONCEPTS_NOTE = "picodex concepts: "
PMID_NOTE = "PMID: "
REGISTRATION_NOTE = "Trial registration: "
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # A cell that starts so gets a ' before it.

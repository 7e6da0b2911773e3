"""What the writers add to a record, and the readers take off again."""

RETRACTED_MARK = "[RETRACTED] "  # Screeners see a title and little else.
REGISTRATION_TYPE = "Trial registry record"
KEYWORDS_FIELD = "pico_keywords"
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")  # A cell that starts so gets a ' before it.

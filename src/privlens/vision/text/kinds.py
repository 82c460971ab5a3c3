"""The kinds of region that the finder of text gives, and their names as features."""

PLATE, CODE = "number plate", "code"
TEXT = "text"  # any line, whatever it says
UNREAD = "unread text"  # a line in a script or a hand that the reader does not know
UNFAMILIAR = "unfamiliar text"  # what no recogniser knows, and is not plainly harmless
WORD = "word"  # one of the user's own
# The concepts on which a name that stands alone is someone's, and not a shop's or an author's.
PAPERS = (
    "screen or chat",
    "letter or receipt",
    "form or document",
    "identity document",
    "medical matter",
)
# Those that the pipeline stores. A new recogniser serves `scan` and `clean` without being here.
STORED_KINDS = (
    PLATE,
    "identity document",
    "card number",
    "iban",
    "email",
    "phone number",
    CODE,
    TEXT,
)
VEHICLES = ("car", "truck", "bus", "motorcycle")
# Below this, a plate is only text that is shaped like one. It counts where the photo looks as if
# it showed a plate.
SURE = 0.5
AS_FEATURE = " (read)"  # two concepts have the names of kinds
FEATURES = [kind + AS_FEATURE for kind in STORED_KINDS]

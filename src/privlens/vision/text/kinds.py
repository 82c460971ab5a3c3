"""What the reader finds."""

PLATE, DOCUMENT, CARD, IBAN = "number plate", "identity document", "card number", "iban"
EMAIL, PHONE, CODE = "email", "phone number", "code"
TEXT = "text"  # any line, whatever it says
KINDS = (PLATE, DOCUMENT, CARD, IBAN, EMAIL, PHONE, CODE, TEXT)
VEHICLES = ("car", "truck", "bus", "motorcycle")
# Below this, a plate is only text that is shaped like one. It counts where the photo looks as if
# it showed a plate.
SURE = 0.5
# Photos to be read are decoded with `read_photo(path, DETAIL_SIDE)`: 12 megapixels stay whole.
DETAIL_SIDE = 2400
AS_FEATURE = " (read)"  # two concepts have the names of kinds
FEATURES = [kind + AS_FEATURE for kind in KINDS]


def kind_of_feature(name: str) -> str:
    return name.removesuffix(AS_FEATURE)

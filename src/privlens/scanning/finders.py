"""The finders behind the default rule: of objects, concepts and text, and for copies also of faces
and outlines."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from privlens.core.errors import PrivlensError
from privlens.core.regions import FACE, Region
from privlens.datasets import coco
from privlens.images.photos import Photo
from privlens.scanning.kinds import plain, spellings_of
from privlens.settings.vision import ConceptSettings, HubSettings, UltralyticsSettings
from privlens.vision.concepts.finder import ConceptFinder
from privlens.vision.concepts.prompts import PromptSet
from privlens.vision.detectors.base import ObjectFinder
from privlens.vision.finder import Finder, Finders, Observation, Search
from privlens.vision.outlines.finder import OutlineFinder
from privlens.vision.owl.faces import FaceFinder
from privlens.vision.placement import Placement

DETR = HubSettings(
    kind="transformers",
    weights="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
)
SIGLIP = ConceptSettings()
FACE_SPELLINGS = spellings_of([FACE])


class DefaultFinder:
    """`weights` name a detector of the user's. If it knows all that DETR does, it runs in DETR's
    place, and otherwise beside it. If it knows faces, no other finder looks for them."""

    def __init__(
        self, prompts: PromptSet, weights: str | None, words: list[str], place: Placement
    ) -> None:
        users = UsersObjects(weights, place) if weights else None
        needs_detr = users is None or users.runs_beside_detr
        self.categories = [*coco.NAMES, FACE, *(users.categories if users else [])]
        self.threshold = users.threshold if users else DETR.confidence
        # Exports load side by side. Transformers cannot: it switches torch's defaults meanwhile.
        with ThreadPoolExecutor(3 if place.is_exported else 1) as pool:
            detr = pool.submit(ObjectFinder, DETR, place) if needs_detr else None
            concepts = pool.submit(ConceptFinder, SIGLIP, place, prompts, "in doubt")
            text = pool.submit(_text_finder, words, place)
            detectors = [each for each in (detr.result() if detr else None, users) if each]
            self._finders: dict[Search, Finder] = {
                "objects": Finders(detectors),
                "concepts": concepts.result(),
                "text": text.result(),
                "outlines": OutlineFinder(place),
            }
        if not (users and FACE in users.categories):
            self._finders["faces"] = FaceFinder(place)

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        """All photos of one call get the same look."""
        wanted = known[0].look.searches if known else frozenset()
        finders = [finder for search, finder in self._finders.items() if search in wanted]
        return Finders(finders).find(photos, known)


class UsersObjects:
    """Beside DETR, the user's weights add only their own categories, at their own threshold."""

    def __init__(self, weights: str, place: Placement) -> None:
        self._settings = UltralyticsSettings(kind="ultralytics", weights=weights)
        self._detector = ObjectFinder(self._settings, place).detector
        self.categories = [_as_kind(name) for name in self._detector.categories]
        unknown = sorted(set(coco.NAMES) - set(self.categories))
        if unknown and FACE not in self.categories:
            raise PrivlensError(
                f"{weights} cannot detect {len(unknown)} of the model's categories, such as "
                f"'{unknown[0]}', so no verdict would mean anything"
            )
        self.runs_beside_detr = bool(unknown)
        self.threshold = DETR.confidence if unknown else self._settings.confidence

    def find(self, photos: list[Photo], known: list[Observation]) -> list[Observation]:
        return [
            replace(before, objects=before.objects + self._added(found))
            for before, found in zip(known, self._detector.detect(photos), strict=True)
        ]

    def _added(self, found: list[Region]) -> list[Region]:
        found = [region._replace(kind=_as_kind(region.kind)) for region in found]
        if not self.runs_beside_detr:
            return found
        return [
            region._replace(confidence=max(region.confidence, self.threshold))
            for region in found
            if region.confidence >= self._settings.confidence and region.kind not in coco.NAMES
        ]


def _as_kind(category: str) -> str:
    """Face detectors spell their one category in many ways."""
    return FACE_SPELLINGS.get(plain(category), category)


def _text_finder(words: list[str], place: Placement) -> Finder:
    from privlens.vision.text.finder import TextFinder  # takes as long as loading an export

    return TextFinder(words=words, precision="int8" if place.precision == "int8" else "float32")

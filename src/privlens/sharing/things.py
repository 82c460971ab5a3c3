"""A thing is what one switch covers: a person with all their parts, a face, or any other region."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import shapely

from privlens.core.files import value_digest
from privlens.core.geometry import around
from privlens.core.regions import Box, Region
from privlens.scanning.results import Level
from privlens.sharing.plan import PlannedRegion

Part = Literal["person", "face", "other"]


@dataclass(frozen=True)
class Thing:
    part: Part
    regions: list[PlannedRegion]
    plan: str = ""  # among the user's edits: the path of the plan that made it, if one did
    is_doubtful: bool = False  # of a face: it may be a hand, or a part of another

    @property
    def kind(self) -> str:
        """Why it is covered. A person may be covered as a `child`."""
        return self.regions[0].kind

    @property
    def level(self) -> Level:
        return self.regions[0].level

    @property
    def box(self) -> Box:
        return around(region.box for region in self.regions)

    @property
    def is_outlined(self) -> bool:
        return all(region.outline for region in self.regions)

    @cached_property
    def paint(self) -> frozenset[Region]:
        return frozenset(region.as_region() for region in self.regions)

    @cached_property
    def id(self) -> str:
        return value_digest([region.as_region() for region in self.regions])[:12]

    @cached_property
    def shape(self) -> shapely.Geometry:
        return shapely.union_all([shape_of(region) for region in self.regions])

    def share_in(self, other: "Thing") -> float:
        return self.shape.intersection(other.shape).area / max(self.shape.area, 1e-9)

    def overlap(self, other: "Thing") -> float:
        """The intersection of their shapes over the union."""
        shared = self.shape.intersection(other.shape).area
        return shared / max(self.shape.area + other.shape.area - shared, 1e-9)


def shape_of(region: PlannedRegion) -> shapely.Geometry:
    left, top, width, height = region.box
    box = shapely.box(left, top, left + width, top + height)
    if not region.outline:
        return box
    # An outline may touch or cross itself.
    polygon = shapely.make_valid(
        shapely.Polygon(region.outline), method="structure", keep_collapsed=False
    )
    return polygon.intersection(box)

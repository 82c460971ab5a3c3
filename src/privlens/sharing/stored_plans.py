"""`clean --plan`: a plan is checked as a whole, before anything is painted."""

from pathlib import Path, PurePosixPath, PureWindowsPath

from privlens.core.errors import PrivlensError
from privlens.core.files import real_path, real_place, source_digest
from privlens.core.geometry import pixel_corners, share_inside
from privlens.images.photos import read_photo
from privlens.sharing.painted import painted_share
from privlens.sharing.plan import Plan, PlannedPhoto, PlannedRegion, read_plan
from privlens.sharing.targets import copy_names

LEAST_INSIDE = 0.1  # of a box. With less in the picture, it was meant for another one


def checked_plan(
    path: Path, only: list[Path]
) -> tuple[Plan, dict[Path, PlannedPhoto], dict[Path, Path]]:
    """The plan, and by each original's path its entry and its copy's name. With any paths in
    `only`, just the photos among them."""
    plan = read_plan(path)
    starts = [path.parent / plan.folder] if plan.folder else [path.parent]
    starts += [Path(), *(given for given in only if given.is_dir())]
    photos, names, seen = {}, {}, set()
    for photo in plan.photos:
        try:
            source = _find(photo, starts)
            if real_place(source) in seen:
                raise PrivlensError("is in the plan twice")
            seen.add(real_place(source))
            if not only or any(_lies_in(source, given) for given in only):
                photos[source], names[source] = _checked(photo, source), _copy_name(photo)
        except PrivlensError as error:
            raise PrivlensError(f"{path}: {photo.path}: {error}. Nothing was painted") from error
    for given in only:
        if not any(_lies_in(source, given) for source in photos):
            raise PrivlensError(f"{path}: has no photo in {given}")
    return plan, photos, copy_names(names)


def _find(photo: PlannedPhoto, starts: list[Path]) -> Path:
    """A plan by hand may mean its own folder, or the current one."""
    if not photo.path or "\0" in photo.path:
        raise PrivlensError("is not a path")
    candidates = {real_path(start / photo.path): start / photo.path for start in starts}
    found = [path for path in candidates.values() if path.is_file()]
    if len(found) > 1 and photo.sha256:
        return next((path for path in found if source_digest(path) == photo.sha256), found[0])
    if len({source_digest(path) for path in found}) > 1:
        raise PrivlensError(f"may mean {found[0]} or {found[1]}")
    if not found and not photo.withheld:
        raise PrivlensError("there is no such photo")
    return found[0] if found else Path(photo.path)


def _checked(photo: PlannedPhoto, source: Path) -> PlannedPhoto:
    if photo.withheld:
        return photo
    sha256 = source_digest(source)
    if photo.sha256 not in (None, sha256):
        raise PrivlensError("has changed since the plan was made. Clean it anew")
    size = read_photo(source, side=64).size
    if photo.size not in (None, size):
        raise PrivlensError(f"is {size[0]} × {size[1]} pixels, but the plan is for another size")
    for region in photo.regions:
        if region.cover and (fault := fault_of(region, size)):
            raise PrivlensError(f"the region of '{region.kind}' at {list(region.box)} {fault}")
    return photo.model_copy(update={"sha256": sha256, "size": size})


def fault_of(region: PlannedRegion, size: tuple[int, int]) -> str:
    left, top, right, bottom = pixel_corners(region.box, size)
    is_mostly_outside = share_inside(region.box, (0, 0, *size)) < LEAST_INSIDE
    if (
        left == right
        or top == bottom
        or (is_mostly_outside and (right - left, bottom - top) != size)
    ):
        return f"lies outside the picture, which is {size[0]} × {size[1]} pixels"
    if max(region.box) <= 1 and min(region.box[2:]) < 1:
        return "is smaller than a pixel. A box is left, top, width and height, in pixels"
    if region.outline and painted_share(region.box, [region.as_region()]) == 0:
        return "has an outline that lies outside its box"
    return ""


def _copy_name(photo: PlannedPhoto) -> Path:
    """It can never lead out of the folder for the copies."""
    name = photo.copy_name or Path(photo.path).name
    for reading in (PurePosixPath(name), PureWindowsPath(name)):
        if photo.copy_name and (reading.anchor or ".." in reading.parts or not reading.parts):
            raise PrivlensError(f"the copy's name '{name}' leads out of the folder for the copies")
    if "\0" in name:
        raise PrivlensError("the copy's name is not a path")
    return Path(name)


def _lies_in(source: Path, given: Path) -> bool:
    named = real_path(given)
    return real_place(source).is_relative_to(named) or real_path(source) == named

"""Where the faces of a crowd cannot be told one by one, its heads are taken as a whole."""

from collections.abc import Iterator

import numpy as np
import shapely

MIN_TRACES = 40  # of faces, close together
MAX_SHARE_OF_FACES = 0.5  # among them. With more, the faces are covered one by one
REACH, MARGIN = 1.5, 1.0  # in widths of a face: what joins two traces, and what lies around all


def crowds(corners: np.ndarray, are_faces: np.ndarray) -> Iterator[np.ndarray]:
    """Each one's outline (points, 2). `corners` (traces, 4) are of all that may be a face."""
    if len(corners) < MIN_TRACES:
        return
    width = np.median(corners[:, 2] - corners[:, 0])
    centres = (corners[:, :2] + corners[:, 2:]) / 2
    for cluster in shapely.get_parts(shapely.MultiPoint(centres).buffer(REACH * width)):
        is_within = shapely.contains_xy(cluster, *centres.T)
        if is_within.sum() >= MIN_TRACES and are_faces[is_within].mean() <= MAX_SHARE_OF_FACES:
            heads = shapely.Polygon(cluster.exterior).buffer((MARGIN - REACH) * width).simplify(1)
            yield from (np.array(part.exterior.coords[:-1]) for part in shapely.get_parts(heads))

"""Made-up boxes whose label follows what counts and confidences cannot show."""

import random

WIDTH, HEIGHT = 640, 480


def by_size(chance):
    """Private if the person is large. The dog's size says nothing."""
    sizes = {
        name: chance.choice([chance.randint(40, 130), chance.randint(170, 330)])
        for name in ("person", "dog")
    }
    return sizes["person"] > 150, {
        name: _anywhere(chance, side, side) for name, side in sizes.items()
    }


def by_size_or_at_random(chance):
    """Half of the photos have no person, and a label by chance."""
    return by_size(chance) if chance.random() < 0.5 else (chance.random() < 0.5, {})


def by_overlap(chance):
    """Private if the person is on the bed. The dog may be too, and all have the same sizes."""
    bed = _anywhere(chance, 260, 200)
    on_bed = {name: chance.random() < 0.5 for name in ("person", "dog")}
    boxes = {"bed": bed}
    for name, is_wanted in on_bed.items():
        box = None
        while box is None or (_share_on(box, bed) < 0.4 if is_wanted else _share_on(box, bed) > 0):
            box = _anywhere(chance, 110, 110)
        boxes[name] = box
    return on_bed["person"], boxes


def write_dataset(folder, scene, photos=500):
    """Returns its entry of `datasets`."""
    chance, labels, rows = (
        random.Random(0),
        ["id,label"],
        ["id,category,confidence,left,top,width,height"],
    )
    for number in range(photos):
        label, boxes = scene(chance)
        boxes["cup"] = _anywhere(chance, 30, 30)
        labels.append(f"p{number},{int(label)}")
        for name, box in chance.sample(sorted(boxes.items()), len(boxes)):
            rows.append(f"p{number},{name},{chance.uniform(0.8, 1):.3f},{','.join(map(str, box))}")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "labels.csv").write_text("\n".join(labels))
    (folder / "boxes.csv").write_text("\n".join(rows))
    return {"manifest": str(folder / "labels.csv"), "detections": str(folder / "boxes.csv")}


def _anywhere(chance, width, height):
    return chance.randint(0, WIDTH - width), chance.randint(0, HEIGHT - height), width, height


def _share_on(box, other):
    across, down = (
        max(0, min(box[n] + box[n + 2], other[n] + other[n + 2]) - max(box[n], other[n]))
        for n in (0, 1)
    )
    return across * down / (box[2] * box[3])

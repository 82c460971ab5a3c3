"""Made-up boxes, written as each tool exports them. An entry is a photo's name with its boxes."""

import json
from pathlib import Path

from privlens.datasets import coco

SIDE = 1000


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _file_for(folder, name, suffix):
    """An entry that recurs lies in another folder, as that of a second run does."""
    path = folder / Path(name).with_suffix(suffix)
    return folder / "again" / path.relative_to(folder) if path.exists() else path


def table(folder, entries):
    rows = ["id,category,confidence,left,top,width,height"]
    for name, boxes in entries:
        rows += [f"{name},{kind},{score},{x},200,300,400" for kind, score, x in boxes] or [name]
    _write(folder / "d.csv", "\n".join(rows))
    return folder / "d.csv"


def coco_annotations(folder, entries):
    content = {
        "images": [{"id": n, "file_name": name} for n, (name, _) in enumerate(entries)],
        "categories": [{"id": n, "name": name} for n, name in enumerate(coco.NAMES)],
        "annotations": [
            _coco_box(n, *box) for n, (_, boxes) in enumerate(entries) for box in boxes
        ],
    }
    _write(folder / "d.json", json.dumps(content))
    return folder / "d.json"


def coco_results(folder, entries):
    results = [_coco_box(name, *box) for name, boxes in entries for box in boxes]
    _write(folder / "d.json", json.dumps(results))
    return folder / "d.json"


def _coco_box(image, kind, score, x):
    category = coco.NAMES.index(kind)
    return {"image_id": image, "category_id": category, "bbox": [x, 200, 300, 400], "score": score}


def yolo(folder, entries):
    (folder / "d").mkdir()
    for name, boxes in entries:
        rows = [f"{coco.NAMES.index(k)} {(x + 150) / SIDE} 0.4 0.3 0.4 {p}" for k, p, x in boxes]
        if rows:
            _write(_file_for(folder / "d", name, ".txt"), "\n".join(rows))
    return folder / "d"


def voc(folder, entries):
    for name, boxes in entries:
        objects = "".join(
            f"<object><name>{kind}</name><confidence>{score}</confidence><bndbox><xmin>{x}</xmin>"
            f"<ymin>200</ymin><xmax>{x + 300}</xmax><ymax>600</ymax></bndbox></object>"
            for kind, score, x in boxes
        )
        text = f"<annotation><filename>{Path(name).name}</filename>{objects}</annotation>"
        _write(_file_for(folder / "d", name, ".xml"), text)
    return folder / "d"


def cvat(folder, entries):
    images = []
    for number, (name, boxes) in enumerate(entries):
        shapes = "".join(
            f'<box label="{kind}" score="{score}" xtl="{x}" ytl="200" xbr="{x + 300}" ybr="600"/>'
            for kind, score, x in boxes
        )
        images.append(f'<image id="{number}" name="{name}">{shapes}</image>')
    _write(folder / "d.xml", f"<annotations>{''.join(images)}</annotations>")
    return folder / "d.xml"


def authors(folder, entries):
    for name, boxes in entries:
        content = {
            "categories": [coco.NAMES.index(kind) for kind, _, _ in boxes],
            "confidence": [score for _, score, _ in boxes],
            "bboxes": [[x, 200, 300, 400] for _, _, x in boxes],
        }
        _write(_file_for(folder / "d", name, ".json"), json.dumps(content))
    return folder / "d"


FORMS = (table, coco_annotations, coco_results, yolo, voc, cvat, authors)
CANNOT_LIST_EMPTY = (coco_results, yolo)

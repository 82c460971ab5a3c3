"""What `clean` hides and what it keeps, of faces, people and text. Parts of model_card.py.

A photo that gets no copy counts as hidden, and as keeping nothing.
"""

import json
import shutil
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import typeset
from made_up_texts import TEXTS
from measuring import DATA, PART, is_in_part
from PIL import Image, ImageDraw
from witnesses import filled

import privlens

NUMBERS = ("CREDIT_CARD", "PHONE_NUMBER", "IBAN_CODE", "US_SSN", "US_DRIVER_LICENSE", "IP_ADDRESS")
GROUPS = {"PERSON": "names", "STREET_ADDRESS": "addresses", "EMAIL_ADDRESS": "e-mail addresses"}
GROUPS |= {typeset.DETAIL: "details"}
GROUPS |= dict.fromkeys(NUMBERS, "numbers")


def paint_of(result: privlens.CleanResult) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that are hidden, and those that were painted. The two differ where the original
    had the fill's colour already."""
    before = filled(Path(result.path))
    after = filled(Path(result.copy)) if result.copy else np.ones_like(before)
    return after, after & ~before


def show_shares(what: str, counts: dict[str, tuple[float, float]]) -> None:
    """From each photo's part and whole."""
    shares = {name: part / whole for name, (part, whole) in counts.items() if whole}
    part, whole = np.sum(list(counts.values()), axis=0)
    worst = ", ".join(f"{name} {shares[name]:.0%}" for name in sorted(shares, key=shares.get)[:5])
    print(
        f"| {what} | {part:.0f} of {whole:.0f} | {part / whole:.1%} | worst: {worst} |", flush=True
    )


def faces(out: Path) -> None:
    """Beside deface, if it is on the PATH."""
    table = pd.read_csv(DATA / "faces/faces.csv")
    paths = [path for path in sorted((DATA / "faces").rglob("*.jpg")) if is_in_part(path.stem)]
    started = time.perf_counter()
    results = privlens.clean(paths, out / "ours", hide="face")
    seconds, withheld = time.perf_counter() - started, sum(not r.copy for r in results)
    print(f"faces: {seconds / len(paths):.2f} s a photo; {withheld} without a copy")
    _show_faces("faces", table, paths, [paint_of(result) for result in results])
    if not shutil.which("deface"):
        return
    (out / "deface").mkdir()
    copies = [Path(shutil.copy(path, out / "deface")) for path in paths]
    started = time.perf_counter()
    subprocess.run(["deface", "--replacewith", "solid", *copies], check=True, capture_output=True)
    print(f"deface: {(time.perf_counter() - started) / len(paths):.2f} s a photo")
    black = [
        [filled(p, ("black",)) for p in (c, c.with_stem(f"{c.stem}_anonymized"))] for c in copies
    ]
    _show_faces("deface", table, paths, [(after, after & ~before) for before, after in black])


def small_groups(out: Path) -> None:
    """The photos with ten faces or more, shrunk to a width of 400 pixels."""
    table, paths, shrunk = pd.read_csv(DATA / "faces/faces.csv"), [], []
    for name, own in table.groupby("file"):
        if (own.invalid == 0).sum() < 10 or not is_in_part(Path(name).stem):
            continue
        image = Image.open(DATA / "faces/images" / name)
        scale = 400 / image.width
        paths.append(out / f"{name}.png")
        image.resize((400, round(scale * image.height)), Image.Resampling.LANCZOS).save(paths[-1])
        boxes = (own[["left", "top", "width", "height"]] * scale).round().astype(int)
        shrunk.append(own.assign(file=paths[-1].name, **boxes))
    paints = [paint_of(result) for result in privlens.clean(paths, out / "copies", hide="face")]
    _show_faces(f"{len(paths)} small groups", pd.concat(shrunk), paths, paints, least_width=4)


def _show_faces(
    who: str, table: pd.DataFrame, paths: list[Path], paints: list[tuple], least_width: int = 12
) -> None:
    """A face counts from 24 pixels, if it is valid and not mostly occluded, and is hidden when 80%
    of its box is. The rest is what lies outside every face's box, doubled."""
    hidden, small, kept = {}, {}, {}
    for path, (is_hidden, is_painted) in zip(paths, paints, strict=True):
        rest, found, found_small = np.ones_like(is_painted), [], []
        for face in table[table.file == path.name].itertuples():
            x, y, width, height = face.left, face.top, face.width, face.height
            rest[
                max(0, y - height // 2) : y + 3 * height // 2,
                max(0, x - width // 2) : x + 3 * width // 2,
            ] = 0
            if width >= least_width and not face.invalid and face.occlusion < 2:
                share = is_hidden[y : y + height, x : x + width].mean()
                (found if width >= 24 else found_small).append(share >= 0.8)
        small[path.name] = sum(found_small), len(found_small)
        hidden[path.name], kept[path.name] = (
            (sum(found), len(found)),
            ((rest & ~is_painted).sum(), rest.sum()),
        )
    show_shares(f"{who}: hidden", hidden)
    show_shares(f"{who}: hidden, of {least_width} to 23 pixels", small)
    show_shares(f"{who}: the rest kept", kept)


def outlines(out: Path) -> None:
    labels = sorted((DATA / "everyday/outlines").glob("*.txt"))
    labels = [label for label in labels if is_in_part(label.stem)]
    paths = [DATA / "everyday/images" / f"{label.stem}.jpg" for label in labels]
    hidden, kept = {}, {}
    for label, result in zip(labels, privlens.clean(paths, out, hide="person"), strict=True):
        is_hidden, is_painted = paint_of(result)
        mask = Image.new("1", is_hidden.shape[::-1])
        for category, *shares in map(str.split, label.read_text().splitlines()):
            if category == "1":
                points = np.reshape(shares, (-1, 2)).astype(float) * mask.size
                ImageDraw.Draw(mask).polygon(points.ravel().tolist(), 1)
        people = np.asarray(mask)
        hidden[label.stem] = (is_hidden & people).sum(), people.sum()
        kept[label.stem] = (~is_painted & ~people).sum(), (~people).sum()
    show_shares("outlines: people's pixels hidden", hidden)
    show_shares("outlines: background kept", kept)
    show_shares(
        "outlines: background kept, with people", {n: kept[n] for n in kept if hidden[n][1]}
    )


def texts(out: Path) -> None:
    (file,) = (DATA / "texts").iterdir()
    sentences = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    sentences = [each for each in sentences if is_in_part(each["text"])][:340]
    photos, cases = _photos_without_people(), {}
    for number, start in enumerate(range(0, len(sentences), 9)):
        cases[f"s{number}.png"] = typeset.in_screenshot(sentences[start : start + 6], number)
        photo = Image.open(photos[number % len(photos)])
        cases[f"p{number}.jpg"] = typeset.in_photo(sentences[start + 6 : start + 9], photo, number)
    _show_texts("texts", cases, out)


def made_up(out: Path) -> None:
    """Each text twice, in other fonts. Only the words of whole sentences count as to be kept."""
    photos, cases = _photos_without_people(), {}
    for layout, own in TEXTS[PART].items():
        for number, marked in enumerate(own * 2):
            sentence, seed = typeset.from_brackets(marked), len(cases)
            if layout in ("chat", "terminal"):
                case = typeset.in_screenshot([sentence], seed, is_a_terminal=layout == "terminal")
            else:
                case = typeset.in_photo([sentence], Image.open(photos[seed % len(photos)]), seed)
            cases[f"{layout}{number}.{'png' if layout in ('chat', 'terminal') else 'jpg'}"] = case
    _show_texts("made up", cases, out)


def unfamiliar(out: Path) -> None:
    paths = [p for p in sorted((DATA / "everyday/images").iterdir()) if is_in_part(p.stem)]
    results, kept = list(privlens.scan(paths)), {}
    for result in results:
        mask = np.zeros(Image.open(result.path).size[::-1], bool)
        for finding in result.findings:
            if finding.kind == "unfamiliar text":
                left, top, width, height = map(round, finding.box)
                mask[top : top + height, left : left + width] = True
        kept[Path(result.path).stem] = 1000 * (1 - mask.mean()), 1000
    show_shares("everyday: kept outside unfamiliar text, in thousandths", kept)
    print(f"everyday: {sum(each.verdict == 'private' for each in results)} of {len(paths)} private")


def _show_texts(what: str, cases: dict[str, typeset.Typeset], out: Path) -> None:
    (out / "in").mkdir(parents=True, exist_ok=True)
    for name, case in cases.items():
        case.image.save(out / "in" / name, quality=88)
    counts = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    results = privlens.clean([out / "in" / name for name in cases], out / "out")
    for (name, case), result in zip(cases.items(), results, strict=True):
        pixels = np.bincount(case.ink.ravel(), minlength=len(case.pieces) + 1)[1:]
        under = np.bincount(case.ink.ravel(), paint_of(result)[0].ravel(), len(pixels) + 1)[1:]
        table = pd.DataFrame(case.pieces, columns=typeset.Piece._fields).assign(
            pixels=pixels, under=under
        )
        for word in table[table.type == typeset.OTHER].itertuples():
            counts["other words kept"][name] += (word.under <= 0.2 * word.pixels, 1)
        for (kind, _), span in table[table.type.isin(GROUPS)].groupby(["type", "span"]):
            counts[f"{GROUPS[kind]} hidden"][name] += (
                span.under.sum() >= 0.9 * span.pixels.sum(),
                1,
            )
    print(f"{what}: {sum(not result.copy for result in results)} of {len(results)} without a copy")
    for group, own in sorted(counts.items()):
        show_shares(f"{what}: {group}", own)


def _photos_without_people() -> list[Path]:
    labels = sorted((DATA / "everyday/labels").glob("*.txt"))
    empty = (path for path in labels if "0" not in path.read_text().split()[::5])
    paths = (DATA / "everyday/images" / f"{path.stem}.jpg" for path in empty)
    return [path for path in paths if path.exists() and is_in_part(path.stem)]

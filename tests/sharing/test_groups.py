"""Keeping one person of a group shows that person, whole, and nobody else."""

from dataclasses import replace

from drawn import files_in, group, seen_of
from PIL import Image
from reviewing import review

import privlens
from privlens.core.regions import Region

ADULT = (60, 10, 120, 185), (100, 14, 40, 40)
CHILD = (90, 80, 60, 100), (105, 84, 28, 28)
# Her arm reaches into her neighbour's box.
DANCER = ((20, 20), (90, 20), (90, 80), (170, 80), (170, 100), (90, 100), (90, 190), (20, 190))
NEIGHBOUR = ((200, 20), (270, 20), (270, 190), (120, 190), (120, 170), (200, 170))
AROUND_HER = ((15, 15), (96, 15), (96, 75), (176, 75), (176, 106), (96, 106), (96, 196), (15, 196))


def kept(kind="person", place=0):
    with review(record="plan.json") as client:
        covers = client.show("a.png", kind, place)["switches"]
        client.share("a.png")
    privlens.clean(plan="plan.json", out="again")
    assert files_in("again") == files_in("out")
    return seen_of("out/a.png"), covers


def test_someone_within_anothers_box_has_their_own_cover(people):
    group(ADULT, CHILD).save("in/a.png")
    (adult, child, _), covers = kept()
    assert (adult[1], child, len(covers)) == (40 * 40, (0, 0), 4)


def test_the_face_of_a_child_who_was_not_found_as_a_person_stays_covered(people):
    people.unseen = [1]
    group(ADULT, CHILD).save("in/a.png")
    (adult, child, _), _ = kept()
    assert (adult[1], child[1]) == (40 * 40, 0)


def test_so_does_it_if_the_adult_looks_away(people):
    people.unseen = [1]
    group(ADULT, CHILD, faces_of=[1]).save("in/a.png")
    (adult, child, _), _ = kept()
    assert adult[0] > 0 and child[1] == 0


def test_the_child_alone_can_be_kept(people):
    people.outlines = {1: ((87, 77), (153, 77), (153, 183), (87, 183))}
    group(ADULT, CHILD).save("in/a.png")
    (adult, child, _), _ = kept(place=1)
    assert child == seen_of("in/a.png")[1]
    assert adult[1] == 0 and adult[0] < 0.05 * seen_of("in/a.png")[0][0]


def test_a_neighbours_box_does_not_cut_her_and_two_covers_of_her_are_one(people, monkeypatch):
    def finding_her_twice(photos, known, find=people.find):
        (found,) = find(photos, known)
        twice = [r._replace(box=(20, 20, 140, 160)) for r in found.objects if r.box[:2] == (20, 20)]
        is_a_scan = "objects" in known[0].look.searches
        return [replace(found, objects=found.objects + twice) if is_a_scan else found]

    monkeypatch.setattr(people, "find", finding_her_twice)
    people.outlines = {0: AROUND_HER}
    group((DANCER, (40, 24, 30, 30)), (NEIGHBOUR, (220, 24, 30, 30))).save("in/a.png")
    (dancer, neighbour, _), covers = kept()
    assert (dancer, neighbour) == (seen_of("in/a.png")[0], (0, 0))
    assert [cover["part"] for cover in covers].count("person") == 2


def test_what_is_written_on_a_kept_person_stays_covered(people):
    image = group(ADULT)
    image.paste((120, 240, 0), (80, 100, 140, 110))  # an e-mail address
    image.save("in/a.png")
    assert [cover["kind"] for cover in kept()[1] if cover["isOn"]] == ["email"]


def test_a_kept_persons_face_can_be_covered_alone(people):
    group(ADULT).save("in/a.png")
    with review() as client:
        face = client.show("a.png", "person")["switches"][1]
        client.edit("a.png", "cover", thing=face["id"])
        client.share("a.png")
    body, face = seen_of("out/a.png")[0]
    assert body > 0 and face == 0


def test_a_doubtful_face_on_her_mouth_or_brow_does_not_hide_her_and_one_beside_her_stays(
    people, monkeypatch
):
    def finding_more(photos, known, find=people.find):
        (found,) = find(photos, known)
        if known[0].look.searches == {"faces"}:
            boxes = (104, 38, 32, 18), (104, 0, 32, 22), (128, 14, 60, 60)
            return [replace(found, objects=found.objects + [Region("face", 0.7, b) for b in boxes])]
        return [found]

    monkeypatch.setattr(people, "find", finding_more)
    group(ADULT).save("in/a.png")
    (adult, *_), covers = kept()
    assert adult[1] > 0.95 * 40 * 40 and [cover["isOn"] for cover in covers].count(True) == 2
    assert Image.open("out/a.png").getpixel((170, 50)) == (48, 48, 48)


def test_an_outline_around_a_whole_group_gives_way_to_the_one_who_is_kept(people):
    people.outlines = {
        0: ((55, 5), (185, 5), (185, 199), (55, 199)),
        1: ((86, 76), (154, 76), (154, 184), (86, 184)),
    }
    group(ADULT, CHILD).save("in/a.png")
    (adult, child, _), _ = kept(place=1)
    assert (adult[1], child) == (0, seen_of("in/a.png")[1])

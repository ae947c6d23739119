"""Real mounts: drives with a serial number, and drives without, as memory cards are."""

import shutil

import pytest

from helpers import caught_up, states, write_raw
from ranet import Library, Moment, RanetError, export_moments
from ranet.index import collection


@pytest.fixture(params=["tmpfs", "ramfs"], ids=["serial", "no serial"])
def cards(request, stand_in, mount, tmp_path):
    """Two cards, out of sight, whose first clips have the same name, size and time."""
    first, second = (
        mount(tmp_path / "drawer" / name, "-t", request.param, "none") for name in "AB"
    )
    for number in range(1, 5):
        write_raw(first / "DCIM" / f"C{number}.y4m", 40 * number)
    write_raw(second / "DCIM" / "C1.y4m", 250)
    return first, second


@pytest.fixture
def slot(cards, mount, tmp_path):
    return mount(tmp_path / "E", "--bind", cards[0])


@pytest.fixture
def library(slot):
    library = Library()
    library.add(slot / "DCIM")
    library.kept.put(Moment(slot / "DCIM" / "C1.y4m", 0, 1))
    return library


def listed(library):
    library.refresh()
    return sorted(
        (each.video.parts[-3], each.video.stem, each.state) for each in library.listing().videos
    )


def on(place, state, numbers=(1, 2, 3, 4)):
    return [(place, f"C{number}", state) for number in numbers]


def test_swapped_cards_lose_nothing(library, cards, slot, mount, monkeypatch, tmp_path):
    monkeypatch.setattr(collection, "GRACE_SECONDS", -1)
    mount(mount(slot), "--bind", cards[1])
    caught_up(library)
    assert listed(library) == sorted(on("E", "offline") + on("E", "ready", [1]))
    (kept,) = library.kept.all().values()
    assert (kept.missing, kept.offline) == (True, True)
    with pytest.raises(RanetError, match="no longer the footage"):
        export_moments([kept], tmp_path / "cut.csv")
    hits = {(m.video.stem, m.offline) for m in library.find("anything", top=50)}
    assert hits == {("C1", False), *((f"C{n}", True) for n in range(1, 5))}
    assert {m.offline for m in library.find("anything", kept.video, top=50)} == {False}

    mount(mount(slot), "--bind", cards[0])
    assert listed(library) == sorted(on("E", "ready") + on("E", "offline", [1]))
    assert (list(library.update()), library.kept.all()[1].missing) == ([], False)
    library.remove(kept.video, offline=True)
    assert listed(library) == on("E", "ready")


def test_a_drive_is_followed_to_its_new_letter(library, cards, slot, mount):
    library.remove(slot / "DCIM" / "C4.y4m")
    mount(slot)
    assert listed(library) == on("E", "offline", (1, 2, 3))
    other = mount(slot.with_name("F"), "--bind", cards[0])
    assert listed(library) == on("F", "ready", (1, 2, 3))
    assert library.listing().folders == (other / "DCIM",)
    assert library.kept.all()[1].video == other / "DCIM" / "C1.y4m"
    mount(other)
    mount(slot, "--bind", cards[0])
    assert (listed(library), list(library.update())) == (on("E", "ready", (1, 2, 3)), [])


def test_two_cards_that_trade_places(library, cards, slot, mount):
    other = mount(slot.with_name("F"), "--bind", cards[1])
    library.add(other / "DCIM")
    mount(mount(slot), "--bind", cards[1])
    mount(mount(other), "--bind", cards[0])
    assert listed(library) == on("E", "ready", [1]) + on("F", "ready")
    assert library.kept.all()[1].video == other / "DCIM" / "C1.y4m"


def test_a_file_deleted_from_a_card_is_deleted(library, slot):
    (slot / "DCIM" / "C2.y4m").unlink()
    assert listed(library) == on("E", "ready", (1, 3, 4))


def test_a_copy_of_part_of_a_card_does_not_delete_the_rest(library, cards, slot, mount):
    mount(slot)
    backup = mount(slot.with_name("backup"), "-t", "ramfs", "none")
    shutil.copytree(cards[0], backup, ignore=shutil.ignore_patterns("C4*"), dirs_exist_ok=True)
    assert states(library)["C4.y4m"] == "offline"


def test_a_drive_that_is_replaced_by_its_copy_is_listed_once(library, cards, slot, mount):
    mount(mount(slot), "-t", "tmpfs", "none")
    shutil.copytree(cards[0], slot, dirs_exist_ok=True)
    assert (listed(library), list(library.update())) == (on("E", "ready"), [])


def test_a_folder_that_was_removed_from_one_card_is_not_removed_from_the_next(cards, slot, mount):
    library = Library()
    library.add(slot)
    library.remove(slot / "DCIM")
    write_raw(slot / "DCIM" / "later.y4m", 230)
    assert listed(library) == []
    mount(mount(slot), "--bind", cards[1])
    assert listed(library) == on("E", "waiting", [1])


@pytest.mark.parametrize("cards", ["tmpfs"], indirect=True)
def test_a_serial_number_is_enough_to_follow_a_drive(cards, slot, mount):
    library = Library()
    library.add(slot)
    mount(slot)
    other = mount(slot.with_name("F"), "--bind", cards[0])
    (other / "DCIM").rename(other / "day 1")
    assert listed(library) == on("F", "ready")


def test_one_folder_of_a_drive_is_not_taken_for_the_drive(library, cards, slot, mount):
    mount(mount(slot).with_name("project"), "--bind", cards[0] / "DCIM")
    assert listed(library) == on("E", "offline")

"""What names say, and how it is put."""

import random
import string

import pytest

from diptych.data.captions.making import folders_of
from diptych.data.captions.names import file_words
from diptych.data.captions.phrases import joined, needs_colour, phrase

WORDS = {
    "red_dragon-02": "red dragon",
    "RedDragon02": "red dragon",
    "BlueTShirt": "blue t shirt",
    "t-shirt_3": "t-shirt",
    "cat.123": "cat",
    "Copy of sword@2x (2)": "sword",
    "slime_idle_32x32_final": "slime idle",
    "red%20fox": "red fox",
    "dress_a3f9c2": "dress",
    "IMG_2041_dog": "dog",
    "2024-05-01 beach": "beach",
    "cat_jpg.rf.0a1b2c3d4e5f": "cat",
    "红色的猫01": "红色的猫",
    "красный_дракон": "красный дракон",
    "बिल्ली": "बिल्ली",
    "=dragon": "dragon",
}
KEPT = ["train", "ox", "nightstand", "pool 8 ball", "keycap, 7", "1st place medal", "iPhone case"]
KEPT += ["ATM sign", "picture frame", "Mrs Claus, medium-dark skin tone", "A button (blood type)"]
NO_WORDS = """IMG_2041 DSC00123 _MG_1234 P1010001 GOPR0001 PXL_20240101_123456789.MP 20240101_123456
    IMG-20240501-WA0001 FB_IMG_1612345678 image_00001 frame_0001 train_001 untitled-1 00003 a
    009b3c31-fb62-45c0-be9a-37a5c238cb88 d41d8cd98f00b204e9800998ecf8427e dQw4w9WgXcQ xKqPzRt
    n01440764_10026 pexels-jane-doe-12345 ComfyUI_00001_ 微信图片_20240101123456"""
NO_PHRASES = ["Screenshot 2024-05-01 at 12.30.11", "WhatsApp Image 2024-05-01 at 12.30.11 (1)"]
NO_PHRASES += ["Näyttökuva 2024-05-01 kello 12.30.11", "download (3)", "IMG_2041 - Copy"]


def test_a_file_name_counts_as_far_as_it_is_words():
    expected = WORDS | {name: name for name in KEPT}
    expected |= dict.fromkeys([*NO_WORDS.split(), *NO_PHRASES], "")
    assert {name: file_words([f"x/{name}.JPG"])[0] for name in expected} == expected


@pytest.mark.parametrize("letters", [string.ascii_lowercase, string.ascii_letters + string.digits])
def test_random_names_that_can_be_read_aloud_are_told_by_their_company(letters):
    chance = random.Random(0)
    names = ["".join(chance.choices(letters, k=7)) + ".jpg" for _ in range(200)]
    assert file_words([*names, "red_fox.jpg", "dragon.jpg"]) == [""] * 200 + ["red fox", "dragon"]


@pytest.mark.parametrize(
    "expected",
    [
        {
            "train/birds/001.snowy_owl": "snowy owl, birds",
            "val/fish/images/SeaHorse": "sea horse, fish",
        },
        {"DCIM/100APPLE": "", "DCIM/101_FUJI": "", "Camera Roll": "", "New folder (2)": ""},
        {"2023/05/01": "", "2023/05/02": "", "May 2023": "", "2023-06 Paris": "Paris"},
        {"pets-dataset/cats/2023": "cats", "pets-dataset/dog photos/batch_1": "dog"},
        {"dress": "dress"},
        {"train/0": "0", "train/1": "1"},
        {"00000": "", "00001": ""},
        {"X": "X", "Y": "Y"},
        {"camera": "camera", "laptop": "laptop", "train": "train", "misc": ""},
    ],
)
def test_all_folder_names_count_that_say_something(expected):
    for path, words in expected.items():
        folders = folders_of([f"{folder}/a.png" for folder in expected])
        assert ", ".join(folders[tuple(p for p in path.split("/") if p != "images")].words) == words


def test_words_are_said_once():
    assert joined(["owl", "", "snowy owl", "Owls", "birds"]) == "snowy owl, birds"


def test_phrases():
    expected = {
        ("dress", "red"): "a red dress",
        ("sedan, cars", "orange"): "an orange sedan, cars",
        ("shoes", "black and white"): "black and white shoes",
        ("man", "black"): "man, in black",
        ("ace of spades", "white"): "ace of spades, in white",
        ("猫", "grey"): "猫, in grey",
        ("", "red"): "something red",
        ("", ""): "a picture",
        ("red dragon", ""): "red dragon",
    }
    assert {given: phrase(*given) for given in expected} == expected
    assert not any(map(needs_colour, ["Red dragon", "gray cat", "roter Drache", "红色的猫"]))
    assert all(map(needs_colour, ["redwood", "blueberry", "hundred"]))

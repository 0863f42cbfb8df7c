from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image
from support import same

import diptych
from diptych import DataError, ModelError, UsageError

PROMPTS = ["a red flower", "a blue flower with many thin petals around a small yellow centre"]


def test_a_picture_does_not_depend_on_its_company(flowers, photos):
    prompts, styles = [*PROMPTS, "white"], photos[:3]
    together = iter(flowers.generate(prompts, style=styles, n=3, seed=5))
    for prompt in prompts:
        for style in styles:
            for seed in (5, 6, 7):
                picture = next(together)
                assert same([picture], flowers.generate(prompt, style=style, seed=seed))
                assert picture.info == {"prompt": prompt, "style": style, "seed": seed}


@pytest.mark.parametrize("threads", [1, 2])
def test_a_prompt_means_the_same_in_any_company(flowers, threads, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads)
    words = ["red", "petals", "white", "with", "a", "yellow", "centre", "thin", "and"]
    random = np.random.default_rng(0)
    prompts = [" ".join(random.choice(words, length)) for length in [3, 5, 11] * 20 + [70, 300]]
    alone = [flowers.generate(prompt)[0] for prompt in prompts[::5]]
    assert same(flowers.generate(prompts)[::5], alone)
    assert torch.equal(
        flowers.encode_text(prompts), torch.cat(list(map(flowers.encode_text, prompts)))
    )


def test_each_code_can_have_a_seed_of_its_own(model):
    drawn = model.generate("red", n=2, seed=3, style_seed=8, variety=0.5)
    contents = model.encode_text(["red"] * 2, [3, 4], variety=0.5)
    styles = model.sample_styles([8, 9], variety=0.5, content=model.encode_text("red"))
    assert same(drawn, model.decode(styles, contents))
    assert drawn[1].info == {"prompt": "red", "seed": 4, "style_seed": 9, "variety": 0.5}


def test_a_blend_is_a_cell_of_the_grid(model, photos):
    grid = model.interpolate(*photos[:2], steps=3)
    assert same([model.blend(*photos[:2], style=1, content=0.5)], [grid[5]])


def test_a_place_may_be_written_in_any_form(model):
    forms = ["0.3,0.6,0.4", " (.3, .6, .4) ", (0.3, 0.6, 0.4), [[0.3, 0.6, 0.4]]]
    first, *others = (model.generate("red", place=form, seed=2) for form in forms)
    assert all(same(first, other) for other in others)
    assert same(first, model.generate("red", place=np.array(forms[3]), n=3)[2:])
    assert first[0].info["place"] == forms[0]


def test_a_sampled_picture_depends_on_prompt_and_seed_alone(flowers):
    together = flowers.generate(PROMPTS, n=11, seed=5)
    alone = [flowers.generate(p, seed=5 + i)[0] for p in PROMPTS for i in range(11)]
    assert same(together, alone)
    assert len({picture.tobytes() for picture in together}) == 22


def test_paths_and_images_agree(model, photos, tmp_path):
    path = tmp_path / "large.jpg"
    Image.open(photos[0]).resize((900, 600)).save(path)
    by_path = model.generate("red", style=path, content=path)
    assert same(by_path, model.generate("red", style=Image.open(path), content=Image.open(path)))


def test_loading_and_drawing_leave_the_callers_random_numbers_alone(run):
    before = torch.get_rng_state()
    diptych.load(run).generate("red")
    assert torch.equal(before, torch.get_rng_state())


def test_fix_holds_one_code(model):
    contents = model.encode_text(["red"] * 3, [3, 4, 5])
    suited = model.sample_styles([3, 4, 5], content=model.encode_text("red"))
    held_style, held_content = (
        model.generate("red", n=3, seed=3, fix=fix) for fix in ("style", "content")
    )
    assert same(held_style, model.decode(model.sample_styles([3]), contents))
    assert same(held_content, model.decode(suited, contents[0]))
    assert not same(held_style, held_content)


def test_every_way_to_swap_codes_agrees(model, photos):
    codes = model.encode(photos[:2])
    swapped = model.decode(style=codes.style[:1], content=codes.content[1:])
    assert same(swapped, model.generate(content=photos[1], style=photos[0]))
    grid = model.interpolate(*photos[:2], steps=3)
    assert same(swapped, [grid[6]])
    assert same([grid[0], grid[8]], model.reconstruct(photos[:2]))
    assert same(grid[::4], model.interpolate(*photos[:2], steps=3, grid=False))


def test_a_prompt_holds_the_content_while_the_style_moves(model, photos):
    row = model.interpolate(*photos[:2], prompt="red", steps=5)
    ends = model.decode(model.encode(photos[:2]).style, model.encode_text("red"))
    assert len(row) == 5
    assert same(row[::4], ends)


def test_the_end_of_a_long_prompt_counts(model):
    start = "a . " * 400  # 800 tokens, past the text model's 512 positions
    red, blue = model.encode_text([start + "red", start + "blue"])
    assert not torch.equal(red, blue)


def test_codes_are_stored_whole_for_their_own_model(model, flowers, photos, tmp_path):
    codes = model.encode(photos[:3])
    model.save_codes(codes, tmp_path / "codes.safetensors")
    loaded = model.load_codes(tmp_path / "codes.safetensors")
    assert same(model.decode(*loaded), model.reconstruct(photos[:3]))
    with pytest.raises(ModelError, match="another model's"):
        flowers.load_codes(tmp_path / "codes.safetensors")


def test_words_that_the_model_cannot_read_are_named(model, capsys):
    model.generate("a red flower")
    assert "no words" not in capsys.readouterr().err
    model.without_words().generate("a red 🌻")
    assert "no words for '🌻'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda m: m.generate(" \t\u200b"), UsageError, "empty"),
        (lambda m: m.generate([]), UsageError, "nothing to draw"),
        (lambda m: m.generate("x" * 5001), UsageError, "limit is 5,000"),
        (lambda m: m.generate("caf\udce9"), UsageError, "UTF-8"),
        (lambda m: m.generate("red", n=0), UsageError, "n is 0"),
        (lambda m: m.generate("red", n=10**9), UsageError, "limit for one call"),
        (lambda m: m.generate("red", seed=-1), UsageError, "seed is -1"),
        (lambda m: m.generate("red", variety=float("nan")), UsageError, "variety is nan"),
        (lambda m: m.generate("red", place="0.5,0.5"), UsageError, "not X,Y,SIZE"),
        (lambda m: m.generate("red", place=(32, 32, 20)), UsageError, "shares of the picture"),
        (lambda m: m.generate("red", place=[(0, 0, 1)] * 65), UsageError, "limit is 64"),
        (lambda m: m.generate("red", fix="both"), UsageError, "style or content"),
        (lambda m: m.generate("red", style=__file__), DataError, "not a picture"),
        (lambda m: m.generate(np.zeros(1024)), ModelError, "reads text"),
        (lambda m: m.decode(torch.zeros(1, 5), m.encode_text("red")), UsageError, "same model"),
        (
            lambda m: m.decode(m.sample_styles([1, 2]), m.encode_text(["a", "b", "c"])),
            UsageError,
            "2 styles and 3 contents",
        ),
    ],
)
def test_mistakes_are_explained(model, call, kind, words):
    with pytest.raises(kind, match=words):
        call(model)

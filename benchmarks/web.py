"""A model's site: its size, its speed in Chromium, and how often it draws the library's picture.

    python benchmarks/web.py MODEL [--pictures 400] [--site FOLDER]

Run it on idle cores. It prints one JSON document.
"""

import argparse
import json
import random
import statistics
import tempfile
from pathlib import Path
from urllib.parse import quote

from browsing import CHROMIUM
from playwright.sync_api import sync_playwright
from sites import Visitor, distance, drawn_in_node, hosting

import diptych
from diptych.runtime.progress import hushed

TIMED = 5  # prompts, of eight pictures each
PLAIN_WORDS = ["red", "white", "yellow", "purple", "pink", "flower", "petals", "thin", "large"]
WATCH = """() => {
    window.marks = [];
    window.longTasks = [];
    new PerformanceObserver(list => longTasks.push(...list.getEntries().map(e => e.duration)))
        .observe({type: "longtask"});
    addEventListener("input", () => marks = [performance.now()], true);
    new MutationObserver(() => marks.push(performance.now()))
        .observe(document.getElementById("results"), {subtree: true, attributeFilter: ["src"]});
}"""


def make_prompts(model, count, unknown=False):
    """Of three words, each as often as the captions have it, and maybe an `unknown` one."""
    chance = random.Random(0)
    counts = model.words.counts if model.words else dict.fromkeys(PLAIN_WORDS, 1)
    others = sorted(filter(str.isalpha, model.networks.text.batch_tokenizer().get_vocab()))
    prompts = []
    while len(prompts) < count:
        words = chance.choices(list(counts), list(counts.values()), k=3)
        prompt = " ".join(["a", *words, *chance.sample(others, unknown)])
        reading = model.read_words(prompt)
        if not reading.refused and (bool(reading.unknown) == unknown or not model.words):
            prompts.append(prompt)
    return prompts


def agreement(model, site, prompts):
    """Each prompt is drawn with a seed of its own."""
    drawn = drawn_in_node(site, [(prompt, {"seed": seed}) for seed, prompt in enumerate(prompts)])
    with hushed():
        expected = [model.generate(prompt, seed=seed)[0] for seed, prompt in enumerate(prompts)]
    levels = list(map(distance, drawn, expected, strict=True))
    beyond = sorted(level for level in levels if level > 2)
    return {"pictures": len(levels), "over_2_levels": len(beyond), "their_levels": beyond}


def renderer_seconds(browser):
    """The processor time of the page and its worker, with the compiling of the runtime."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes if process["type"] == "renderer")


def visit(site, prompts):
    """The time of a picture runs from the key, or the picture before, to the page's having it."""
    with hosting(site) as host, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        visitor = Visitor(browser.new_context(), f"{host.url}/#prompt={quote(prompts[0])}")
        visitor.rest()
        fetched = {name.lstrip("/") or "index.html" for name in host.asked}
        sizes = {name: (site / name).stat().st_size / 1e6 for name in fetched}
        visitor.page.evaluate(WATCH)
        taken, before = [], renderer_seconds(browser)
        for prompt in prompts[1:]:
            visitor.prompt.fill(prompt)
            visitor.page.wait_for_timeout(2000)
            visitor.rest()
            taken += visitor.page.evaluate("marks.slice(1).map((mark, at) => mark - marks[at])")
        computed = renderer_seconds(browser) - before
        long_tasks = visitor.page.evaluate("longTasks")
    runtime = sum(size for name, size in sizes.items() if "onnxruntime" in name)
    return {
        "runtime_megabytes": round(runtime, 2),
        "first_picture_megabytes_without_it": round(sum(sizes.values()) - runtime, 2),
        "pictures_timed": len(taken),
        "median_milliseconds": round(statistics.median(taken)),
        "processor_milliseconds": round(1000 * computed / len(taken)),
        "most_milliseconds": round(max(taken)),
        "milliseconds_of_tasks_that_blocked_the_page": long_tasks,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("--pictures", type=int, default=400, help="for each comparison")
    parser.add_argument("--site", type=Path, help="the model's site, if it is exported already")
    given = parser.parse_args()
    model = diptych.load(given.model, device="cpu")
    with tempfile.TemporaryDirectory() as scratch:
        site = given.site or Path(scratch)
        if not given.site:
            diptych.export_web(model, site)
        size = sum(path.stat().st_size for path in site.rglob("*") if path.is_file())
        found = {"site_megabytes": round(size / 1e6, 2)}
        found |= visit(site, make_prompts(model, 1 + TIMED))
        for name, unknown in {"learned_words": False, "with_an_unknown_word": True}.items():
            found[name] = agreement(model, site, make_prompts(model, given.pictures, unknown))
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    main()

"""How long the studio takes from an action in Chromium to the new pictures, loaded."""

import statistics

from browsing import CHROMIUM, LOADED, SHOWN, Visit, studio
from playwright.sync_api import sync_playwright
from speed import write_large_photos

import diptych

REPEATS = 9
WATCH = f"""() => {{
    const before = ({SHOWN})();
    let start;
    for (const kind of ["click", "input"])
        document.addEventListener(kind, () => start = performance.now(), true);
    window.answered = new Promise(done => {{
        const timer = setInterval(() => {{
            if (({SHOWN})() == before || !({LOADED})()) return;
            clearInterval(timer);
            done(performance.now() - start);
        }}, 10);
    }});
}}"""


def time_actions(folder):
    """The median milliseconds of each action, by the browser's clock."""
    with studio() as address, sync_playwright() as playwright:
        photos = write_large_photos(folder, REPEATS)
        flowers = [folder / f"flower-{k}.jpg" for k in range(REPEATS)]
        for drawn, path in zip(diptych.load().generate("a rose", n=REPEATS), flowers, strict=True):
            drawn.resize((4000, 3000)).save(path)
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        visit, found = Visit(browser.new_context(), address), {}
        actions = {
            ("Create", "type"): lambda k: visit.field("Prompt").fill(f"{k} red flowers"),
            ("Create", "roll"): lambda k: visit.button("Roll").click(),
            ("Create", "choose"): lambda k: visit.thumbnails.nth(1 + k % 7).click(),
            ("Create", "use as content"): lambda k: visit.button("Use as content").click(),
            ("Create", "upload 12 MP"): lambda k: visit.upload(photos[k]),
            ("Edit", "upload 12 MP"): lambda k: visit.upload(flowers[k]),
            ("Edit", "type"): lambda k: visit.field("New colours").fill(f"#{k}{k}2080"),
            ("Edit", "click"): lambda k: visit.canvas_click(0.1 * k + 0.1, 0.1 + 0.4 * (k % 2)),
            ("Place", "type"): lambda k: visit.field("Subject").fill(f"{k} red flowers"),
            ("Place", "click"): lambda k: visit.canvas_click(0.1 * k + 0.1, 0.1 + 0.8 * (k % 2)),
            ("Place", "roll the subject"): lambda k: visit.button("Roll the subject").click(),
            ("Place", "roll the ground"): lambda k: visit.button("Roll the ground").click(),
            ("Blend", "slide"): lambda k: visit.field("number input for Style").fill(f"0.{k}1"),
            ("Blend", "upload 12 MP"): lambda k: visit.upload(photos[k]),
        }
        for (tab, name), action in actions.items():
            visit.open_tab(tab)
            taken = []
            for repeat in range(REPEATS):
                visit.page.wait_for_timeout(500)
                visit.page.evaluate(WATCH)
                action(repeat)
                taken.append(visit.page.evaluate("window.answered"))
            found[f"{tab}: {name}"] = statistics.median(taken)
            print(f"{tab}: {name}: {statistics.median(taken):.0f} ms", flush=True)
    return found

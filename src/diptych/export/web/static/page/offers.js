// The row of words under the prompt.

const MOST = 24;
const UNFINISHED = /[\p{L}\p{N}\p{M}-]*$/u;

/**
 * Offer the learned words that finish the one being typed, or else the model's commonest. The row
 * is one stop for Tab, and the arrow keys move along it.
 * @param {HTMLElement} row
 * @param {HTMLInputElement} field
 * @param {import("../lib/diptych.js").Info} info
 * @returns {() => void} Brings the row up to date.
 */
export function offerWords(row, field, { words, offered }) {
  const known = new Set(words);

  function update() {
    const typed = field.value.slice(-40).match(UNFINISHED)?.[0] ?? "";
    const begun = typed.toLowerCase();
    const finishing = begun && !known.has(begun) ? words.filter((w) => w.startsWith(begun)) : [];
    const used = field.value.toLowerCase().split(/[\s,]+/);
    const shown = finishing.length ? finishing : offered.filter((word) => !used.includes(word));
    const before = finishing.length
      ? field.value.slice(0, -typed.length)
      : field.value.replace(/\S$/, "$& ");
    row.replaceChildren(...shown.slice(0, MOST).map((word, at) => button(word, before, at)));
    row.scrollLeft = 0;
  }

  /**
   * @param {string} word
   * @param {string} before
   * @param {number} at
   */
  function button(word, before, at) {
    const made = document.createElement("button");
    Object.assign(made, { type: "button", textContent: word, tabIndex: at ? -1 : 0 });
    made.addEventListener("click", () => {
      field.value = `${before}${word} `;
      field.dispatchEvent(new Event("input"));
      // On a touch screen, that would bring up a keyboard over the pictures.
      if (matchMedia("(hover: hover)").matches) field.focus();
    });
    return made;
  }

  row.hidden = !words.length;
  row.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!(target instanceof Element)) return;
    const next = { ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling }[key];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault(); // or the row scrolls too
    next.focus();
  });
  field.addEventListener("input", update);
  return update;
}

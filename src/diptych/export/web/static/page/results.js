// The grid of pictures, of which one is chosen.

/** @import { State } from "./state.js" */

export class Results {
  /** @type {{state: State, image: HTMLImageElement, radio: HTMLInputElement}[]} */
  #cells = [];

  /**
   * @param {HTMLElement} grid
   * @param {import("../lib/diptych.js").Info} info
   */
  constructor(grid, info) {
    this.grid = grid;
    this.info = info;
    grid.classList.toggle("pixel-art", info.pixelArt);
    grid.classList.toggle("transparent", info.transparent);
  }

  /** The chosen picture, and a state that draws it first. */
  get chosen() {
    return this.#cells.find(({ radio }) => radio.checked);
  }

  /** Mark all pictures as out of date, until they are replaced. */
  fade() {
    for (const { image } of this.#cells) image.classList.add("old");
  }

  /**
   * Keep at most `count` pictures, and choose the first.
   * @param {number} count
   */
  restart(count) {
    for (const { image } of this.#cells.splice(count)) {
      URL.revokeObjectURL(image.src);
      image.parentElement?.remove();
    }
    this.#cells[0]?.radio.click();
  }

  /**
   * @param {number} index At most the number of pictures so far.
   * @param {Blob} file
   * @param {State} state
   */
  show(index, file, state) {
    this.#cells[index] ??= { ...this.#add(), state };
    const { image, radio } = Object.assign(this.#cells[index], { state });
    URL.revokeObjectURL(image.src);
    Object.assign(image, { src: URL.createObjectURL(file), alt: state.prompt, className: "" });
    const styled = state.style || state.styleSeed === state.seed;
    image.title = `Seed ${state.seed}${styled ? "" : `, style seed ${state.styleSeed}`}`;
    radio.ariaLabel = `${state.prompt}. ${image.title}`;
  }

  download() {
    if (!this.chosen) return;
    const { image, state } = this.chosen;
    const words = state.prompt.toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? ["picture"];
    const name = [...words.join("-")].slice(0, 48).join("");
    const link = { href: image.src, download: `${name}-${state.seed}.png` };
    Object.assign(document.createElement("a"), link).click();
  }

  #add() {
    const radio = document.createElement("input");
    Object.assign(radio, { type: "radio", name: "chosen", className: "unseen" });
    radio.checked = !this.#cells.length;
    const image = new Image(this.info.width, this.info.height);
    const label = document.createElement("label");
    label.append(radio, image);
    this.grid.append(label);
    return { image, radio };
  }
}

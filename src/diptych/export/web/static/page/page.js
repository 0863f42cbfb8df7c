// Ties the controls to the state, and the state to the pictures.

import { offerWords } from "./offers.js";
import { connect } from "./remote.js";
import { Results } from "./results.js";
import { countOf, fromAddress, optionsOf, rolled, startingAt, toAddress } from "./state.js";
import { acceptPictures } from "./uploads.js";
import { creditsOf, remarksOn } from "./wording.js";

/** @import { State } from "./state.js" */

const ADDRESS_PAUSE = 300; // ms. Browsers limit how often a page may change its address

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const control = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (part(id));

export async function start() {
  const model = connect(showProgress);
  const info = await model.load(new URL("..", import.meta.url).href);
  document.title = info.name;
  part("name").textContent = info.name;
  for (const textContent of creditsOf(info)) {
    part("credits").append(Object.assign(document.createElement("p"), { textContent }));
  }
  part("slot").hidden = !info.takesPictures;
  part("loading").remove();
  control("controls").disabled = false;
  new Page(model, info).openAddress();
  if (matchMedia("(hover: hover)").matches) part("prompt").focus();
}

/**
 * @param {number} loaded
 * @param {number} total
 */
function showProgress(loaded, total) {
  if (!part("loading")) return; // another file has failed
  const [some, all] = [loaded, total].map((bytes) => (bytes / 1e6).toFixed(1));
  part("stage").textContent = loaded < total ? `Loading: ${some} of ${all} MB` : "Starting";
  Object.assign(part("progress"), { max: total, value: loaded });
}

class Page {
  #state = fromAddress("", "").state;
  #remark = "";
  #drawing = false;
  #uploads = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #addressTimer;

  /**
   * @param {import("./remote.js").Calls} model
   * @param {import("../lib/diptych.js").Info} info
   */
  constructor(model, info) {
    this.model = model;
    this.info = info;
    this.results = new Results(part("results"), info);
    this.offer = offerWords(part("offers"), control("prompt"), info);

    part("prompt").oninput = () => this.#set({ ...this.#state, prompt: control("prompt").value });
    part("prompt").onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) part("roll").click();
    };
    part("roll").onclick = () => this.#set(rolled(this.#state));
    part("lock-style").onchange = () => this.#lockStyle(control("lock-style").checked);
    part("lock-content").onchange = () =>
      this.#fromChosen({ lockContent: control("lock-content").checked });
    part("pick").onclick = () => part("file").click();
    part("clear").onclick = () => {
      this.#lockStyle(false);
      part("pick").focus();
    };
    part("download").onclick = () => this.results.download();
    acceptPictures(control("file"), (file) => this.#take(file));
    addEventListener("hashchange", () => this.openAddress());
  }

  openAddress() {
    const { state, remark } = fromAddress(location.hash, this.info.prompt);
    control("prompt").value = state.prompt;
    this.offer();
    this.results.restart(countOf(state));
    this.#set(state, remark);
  }

  /**
   * A sampled style suits its prompt, so it is held together with that.
   * @param {boolean} lockStyle
   */
  #lockStyle(lockStyle) {
    const held = lockStyle ? this.results.chosen?.state : undefined;
    const stylePrompt = held?.stylePrompt ?? held?.prompt;
    this.#fromChosen({ lockStyle, stylePrompt, style: undefined });
  }

  /**
   * Start the grid anew from the chosen picture.
   * @param {Partial<State>} change
   */
  #fromChosen(change) {
    const { seed, styleSeed } = this.results.chosen?.state ?? this.#state;
    const state = { ...this.#state, seed, styleSeed, ...change };
    this.results.restart(countOf(state));
    this.#set(state);
  }

  /** @param {File | undefined} file */
  async #take(file) {
    const upload = ++this.#uploads;
    tell("", "Reading the picture…");
    try {
      if (!file) throw new Error("That is a link, not a file. Save the picture, and drop that.");
      const style = await this.model.encodeStyle(file);
      if (upload !== this.#uploads) return;
      const { style: preview, dataset } = part("preview");
      URL.revokeObjectURL(dataset.url ?? "");
      dataset.url = URL.createObjectURL(file);
      preview.backgroundImage = `url("${dataset.url}")`;
      this.#fromChosen({ style, stylePrompt: undefined, lockStyle: true });
    } catch (error) {
      if (upload === this.#uploads) tell(Object(error).message, "");
    }
  }

  /** @param {State} state */
  #set(state, remark = "") {
    this.#state = state;
    this.#remark = remark;
    control("lock-style").checked = state.lockStyle;
    control("lock-content").checked = state.lockContent;
    control("roll").disabled = countOf(state) === 1;
    part("preview").hidden = part("clear").hidden = !state.style;
    clearTimeout(this.#addressTimer);
    const address = toAddress(state);
    this.#addressTimer = setTimeout(() => history.replaceState(null, "", address), ADDRESS_PAUSE);
    this.results.fade();
    if (!this.#drawing) this.#catchUp();
  }

  /** The worker gets one picture at a time, so that none is drawn for a state that has passed. */
  async #catchUp() {
    this.#drawing = true;
    part("results").ariaBusy = "true";
    for (let drawn; drawn !== this.#state;) {
      drawn = this.#state;
      await this.#draw(drawn);
    }
    part("results").ariaBusy = "false";
    this.#drawing = false;
  }

  /** @param {State} state */
  async #draw(state) {
    if (!state.prompt.trim()) return tell("", "Type what to draw.");
    try {
      for (let index = 0; index < countOf(state); index++) {
        const own = startingAt(state, index);
        const { file, reading } = await this.model.draw(state.prompt, optionsOf(own));
        if (state !== this.#state) return;
        this.results.show(index, file, own);
        if (!index) tell("", `${this.#remark} ${remarksOn(reading, this.info)}`.trim());
        control("download").disabled = false;
      }
    } catch (error) {
      const { kind, message } = Object(error);
      const text = kind ? message : `Drawing failed: ${message}. Reload the page.`;
      if (state === this.#state) tell(text, "");
    }
  }
}

/**
 * @param {string} failure
 * @param {string} remark
 */
function tell(failure, remark) {
  for (const [id, text] of Object.entries({ failure, remark })) {
    if (part(id).textContent !== text) part(id).textContent = text; // or it is read out again
  }
}

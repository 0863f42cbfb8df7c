// What the page draws, and its form in the address.

/**
 * Picture i adds i to each seed that is not locked, as `diptych generate -n` does.
 * @typedef {object} State
 * @property {string} prompt
 * @property {bigint} seed
 * @property {bigint} styleSeed
 * @property {string} [stylePrompt] What a locked style was picked for.
 * @property {Float32Array} [style] From a dropped picture. It is not in the address.
 * @property {boolean} lockStyle
 * @property {boolean} lockContent
 */

const COUNT = 8;
const SEEDS = 1_000_000;

/**
 * @param {string} hash
 * @param {string} prompt For an address without one.
 * @returns {{state: State, remark: string}}
 */
export function fromAddress(hash, prompt) {
  const given = new URLSearchParams(hash.slice(1));
  let remark = "";
  const seedOf = (/** @type {string} */ name) => {
    const text = given.get(name);
    if (text === null) return;
    if (/^\d{1,100}$/.test(text)) return BigInt(text);
    remark = `The address's ${name} is no whole number of 0 or more, so it is left out.`;
  };
  const seed = seedOf("seed") ?? 0n;
  const locks = given.getAll("lock");
  const state = {
    prompt: given.get("prompt") ?? prompt,
    seed,
    styleSeed: seedOf("style_seed") ?? seed,
    stylePrompt: given.get("style_prompt") ?? undefined,
    lockStyle: locks.includes("style"),
    lockContent: locks.includes("content"),
  };
  return { state, remark };
}

/** @param {State} state */
export function toAddress({ prompt, seed, styleSeed, stylePrompt, style, lockStyle, lockContent }) {
  const fields = new URLSearchParams({ prompt, seed: `${seed}` });
  if (!style) {
    if (styleSeed !== seed) fields.set("style_seed", `${styleSeed}`);
    if (stylePrompt !== undefined) fields.set("style_prompt", stylePrompt);
    if (lockStyle) fields.append("lock", "style");
  }
  if (lockContent) fields.append("lock", "content");
  return `#${fields.toString().replaceAll("+", "%20")}`;
}

/** @param {State} state */
export function countOf(state) {
  return state.lockStyle && state.lockContent ? 1 : COUNT;
}

/**
 * The state whose first picture is picture `index` of this one.
 * @param {State} state
 * @param {number} index
 * @returns {State}
 */
export function startingAt(state, index) {
  const step = (/** @type {boolean} */ locked) => BigInt(locked ? 0 : index);
  const seed = state.seed + step(state.lockContent);
  return { ...state, seed, styleSeed: state.styleSeed + step(state.lockStyle) };
}

/**
 * What `generate` takes for a state's first picture.
 * @param {State} state
 */
export function optionsOf({ seed, styleSeed, stylePrompt, style }) {
  if (style) return { seed, style };
  return { seed, stylePrompt, styleSeed: styleSeed === seed ? undefined : styleSeed };
}

/**
 * @param {State} state
 * @returns {State}
 */
export function rolled(state) {
  const fresh = BigInt(Math.floor(Math.random() * SEEDS));
  const seed = state.lockContent ? state.seed : fresh;
  return { ...state, seed, styleSeed: state.lockStyle ? state.styleSeed : fresh };
}

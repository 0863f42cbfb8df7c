// From a prompt to the inputs of the text encoder.

import { DiptychError } from "./errors.js";
import { once } from "./files.js";
import { Tensor } from "./onnxruntime.js";
import { Tokenizer } from "./tokenizers.js";
import { Reader } from "./words.js";

/**
 * @import { Reading } from "./diptych.js"
 * @import { Site } from "./files.js"
 * @typedef {{tokens: number[], width: number, rows: number}} Table As `shards.py` stores it.
 * @typedef {object} Stored
 * @property {{padding: {strategy: {Fixed?: number}}}} tokenizer
 * @property {import("./words.js").Tables | null} words
 * @property {Table | null} table
 */

export class Text {
  /**
   * @param {Site} site
   * @param {Stored} stored
   */
  constructor(site, { tokenizer, words, table }) {
    this.manifest = site.manifest;
    this.tokenizer = new Tokenizer(tokenizer, {});
    this.fixedLength = tokenizer.padding.strategy.Fixed;
    this.reader = words && new Reader(words, (word) => this.tokenizer.tokenize(word));
    this.embed = table && embedder(site, table);
  }

  /**
   * @param {string} prompt
   * @returns {Reading}
   */
  read(prompt) {
    const longest = this.manifest.longest_prompt;
    if (typeof prompt !== "string" || !prompt.isWellFormed()) {
      throw new DiptychError("prompt", "The prompt is not Unicode text. Type it again.");
    }
    if (prompt.length > 2 * longest || [...prompt].length > longest) {
      throw new DiptychError("prompt", `A prompt may have ${longest} characters. Shorten it.`);
    }
    if (!/[^\p{C}\p{Z}]/u.test(prompt)) {
      throw new DiptychError("prompt", "The prompt is empty. Say what to draw.");
    }
    const asTyped = { prompt, unknown: [], synonyms: [], inherited: [], refused: false };
    return this.reader?.read(prompt) ?? asTyped;
  }

  /**
   * `read`, of a prompt that is to be drawn.
   * @param {string} prompt
   */
  check(prompt) {
    const reading = this.read(prompt);
    if (!reading.refused) return reading;
    const shown = prompt.replace(/^(.{80}).+/su, "$1…");
    throw new DiptychError(
      "prompt",
      `This model learned no word that tells it what to draw for "${shown}". ` +
        `Try words that it learned, such as: ${this.manifest.offered.slice(0, 6).join(", ")}.`,
    );
  }

  /**
   * @param {Reading} reading
   * @returns {Promise<Record<string, Tensor>>}
   */
  async inputs({ prompt }) {
    const tokens = this.tokenizer.encode(prompt).ids.slice(0, this.fixedLength);
    const length = this.fixedLength ?? tokens.length;
    const row = (/** @type {(at: number) => number} */ value) => {
      const values = BigInt64Array.from({ length }, (_, at) =>
        BigInt(at < tokens.length ? value(at) : 0),
      );
      return new Tensor("int64", values, [1, length]);
    };
    const mask = row(() => 1);
    if (!this.embed) return { ids: row((at) => tokens[at]), mask };
    return { ids: row((at) => at), mask, table: await this.embed(tokens) };
  }
}

/**
 * Gives the embeddings of tokens. It fetches each shard when it first needs it. A token that the
 * site lacks gets the first row, which is that of unreadable text.
 * @param {Site} site
 * @param {Table} table
 */
function embedder(site, { tokens: held, width, rows }) {
  const places = new Map(held.map((token, place) => [token, place]));
  const shards = Array.from({ length: Math.ceil(held.length / rows) }, (_, number) =>
    once(() => site.read(`model/tokens/${number}.bin`)),
  );
  return async (/** @type {number[]} */ tokens) => {
    const values = new Float32Array(tokens.length * width);
    const fill = async (/** @type {number} */ token, /** @type {number} */ at) => {
      const place = places.get(token) ?? 0;
      const { buffer } = await shards[Math.floor(place / rows)]();
      const count = buffer.byteLength / 4 / (2 + width);
      const row = place % rows;
      const [start, step] = new Float32Array(buffer, 8 * row, 2);
      const steps = new Uint32Array(buffer, 8 * count + 4 * width * row, width);
      values.set(
        Float32Array.from(steps, (n) => start + n * step),
        at * width,
      );
    };
    await Promise.all(tokens.map(fill));
    return new Tensor("float32", values, [tokens.length, width]);
  };
}

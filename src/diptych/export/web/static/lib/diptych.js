// A Diptych model in a browser or in Node.js. `diptych.d.ts` describes it.

import { DiptychError } from "./errors.js";
import { once, Site } from "./files.js";
import { noise } from "./noise.js";
import { env, InferenceSession, Tensor } from "./onnxruntime.js";
import { toPixels, toPlanes } from "./pictures.js";
import { png } from "./png.js";
import { Text } from "./text.js";

/** @import * as Types from "./diptych.js" */

export { DiptychError };

const RUNTIME = "lib/onnxruntime.bin";
const ENCODER = "model/picture_encoder.bin";
const GRAPHS = ["model/text_encoder.bin", "model/sampler.bin", "model/generator.bin"];
const [STYLE_NOISE, CONTENT_NOISE] = [0, 1];
const OPTIONS = ["seed", "styleSeed", "stylePrompt", "style"];

let started = false;

/** @type {typeof Types.load} */
export async function load(url, { onProgress } = {}) {
  const site = await Site.open(url);
  const names = ["model/text.bin", ...GRAPHS, ...(started ? [] : [RUNTIME])];
  const total = names.reduce((sum, name) => sum + site.manifest.files[name].bytes, 0);
  const arrived = names.map(() => 0);
  const reading = names.map((name, at) =>
    site.read(name, (bytes) => {
      arrived[at] = bytes;
      onProgress?.(
        arrived.reduce((sum, part) => sum + part),
        total,
      );
    }),
  );
  const [text, ...graphs] = await Promise.all(reading);
  const [runtime] = graphs.splice(GRAPHS.length);
  // More threads would need headers that a static host does not send.
  if (!started) Object.assign(env.wasm, { wasmBinary: runtime, numThreads: 1 });
  started = true;
  const sessions = [];
  for (const graph of graphs) sessions.push(await open(graph));
  return new Model(site, new Text(site, JSON.parse(new TextDecoder().decode(text))), sessions);
}

/** @implements {Types.Model} */
class Model {
  #manifest;
  #text;
  #textEncoder;
  #sampler;
  #generator;
  #pictureEncoder;

  /**
   * @param {Site} site
   * @param {Text} text
   * @param {InferenceSession[]} sessions Of the `GRAPHS`.
   */
  constructor(site, text, sessions) {
    this.#manifest = site.manifest;
    this.#text = text;
    this.#textEncoder = sessions[0];
    this.#sampler = sessions[1];
    this.#generator = sessions[2];
    this.#pictureEncoder = once(async () => open(await site.read(ENCODER)));
    const { name, width, height, prompt, offered, credits, pretrained } = site.manifest;
    this.info = {
      ...{ name, width, height, prompt, offered, credits, pretrained },
      transparent: site.manifest.channels === 4,
      pixelArt: site.manifest.pixel_art,
      takesPictures: ENCODER in site.manifest.files,
      words: text.reader?.meaningful ?? [],
      multilingual: text.reader?.tables.multilingual ?? false,
    };
  }

  /** @param {string} prompt */
  read(prompt) {
    return this.#text.read(prompt);
  }

  /**
   * @param {string} prompt
   * @param {Types.GenerateOptions} [options]
   */
  async generate(prompt, options = {}) {
    const { seed = 0, styleSeed, stylePrompt, style: given } = options;
    const stray = Object.keys(options).find((name) => !OPTIONS.includes(name));
    if (stray) {
      throw new DiptychError("argument", `There is no option ${stray}. Use ${OPTIONS.join(", ")}.`);
    }
    if (given && stylePrompt !== undefined) {
      throw new DiptychError("argument", "A style prompt is for sampled styles. Leave one out.");
    }
    const seeds = [whole("seed", seed), whole("styleSeed", styleSeed ?? seed)];
    const reading = this.#text.check(prompt);
    const suited = stylePrompt === undefined ? reading : this.#text.check(stylePrompt);
    const drawn = noise(CONTENT_NOISE, seeds[0], this.#manifest.content_size);
    const content = await this.#content(reading, drawn);
    const style = await (given ? this.#givenStyle(given) : this.#sampleStyle(seeds[1], suited));
    const planes = await run(this.#generator, { style: row(style), content: row(content) });
    const pixels = toPixels(planes, this.#manifest);
    const notes = { prompt, seed, style_seed: styleSeed, style_prompt: stylePrompt };
    return { ...pixels, reading, png: () => png(pixels, this.#manifest.channels, notes) };
  }

  /** @param {Types.Source} source */
  async encodeStyle(source) {
    if (!this.info.takesPictures) {
      throw new DiptychError("picture", "This model takes no style from a picture. Use a seed.");
    }
    const { channels, height, width } = this.#manifest;
    const planes = await toPlanes(source, this.#manifest);
    const picture = new Tensor("float32", planes, [1, channels, height, width]);
    return run(await this.#pictureEncoder(), { picture });
  }

  /**
   * @param {Types.Reading} reading
   * @param {Float32Array} drawn Zeros give the typical content.
   */
  async #content(reading, drawn) {
    return run(this.#textEncoder, { ...(await this.#text.inputs(reading)), noise: row(drawn) });
  }

  /**
   * @param {bigint} seed
   * @param {Types.Reading} suited
   */
  async #sampleStyle(seed, suited) {
    const inputs = { noise: row(noise(STYLE_NOISE, seed, this.#manifest.style_noise_size)) };
    if (!this.#sampler.inputNames.includes("content")) return run(this.#sampler, inputs);
    const typical = await this.#content(suited, new Float32Array(this.#manifest.content_size));
    return run(this.#sampler, { ...inputs, content: row(typical) });
  }

  /** @param {Types.Source | Float32Array} style */
  async #givenStyle(style) {
    if (!(style instanceof Float32Array)) return this.encodeStyle(style);
    if (style.length === this.#manifest.style_size) return style;
    throw new DiptychError("argument", "That style is another model's. Encode its picture again.");
  }
}

/** @param {Uint8Array} graph */
function open(graph) {
  return InferenceSession.create(graph, { logSeverityLevel: 3 });
}

/**
 * @param {InferenceSession} session
 * @param {Record<string, Tensor>} inputs
 */
async function run(session, inputs) {
  const [output] = Object.values(await session.run(inputs));
  return /** @type {Float32Array} */ (output.data);
}

/** @param {Float32Array} values */
function row(values) {
  return new Tensor("float32", values, [1, values.length]);
}

/**
 * @param {string} name
 * @param {number | bigint} value
 */
function whole(name, value) {
  if ((typeof value === "bigint" || Number.isSafeInteger(value)) && value >= 0)
    return BigInt(value);
  throw new DiptychError("argument", `${name} is ${value}. Use a whole number of 0 or more.`);
}

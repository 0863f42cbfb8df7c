// The model runs here, so that the page is never blocked.

import { load } from "../lib/diptych.js";

/** @import { GenerateOptions, Model } from "../lib/diptych.js" */

/** @type {Model} */
let model;

export const calls = {
  /** @param {string} url */
  async load(url) {
    model = await load(url, { onProgress: (loaded, total) => postMessage({ loaded, total }) });
    return model.info;
  },

  /**
   * @param {string} prompt
   * @param {GenerateOptions} options
   */
  async draw(prompt, options) {
    const picture = await model.generate(prompt, options);
    return { file: await picture.png(), reading: picture.reading };
  },

  /** @param {Blob} file */
  encodeStyle: (file) => model.encodeStyle(file),
};

addEventListener("message", async ({ data: { name, values }, ports: [reply] }) => {
  try {
    const call = calls[/** @type {keyof typeof calls} */ (name)];
    reply.postMessage({ result: await Reflect.apply(call, undefined, values) });
  } catch (error) {
    const { kind, message = String(error) } = Object(error);
    reply.postMessage({ error: { kind, message } });
  }
});

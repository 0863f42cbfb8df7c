// Between pictures and the planes in [-1, 1] that the graphs take and give.

import { DiptychError } from "./errors.js";

/**
 * @import { Pixels, Source } from "./diptych.js"
 * @import { Manifest } from "./files.js"
 */

/**
 * @param {Float32Array} planes
 * @param {Manifest} frame
 * @returns {Pixels}
 */
export function toPixels(planes, { width, height, channels }) {
  const area = width * height;
  const data = new Uint8ClampedArray(4 * area).fill(255);
  for (let channel = 0; channel < channels; channel++) {
    for (let at = 0; at < area; at++) {
      data[4 * at + channel] = (planes[channel * area + at] + 1) * 127.5;
    }
  }
  return { width, height, data };
}

/**
 * A transparent model takes black where a picture is clear, and any other takes it on white.
 * @param {Source} source
 * @param {Manifest} frame
 */
export async function toPlanes(source, frame) {
  const { width, height, channels } = frame;
  const area = width * height;
  const given = /** @type {Partial<Pixels>} */ (Object(source));
  const ready = given.width === width && given.height === height && given.data?.length === 4 * area;
  const data = ready && given.data ? given.data : fit(await decode(source, frame), frame);
  return Float32Array.from({ length: channels * area }, (_, index) => {
    const pixel = 4 * (index % area);
    const [level, alpha] = [data[pixel + Math.floor(index / area)], data[pixel + 3]];
    return (channels === 4 ? alpha && level : 255 - ((255 - level) * alpha) / 255) / 127.5 - 1;
  });
}

/**
 * @param {Source} source
 * @param {Manifest} frame
 */
async function decode(source, { width, height, largest_picture: largest }) {
  if (!globalThis.createImageBitmap) {
    const wanted = `{width, height, data} with ${width}×${height} RGBA pixels`;
    throw new DiptychError("picture", `Only a browser decodes pictures. Here, give ${wanted}.`);
  }
  if (source instanceof Blob && source.size > largest) {
    const limit = `${largest / 2 ** 20} MiB`;
    throw new DiptychError("picture", `That file is larger than ${limit}. Scale the picture down.`);
  }
  try {
    return await createImageBitmap(
      "data" in source ? new ImageData(source.data, source.width, source.height) : source,
    );
  } catch (cause) {
    const message = "That is no picture that this browser can read. Use a JPEG, PNG or WebP file.";
    throw new DiptychError("picture", message, { cause });
  }
}

/**
 * The centre is cut out for a model that crops. For any other, a cut-out gets a clear border, and
 * an opaque picture is stretched.
 * @param {ImageBitmap} bitmap
 * @param {Manifest} frame
 */
function fit(bitmap, { width, height, channels, crop, pixel_art: pixelArt }) {
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (!context) throw new DiptychError("picture", "This browser has no canvas. Use another.");
  context.imageSmoothingEnabled = !pixelArt;
  context.imageSmoothingQuality = "high";
  const draw = (/** @type {number} */ across, /** @type {number} */ down) => {
    context.clearRect(0, 0, width, height);
    context.drawImage(bitmap, (width - across) >> 1, (height - down) >> 1, across, down);
    return context.getImageData(0, 0, width, height).data;
  };
  const stretched = draw(width, height);
  const cutOut = channels === 4 && stretched.some((level, at) => at % 4 === 3 && level === 0);
  const scale = (crop ? Math.max : Math.min)(width / bitmap.width, height / bitmap.height);
  const [across, down] = [bitmap.width, bitmap.height].map((n) => Math.round(n * scale) || 1);
  const data = crop || cutOut ? draw(across, down) : stretched;
  bitmap.close();
  return data;
}

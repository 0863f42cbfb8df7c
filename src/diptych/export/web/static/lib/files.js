// Fetching a site's files, and undoing `packing.py`.

import { DiptychError } from "./errors.js";

/**
 * @typedef {object} Manifest
 * @property {string} kind
 * @property {string} name
 * @property {string} prompt
 * @property {string[]} offered
 * @property {string[]} credits
 * @property {string[]} pretrained
 * @property {number} width
 * @property {number} height
 * @property {number} channels
 * @property {boolean} crop
 * @property {boolean} pixel_art
 * @property {number} style_size
 * @property {number} style_noise_size
 * @property {number} content_size
 * @property {number} longest_prompt
 * @property {number} largest_picture
 * @property {Record<string, {bytes: number, crc32: number}>} files
 */

/** @type {typeof process.getBuiltinModule | undefined} */
const node = globalThis.process?.getBuiltinModule;

export class Site {
  /** @param {string | URL} url Its folder, or its page. */
  static async open(url) {
    const base = folderOf(url);
    const manifest = await explained("site.json", async () => {
      const found = await (await get(new URL("site.json", base), "no-cache")).json();
      if (found.kind !== "Diptych web export") throw new Error("it is not Diptych's");
      return found;
    });
    return new Site(base, manifest);
  }

  /**
   * @param {URL} base
   * @param {Manifest} manifest
   */
  constructor(base, manifest) {
    this.base = base;
    this.manifest = manifest;
  }

  /**
   * @param {string} name
   * @param {(bytes: number) => void} [onProgress] Told how much of the file has arrived.
   */
  read(name, onProgress) {
    const { bytes, crc32 } = this.manifest.files[name];
    // The checksum keeps a cache from mixing the files of two exports.
    const url = new URL(`${name}?${crc32}`, this.base);
    const attempt = async (/** @type {RequestCache} */ cache) =>
      unpack(await get(url, cache), bytes, onProgress);
    // A cache may hold the very copy that was cut off.
    return explained(name, () => attempt("default").catch(() => attempt("reload")));
  }
}

/**
 * The result of `make`, which is made on first use, and again only if it failed.
 * @template T
 * @param {() => Promise<T>} make
 */
export function once(make) {
  /** @type {Promise<T> | undefined} */
  let result;
  return () => {
    result ??= make().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}

/** @param {string | URL} url */
function folderOf(url) {
  const isPath = node && typeof url === "string" && !/^(https?|file):/.test(url);
  const base = isPath
    ? new URL(node("node:url").pathToFileURL(url).href)
    : new URL(url, globalThis.location?.href);
  if (base.protocol === "file:" && !node) {
    throw new DiptychError("download", "A browser loads no model from file://. Serve the folder.");
  }
  base.pathname = base.pathname.replace(/(\/index\.html|\/)?$/, "/");
  return base;
}

/**
 * @param {URL} url
 * @param {RequestCache} cache
 */
async function get(url, cache) {
  if (url.protocol === "file:" && node) {
    return new Response(await node("node:fs/promises").readFile(url));
  }
  const response = await fetch(url, { cache });
  if (!response.ok) throw new Error(`the host answered ${response.status}`);
  return response;
}

/**
 * @param {Response} response
 * @param {number} length As the manifest has it.
 * @param {(bytes: number) => void} [onProgress]
 */
async function unpack(response, length, onProgress) {
  let arrived = 0;
  const counter = new TransformStream({
    transform(chunk, controller) {
      arrived += chunk.length;
      onProgress?.(arrived);
      controller.enqueue(chunk);
    },
  });
  const stream = response.body?.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer().catch((cause) => {
    throw new Error("it is cut off or damaged", { cause });
  });
  if (arrived !== length) throw new Error("it belongs to another export of the site");
  const [planes] = new Uint8Array(buffer, 0, 1);
  const stored = new Uint8Array(buffer, 1);
  if (planes === 1) return stored;
  const bytes = new Uint8Array(stored.length);
  for (let plane = 0, from = 0; plane < planes; plane++) {
    for (let to = plane; to < bytes.length; to += planes) bytes[to] = stored[from++];
  }
  return bytes;
}

/**
 * @template T
 * @param {string} name
 * @param {() => Promise<T>} fetching
 */
async function explained(name, fetching) {
  try {
    return await fetching();
  } catch (cause) {
    const why = cause instanceof SyntaxError ? "it is cut off or damaged" : Object(cause).message;
    const step = "Check the connection, and reload. If the site is yours, upload all of it anew.";
    throw new DiptychError("download", `${name} did not load: ${why}. ${step}`, { cause });
  }
}

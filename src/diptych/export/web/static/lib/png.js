// A PNG file with text. A canvas writes none, changes the colours of soft edges, and is not in Node.js.

const utf8 = (/** @type {string} */ text) => new TextEncoder().encode(text);

/**
 * @param {import("./diptych.js").Pixels} pixels
 * @param {number} channels With 3, alpha is left out.
 * @param {Record<string, unknown>} notes Those that are undefined are left out.
 */
export async function png({ width, height, data }, channels, notes) {
  const stride = 1 + channels * width; // a row starts with its filter, which is 0 for none
  const rows = new Uint8Array(stride * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      for (let channel = 0; channel < channels; channel++) {
        rows[y * stride + 1 + channels * x + channel] = data[4 * (y * width + x) + channel];
      }
    }
  }
  const deflated = new Response(rows).body?.pipeThrough(new CompressionStream("deflate"));
  const header = Uint8Array.of(...word(width), ...word(height), 8, channels === 4 ? 6 : 2, 0, 0, 0);
  const texts = Object.entries(notes).filter(([, value]) => value !== undefined);
  const parts = [
    Uint8Array.of(0x89, ...utf8("PNG\r\n\x1a\n")),
    ...chunk("IHDR", header),
    ...texts.flatMap(([key, value]) => chunk("iTXt", utf8(`${key}\0\0\0\0\0${value}`))),
    ...chunk("IDAT", await new Response(deflated).bytes()),
    ...chunk("IEND", new Uint8Array()),
  ];
  return new Blob(parts, { type: "image/png" });
}

/**
 * @param {string} type
 * @param {Uint8Array<ArrayBuffer>} body
 */
function chunk(type, body) {
  const name = utf8(type);
  let crc = -1;
  for (const part of [name, body]) {
    for (let at = 0; at < part.length; at++) {
      crc ^= part[at];
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
    }
  }
  return [word(body.length), name, body, word(~crc)];
}

/** @param {number} value */
function word(value) {
  return Uint8Array.of(value >> 24, value >> 16, value >> 8, value);
}

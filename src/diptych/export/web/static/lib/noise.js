// The numbers of NumPy's `default_rng([stream, seed]).standard_normal(size, float32)`, so that a
// seed means here what it means in Python.

const { fround, imul } = Math;

/**
 * @param {number} stream
 * @param {bigint} seed
 * @param {number} size
 */
export function noise(stream, seed, size) {
  const entropy = [stream];
  for (let rest = seed; rest || entropy.length === 1; rest >>= 32n) {
    entropy.push(Number(rest & 0xffffffffn));
  }
  const source = pcg64(...seedSequence(entropy));
  const next = () => source.next().value;
  return Float32Array.from({ length: size }, () => normal(next));
}

/**
 * O'Neill's hash of 32-bit words into two numbers of 128 bits.
 * @param {number[]} entropy
 * @returns {[bigint, bigint]}
 */
function seedSequence(entropy) {
  const fold = (/** @type {number} */ word) => (word ^ (word >>> 16)) >>> 0;
  /** @type {(key: number, factor: number) => (word: number) => number} */
  const hasher = (key, factor) => (word) => {
    const keyed = word ^ key;
    key = imul(key, factor);
    return fold(imul(keyed, key));
  };
  const absorb = hasher(0x43b0d7e5, 0x931e8875);
  const slots = [0, 1, 2, 3];
  const pool = slots.map((slot) => absorb(entropy[slot] ?? 0));
  /** @type {(slot: number, word: number) => void} */
  const stir = (slot, word) => {
    pool[slot] = fold(imul(0xca01f9dd, pool[slot]) - imul(0x4973f715, absorb(word)));
  };
  for (const from of slots) for (const to of slots) if (to !== from) stir(to, pool[from]);
  for (const word of entropy.slice(slots.length)) for (const to of slots) stir(to, word);

  const emit = hasher(0x8b51f9dd, 0x58f38ded);
  const wide = () => {
    const [a, b, c, d] = pool.map((word) => BigInt(emit(word)));
    return (b << 96n) | (a << 64n) | (d << 32n) | c;
  };
  return [wide(), wide()];
}

/**
 * The halves of each output of O'Neill's PCG XSL RR 128/64, the lower first.
 * @param {bigint} start
 * @param {bigint} sequence
 * @returns {Generator<number, never>}
 */
function* pcg64(start, sequence) {
  const increment = 2n * sequence + 1n;
  const after = (/** @type {bigint} */ state) =>
    BigInt.asUintN(128, state * 0x2360ed051fc65da44385df649fccf645n + increment);
  for (let state = after(after(increment + start)); ; state = after(state)) {
    const folded = BigInt.asUintN(64, state ^ (state >> 64n));
    const turned = (folded | (folded << 64n)) >> (state >> 122n);
    yield Number(turned & 0xffffffffn);
    yield Number((turned >> 32n) & 0xffffffffn);
  }
}

// Marsaglia and Tsang's ziggurat: 256 layers of one area, which cover the bell's right half.
const TAIL = 3.654152885361009;
const AREA = 0.004928673233974655;
const STEPS = 2 ** 23;
const bell = (/** @type {number} */ x) => Math.exp(-0.5 * x * x);

/** Layer 1 is the top one. Layer 0 lies below layer 255, and stands for the tail too. */
const LAYERS = (() => {
  const widths = [TAIL];
  while (widths.length < 255) {
    widths.unshift(Math.sqrt(-2 * Math.log(AREA / widths[0] + bell(widths[0]))));
  }
  return [AREA / bell(TAIL), ...widths].map((width, layer) => {
    const inner = layer ? (widths[layer - 2] ?? 0) : TAIL;
    return {
      step: fround(width / STEPS),
      sure: Math.round((STEPS * inner) / width),
      floor: fround(bell(width)),
      ceiling: fround(bell(inner)),
    };
  });
})();

/**
 * Each rounding to float32 is one that NumPy makes.
 * @param {() => number} next
 */
function normal(next) {
  const uniform = () => (next() >>> 8) / 2 ** 24;
  const exponential = () => fround(-Math.log1p(-uniform()));
  for (;;) {
    const bits = next();
    const layer = bits & 255;
    const steps = bits >>> 9;
    const { step, sure, floor, ceiling } = LAYERS[layer];
    const x = fround(steps * step) * (bits & 256 ? -1 : 1);
    if (steps < sure) return x;
    while (layer === 0) {
      const beyond = fround(fround(1 / TAIL) * exponential());
      if (2 * exponential() > fround(beyond * beyond)) {
        return (fround(TAIL) + beyond) * (steps & 256 ? -1 : 1);
      }
    }
    if (fround(fround(fround(ceiling - floor) * uniform()) + floor) < bell(x)) return x;
  }
}

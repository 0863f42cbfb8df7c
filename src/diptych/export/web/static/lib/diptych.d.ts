/** Open the site that `diptych export --web` wrote. In Node.js, `url` may be a folder's path. */
export function load(url: string | URL, options?: LoadOptions): Promise<Model>;

/** A failure whose message names the cause and the next step. */
export class DiptychError extends Error {
  /** What is at fault: the prompt or another argument, the style picture, or a download. */
  readonly kind: "prompt" | "argument" | "picture" | "download";
  constructor(kind: DiptychError["kind"], message: string, options?: ErrorOptions);
}

export interface LoadOptions {
  /** Told of the bytes that have arrived, and of all that the first picture needs. */
  onProgress?: (loaded: number, total: number) => void;
}

export interface Model {
  readonly info: Info;
  /** Draw what `diptych generate` draws, or refuse what it refuses. */
  generate(prompt: string, options?: GenerateOptions): Promise<Picture>;
  /** What `generate` would make of a prompt's words. */
  read(prompt: string): Reading;
  /** The style of a picture, to give to `generate` many times. */
  encodeStyle(picture: Source): Promise<Float32Array>;
}

export interface Info {
  name: string;
  width: number;
  height: number;
  transparent: boolean;
  pixelArt: boolean;
  /** Whether it can take a style from a picture. */
  takesPictures: boolean;
  /** A prompt to begin with. It may be empty. */
  prompt: string;
  /** All the words that it learned, the commonest first. Empty if it has no list. */
  words: string[];
  /** A few of them to offer. */
  offered: string[];
  /** Whether it gets every prompt as it is typed, since it may know a word by its translation. */
  multilingual: boolean;
  /** The source and the licence of its data, and of the data behind any model it started from. */
  credits: string[];
  /** The Hugging Face repos whose weights it has parts of. */
  pretrained: string[];
}

export interface GenerateOptions {
  /** A whole number of 0 or more. It is 0 by default. */
  seed?: number | bigint;
  /** The seed of the sampled style, if it is not `seed`. */
  styleSeed?: number | bigint;
  /** What the sampled style should suit, if not the prompt. */
  stylePrompt?: string;
  /** The layout to follow in place of a sampled one: a picture, or its `encodeStyle`. */
  style?: Source | Float32Array;
}

/** Rows of RGBA bytes, with straight alpha, as in an `ImageData`. */
export interface Pixels {
  width: number;
  height: number;
  data: Uint8ClampedArray<ArrayBuffer>;
}

/** Node.js cannot decode or resize pictures, so there it is pixels of the model's own size. */
export type Source = Pixels | ImageBitmapSource;

export interface Picture extends Pixels {
  reading: Reading;
  /** As a PNG file, with the prompt and the seeds as its text. */
  png(): Promise<Blob>;
}

export interface Reading {
  /** As the text encoder gets it. */
  prompt: string;
  /** The words that the model did not learn. They are left out, unless it is multilingual. */
  unknown: string[];
  /** Pairs of a word and the learned one that is read in its place. */
  synonyms: [string, string][];
  /** Words that only a model that it started from learned. */
  inherited: string[];
  /** Whether it has no learned word. */
  refused: boolean;
}

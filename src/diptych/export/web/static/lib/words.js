// `inference/words/reading.py` and `lookup.py`, whose knowledge comes from `word_tables.py`.

import { Spelling } from "./spelling.js";

/**
 * @import { Reading } from "./diptych.js"
 * @import { Pairs, Rules, Span } from "./spelling.js"
 * @typedef {{words: string[], spellings: Pairs}} List
 * @typedef {{kind: "filler" | "learned" | "inherited" | "synonym" | "unknown", read: string}} Match
 * @typedef {object} Tables
 * @property {Rules} spelling
 * @property {string[]} fillers
 * @property {string[]} bare
 * @property {boolean} multilingual
 * @property {List} own
 * @property {List} inherited
 * @property {[string[], string | null][]} groups Each with the learned word that stands for it.
 * @property {number} stem
 * @property {number} ending
 * @property {Pairs} nearest By token.
 */

export class Reader {
  /**
   * @param {Tables} tables
   * @param {(word: string) => string[]} tokenize
   */
  constructor(tables, tokenize) {
    this.tables = tables;
    this.tokenize = tokenize;
    this.spelling = new Spelling(tables.spelling);
    this.fillers = new Set(tables.fillers);
    this.nearest = new Map(tables.nearest);
    this.ownForm = this.#formFinder(tables.own);
    this.inheritedForm = this.#formFinder(tables.inherited);
    this.meaningful = tables.own.words.filter((word) => !this.fillers.has(word));
  }

  /**
   * @param {string} typed
   * @returns {Reading}
   */
  read(typed) {
    const matches = [...this.#matches(typed)];
    const seen = [...new Map(matches.map((match) => [match.word, match])).values()];
    const ofKind = (/** @type {Match["kind"]} */ kind) => seen.filter((m) => m.kind === kind);
    const { multilingual, bare } = this.tables;
    const empty = matches.every(({ kind }) => kind === "filler" || kind === "unknown");
    const caption = matches.length > 0 && matches.every(({ read }) => bare.includes(read));
    const refused = empty && !caption && !multilingual;
    return {
      prompt: refused || multilingual ? typed : this.#rewritten(typed, matches),
      unknown: ofKind("unknown").map(({ word }) => word),
      synonyms: ofKind("synonym").map(({ word, read }) => [word, read]),
      inherited: ofKind("inherited").map(({ word }) => word),
      refused,
    };
  }

  /**
   * @param {string} prompt
   * @param {(Span & Match)[]} matches
   */
  #rewritten(prompt, matches) {
    const { left_out: leftOut } = this.tables.spelling;
    const marked = matches.reduceRight(
      (text, { kind, read, start, end }) =>
        text.slice(0, start) + (kind === "unknown" ? leftOut : read) + text.slice(end),
      prompt,
    );
    return this.spelling.closeGaps(marked);
  }

  /**
   * Two words make one if the captions join them, as in "longsleeve".
   * @param {string} prompt
   * @returns {Generator<Span & Match>}
   */
  *#matches(prompt) {
    const words = this.spelling
      .findWords(prompt)
      .flatMap((span) =>
        span.word.includes("-") && !this.ownForm(span.word)
          ? this.spelling.findWords(
              prompt.slice(span.start, span.end).replaceAll("-", " "),
              span.start,
            )
          : span,
      )
      .map((span) => ({ ...span, ...this.#match(span.word) }));
    for (let at = 0; at < words.length; at++) {
      const [first, second] = words.slice(at, at + 2);
      const kinds = [first.kind, second?.kind];
      const apart = kinds.includes("filler") || kinds.every((kind) => kind === "learned");
      const adjacent = second && prompt.slice(first.end, second.start) === " ";
      const read = adjacent && !apart && this.ownForm(first.word + second.word);
      if (read) {
        const word = `${first.word} ${second.word}`;
        yield { word, start: first.start, end: second.end, kind: "learned", read };
        at++;
      } else {
        yield first;
      }
    }
  }

  /**
   * @param {string} word
   * @returns {Match}
   */
  #match(word) {
    if (this.fillers.has(word)) return { kind: "filler", read: word };
    const form = this.ownForm(word);
    if (form) return { kind: "learned", read: form };
    const synonym = !this.tables.multilingual && this.#synonym(word);
    if (synonym) return { kind: "synonym", read: synonym };
    const inherited = this.inheritedForm(word);
    return inherited ? { kind: "inherited", read: inherited } : { kind: "unknown", read: word };
  }

  /** @param {string} word */
  #synonym(word) {
    const forms = this.spelling.forms(word);
    const group = this.tables.groups.find(([words]) => forms.some((form) => words.includes(form)));
    const token = /^\p{L}{3,}$/u.test(word) ? this.tokenize(word).join(" ") : "";
    return group?.[1] ?? this.#inflected(word) ?? this.nearest.get(token);
  }

  /**
   * For languages such as Russian, a learned word with another ending.
   * @param {string} word
   */
  #inflected(word) {
    const letters = [...word];
    const { stem: shortest, ending } = this.tables;
    if (/^\p{ASCII}*$/u.test(this.spelling.plain(word)) || letters.length < shortest) return;
    const length = Math.max(shortest, letters.length - ending);
    const stem = letters.slice(0, length).join("");
    return this.meaningful.find((w) => w.startsWith(stem) && [...w].length <= length + ending);
  }

  /**
   * @param {List} list
   * @returns {(word: string) => string | undefined} Gives a word as the captions write it.
   */
  #formFinder(list) {
    const words = new Set(list.words);
    const spellings = new Map(list.spellings);
    return (word) =>
      words.has(word)
        ? word
        : this.spelling
            .forms(word)
            .map((form) => spellings.get(form))
            .find(Boolean);
  }
}

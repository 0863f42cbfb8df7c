// `inference/words/spelling.py`, whose rules come as tables.

/**
 * @typedef {[string, string][]} Pairs
 * @typedef {{word: string, start: number, end: number}} Span
 * @typedef {{no_plurals: string[]} & Record<"word" | "gap" | "left_out" | "accents", string>
 *   & Record<"folds" | "american" | "british" | "endings" | "irregular", Pairs>} Rules
 */

export class Spelling {
  /** @param {Rules} rules */
  constructor(rules) {
    const compiled = (/** @type {Pairs} */ pairs) =>
      pairs.map(([from, to]) => ({ from: new RegExp(from, "gu"), to }));
    this.word = new RegExp(rules.word, "giv");
    this.gap = new RegExp(rules.gap, "giv");
    this.accents = new RegExp(rules.accents, "gu");
    this.british = compiled(rules.british);
    this.endings = compiled(rules.endings);
    this.folds = new Map(rules.folds);
    this.american = new Map(rules.american);
    this.irregular = new Map(rules.irregular);
    this.noPlurals = new Set(rules.no_plurals);
  }

  /**
   * @param {string} text
   * @param {number} [offset] Where the text starts in the prompt.
   * @returns {Span[]}
   */
  findWords(text, offset = 0) {
    return [...text.matchAll(this.word)]
      .filter(([typed]) => !"'’".includes(typed[0]))
      .map(({ 0: typed, index }) => ({
        word: typed.toLowerCase().normalize("NFC"),
        start: offset + index,
        end: offset + index + typed.length,
      }));
  }

  /** @param {string} text */
  closeGaps(text) {
    return text.replace(this.gap, " ").trim();
  }

  /** @param {string} lower A word in lower case. */
  plain(lower) {
    const folded = Array.from(lower, (letter) => this.folds.get(letter) ?? letter).join("");
    let word = folded.normalize("NFKD").replace(this.accents, "");
    const single = word.replace(/s$/, "");
    if (this.american.has(single)) return this.american.get(single) + word.slice(single.length);
    for (const { from, to } of this.british) word = word.replace(from, to);
    return this.american.get(word) ?? word;
  }

  /** @param {string} lower */
  forms(lower) {
    const word = this.plain(lower);
    const irregular = this.irregular.get(word);
    const others = irregular ? [irregular] : this.endings.map((e) => word.replace(e.from, e.to));
    return this.noPlurals.has(word)
      ? [word]
      : [word, ...others.filter((o) => !this.noPlurals.has(o))];
  }
}

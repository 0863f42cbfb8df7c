// The page's sentences about a model and a prompt.

/** @import { Info, Reading } from "../lib/diptych.js" */

const MOST_NAMED = 6;

/**
 * @param {Reading} reading
 * @param {Info} info
 */
export function remarksOn({ synonyms, inherited, unknown }, { multilingual }) {
  const outcome = multilingual
    ? ". A translation of a learned word may still work"
    : `, so ${unknown.length > 1 ? "they are" : "it is"} left out`;
  const pairs = synonyms.map(([word, read]) => `${quoted(word)} as ${quoted(read)}`);
  const sentences = [
    pairs.length && `Reading ${listed(pairs)}.`,
    inherited.length &&
      `This model has ${listed(inherited.map(quoted))} only from the one that it started from.`,
    unknown.length && `This model did not learn ${listed(unknown.map(quoted))}${outcome}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/**
 * The paragraphs of the footer.
 * @param {Info} info
 */
export function creditsOf({ credits: [own, ...inherited], pretrained }) {
  const parts = pretrained.length ? ` It has parts of ${listed(pretrained)}.` : "";
  return [
    `The model's data: ${own}`,
    ...inherited.map((credit) => `By way of the model that it started from: ${credit}`),
    `Made with Diptych (MIT).${parts} It runs on Microsoft's ONNX Runtime Web (MIT) and ` +
      "Hugging Face's tokenizers (Apache-2.0).",
  ];
}

/** @param {string} word */
function quoted(word) {
  return `"${word.replace(/^(.{40}).+/su, "$1…")}"`;
}

/** @param {string[]} items */
function listed(items) {
  const more = items.length > MOST_NAMED ? [`${items.length - MOST_NAMED} more`] : [];
  return new Intl.ListFormat("en-GB").format([...items.slice(0, MOST_NAMED), ...more]);
}

// node in_node.js SITE: answers a JSON list of calls on stdin, each a name and its arguments.

import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const site = process.argv[2];
const { load } = await import(pathToFileURL(`${site}/lib/diptych.js`));
const { noise } = await import(pathToFileURL(`${site}/lib/noise.js`));
const model = await load(site);

const calls = {
  read: (prompt) => model.read(prompt),
  noise: (stream, seed, size) => [...noise(stream, BigInt(seed), size)],
  draw: async (...values) =>
    (await (await (await model.generate(...values)).png()).bytes()).toHex(),
};

const answers = [];
for (const [name, ...values] of await json(process.stdin)) {
  try {
    answers.push(await calls[name](...values));
  } catch (error) {
    if (!error.kind) throw error;
    answers.push({ kind: error.kind, message: error.message });
  }
}
console.log(JSON.stringify(answers));

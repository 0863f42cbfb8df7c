// The page's end of `worker.js`.

/** @typedef {typeof import("./worker.js").calls} Calls */

/**
 * Start the worker, and give its calls.
 * @param {(loaded: number, total: number) => void} onProgress
 * @returns {Calls}
 */
export function connect(onProgress) {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.addEventListener("message", ({ data }) => onProgress(data.loaded, data.total));
  const broken = new Promise((_, reject) => {
    worker.addEventListener("error", () => reject(new Error("a script is missing or cut off")));
  });
  /** @param {keyof Calls} name */
  const remote =
    (name) =>
    (/** @type {unknown[]} */ ...values) =>
      new Promise((resolve, reject) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = ({ data }) => {
          port1.close();
          if (data.error) reject(data.error);
          else resolve(data.result);
        };
        if (name === "load") broken.catch(reject);
        worker.postMessage({ name, values }, [port2]);
      });
  return { load: remote("load"), draw: remote("draw"), encodeStyle: remote("encodeStyle") };
}

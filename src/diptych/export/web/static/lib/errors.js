/** A failure whose message names the cause and the next step. */
export class DiptychError extends Error {
  name = "DiptychError";

  /**
   * @param {import("./diptych.js").DiptychError["kind"]} kind
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(kind, message, options) {
    super(message, options);
    this.kind = kind;
  }
}

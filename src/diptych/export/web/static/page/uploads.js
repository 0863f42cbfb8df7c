// The ways to give a picture: the file dialogue, a drop anywhere, and the clipboard.

/**
 * @param {HTMLInputElement} field
 * @param {(file: File | undefined) => void} take Gets undefined for a drop that holds no file.
 */
export function acceptPictures(field, take) {
  const dragging = (/** @type {boolean} */ on) => document.body.classList.toggle("dragging", on);
  const isText = (/** @type {DragEvent} */ event) =>
    !event.dataTransfer?.types.some((type) => type === "Files" || type === "text/uri-list");

  field.addEventListener("change", () => {
    if (field.files?.length) take(field.files[0]);
    field.value = "";
  });
  addEventListener("dragover", (event) => {
    if (isText(event)) return;
    event.preventDefault();
    dragging(true);
  });
  addEventListener("dragleave", () => dragging(false));
  addEventListener("drop", (event) => {
    if (isText(event)) return;
    event.preventDefault();
    dragging(false);
    take(event.dataTransfer?.files[0]);
  });
  addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData?.files.length) take(clipboardData.files[0]);
  });
}

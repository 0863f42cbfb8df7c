// A panel's clicks and files become actions of its tab. Gradio provides `element`, `props`,
// `trigger`, `upload` and `watch`.

function act(detail) {
  (window[props.queue] ??= []).push([props.action, detail]);
  trigger("input");
}

// The file goes up as it is, whatever its name: only the library decides what a picture is.
let uploads = Promise.resolve();
function send(file) {
  if (!file) return;
  uploads = uploads.then(async () => {
    const sent = file.size > props.limit ? null : await upload(file).catch(() => null);
    act({ name: file.name, size: file.size, file: sent?.path });
  });
}

// A word goes into the prompt as if it were typed, so that no answer can overwrite what is.
function type(word) {
  const box = element.closest(".sides").querySelector(".prompt input");
  box.value = `${box.value.trimEnd()} ${word}`.trimStart();
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

element.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if ("word" in button.dataset) return type(button.textContent);
  const box = button.getBoundingClientRect();
  const x = (event.clientX - box.left) / box.width;
  const y = (event.clientY - box.top) / box.height;
  act({ index: Number(button.value), x, y });
});

element.addEventListener("change", ({ target }) => {
  send(target.files[0]);
  target.value = ""; // so that the same file can be given again
});

element.addEventListener("dragover", (event) => event.preventDefault());
element.addEventListener("drop", (event) => {
  event.preventDefault();
  if (element.querySelector("input")) send(event.dataTransfer.files[0]);
});

watch("value", () => element.querySelector(".refusal")?.scrollIntoView({ block: "nearest" }));

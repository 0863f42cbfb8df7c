// Not a module, as a browser loads none from file://, and this has to say so.
{
  const fail = (/** @type {string} */ message) => {
    document.getElementById("loading")?.remove();
    document.getElementById("failure")?.replaceChildren(message);
  };
  if (location.protocol === "file:") {
    fail(
      "Browsers do not let a page that is opened as a file load its model. In this page's folder, " +
        'run "python -m http.server --bind 127.0.0.1", and open http://127.0.0.1:8000. ' +
        "Or put the folder on any static host.",
    );
  } else {
    import("./page.js")
      .then(({ start }) => start())
      .catch((error) => {
        const step = "Reload it. If that does not help, use a newer browser.";
        fail(error.kind ? error.message : `The page did not start: ${error.message}. ${step}`);
      });
  }
}

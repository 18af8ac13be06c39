// Files go straight to the server as request bodies; Dash's own upload would hold them in memory.
document.addEventListener("click", (event) => {
  const button = event.target.closest("#upload");
  if (!button) return;
  const say = (children) => window.dash_clientside.set_props("upload-state", { children });
  const chooser = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  chooser.onchange = async () => {
    for (const file of chooser.files) {
      if (file.size > Number(button.dataset.limit)) return say(`${file.name} is over the limit.`);
      say(`Uploading ${file.name}…`);
      const address = "/upload?" + new URLSearchParams({ name: file.name });
      const reply = await fetch(address, { method: "PUT", body: file }).catch(() => null);
      if (!reply?.ok) return say(`${file.name} did not arrive. Try again.`);
    }
    window.dash_clientside.set_props("redraw", { data: Date.now() });
  };
  chooser.click();
});

addEventListener("DOMContentLoaded", () => {
  const definitions = new Map(
    Object.entries(JSON.parse(document.getElementById("definitions").textContent)),
  );
  const filter = document.getElementById("filter");
  const frames = [...document.querySelectorAll(".frame")];
  const counts = new Map();
  for (const { dataset } of frames) counts.set(dataset.frame, (counts.get(dataset.frame) ?? 0) + 1);
  for (const name of [...counts.keys()].sort()) {
    filter.add(new Option(`${name} (${counts.get(name)})`, name));
  }

  function show() {
    const name = filter.value;
    for (const frame of frames) frame.hidden = name && frame.dataset.frame !== name;
    for (const part of document.querySelectorAll("section, article")) {
      part.hidden = name && !part.querySelector(".frame:not([hidden])");
    }
    document.getElementById("count").value = `${name ? counts.get(name) : frames.length} shown`;
  }
  filter.addEventListener("change", show);
  show();

  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".frame button")) return;
    const frame = target.closest(".frame");
    const open = frame.querySelector(".definition");
    target.ariaExpanded = !open;
    if (open) return open.remove();
    const definition = document.createElement("div");
    definition.className = "definition";
    definition.textContent = definitions.get(frame.dataset.frame) || "This frame has no definition.";
    frame.append(definition);
  });
});

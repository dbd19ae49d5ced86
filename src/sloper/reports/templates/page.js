for (const figure of document.querySelectorAll("figure")) {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const container = figure.appendChild(document.createElement("div"));
  Plotly.newPlot(container, data, layout, { displayModeBar: false, responsive: true });
}

/** Resize every plot to `paperWidth` pixels for printing, or to its container if `paperWidth` is null. */
function resizeFigures(paperWidth) {
  for (const container of document.querySelectorAll("figure > div")) {
    const width = paperWidth ? paperWidth / (container.closest(".plot-grid") ? 2 : 1) : container.clientWidth;
    Plotly.relayout(container, { width, height: container.layout.height });
  }
}
addEventListener("beforeprint", () => resizeFigures(680));
addEventListener("afterprint", () => resizeFigures(null));

for (const button of document.querySelectorAll("button.print")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const section = button.closest("section");
    section.classList.add("print-target");
    addEventListener("afterprint", () => section.classList.remove("print-target"), { once: true });
    print();
  });
}

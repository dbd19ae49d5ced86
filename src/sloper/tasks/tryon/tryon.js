const viewerData = JSON.parse(document.getElementById("viewer-data").textContent);

function showMap(name) {
  drawTryOn(document.getElementById("view"), viewerData, name);
  for (const button of document.querySelectorAll("#map-buttons button")) {
    button.setAttribute("aria-pressed", button.value === name);
  }
  for (const legend of document.querySelectorAll("[data-map]")) legend.hidden = legend.dataset.map !== name;
}

for (const button of document.querySelectorAll("#map-buttons button")) {
  button.addEventListener("click", () => showMap(button.value));
}
showMap("");

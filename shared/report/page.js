"use strict";

const form = document.getElementById("filters");
if (form) {
  const selects = [...form.querySelectorAll("select")];
  const rows = [...document.querySelectorAll("#findings tbody tr")].map((row) => ({
    row,
    text: row.textContent.toLowerCase(),
  }));

  const filter = () => {
    const words = form.elements.text.value.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const { row, text } of rows) {
      row.hidden =
        words.some((word) => !text.includes(word)) ||
        selects.some((select) => select.value && row.dataset[select.name] !== select.value);
      if (!row.hidden) shown++;
    }
    form.elements.shown.value = `${shown} of ${rows.length} shown`;
  };

  const clear = () => {
    for (const field of [form.elements.text, ...selects]) field.value = "";
  };

  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    clear();
    filter();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-cluster]");
    if (!link) return;
    clear();
    form.elements.cluster.value = link.dataset.cluster;
    filter();
  });
  // A browser restores the fields when it returns to the page.
  window.addEventListener("pageshow", filter);
}

// Paper cannot be unfolded.
window.addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});

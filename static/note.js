// Reviewing a note whole: keep the marks in the note in step with the list beside it.

const all = (selector) => [...document.querySelectorAll(selector)];
const boxes = () => all("#ballot [type=checkbox]:enabled");
const marksOf = (row) => all(`#note mark[data-claim="${row.dataset.claim}"]`);
const rowOf = (mark) => document.querySelector(`#ballot [data-claim="${mark.dataset.claim}"]`);
const claimOf = (box) => box.closest("[data-row]").dataset.claim;
const chosen = new Map(); // what the reviewer ticked or unticked outlives a redrawing

function showTicks() {
  const unticked = new Set(boxes().filter((box) => !box.checked).map(claimOf));
  for (const mark of all("#note mark")) mark.classList.toggle("unticked", unticked.has(mark.dataset.claim));
  const ticked = boxes().length - unticked.size;
  for (const count of all("[data-ticked]")) {
    count.textContent = ticked;
    count.parentElement.disabled = !ticked;
  }
}

function tick(box, checked) {
  box.checked = checked;
  chosen.set(claimOf(box), checked);
}

document.addEventListener("change", ({ target }) => {
  if (!target.closest("#ballot")) return;
  tick(target, target.checked);
  showTicks();
});

document.addEventListener("click", ({ target }) => {
  const mark = target.closest("#note mark");
  if (mark && getSelection().isCollapsed) {
    rowOf(mark)?.querySelector("input").click();
    // On a phone the list is far below, and must not pull the note away.
    rowOf(mark)?.focus({ preventScroll: matchMedia("(max-width: 62rem)").matches });
  } else if (target.closest("#tick-all")) {
    const checked = !boxes().some((box) => box.checked);
    boxes().forEach((box) => tick(box, checked));
    showTicks();
  }
});

document.addEventListener("focusin", ({ target }) => {
  all("#note .current").forEach((mark) => mark.classList.remove("current"));
  const row = target.closest("#ballot [data-row]");
  if (!row) return;
  marksOf(row).forEach((mark) => mark.classList.add("current"));
  if (target.matches(":focus-visible")) marksOf(row)[0]?.scrollIntoView({ block: "nearest" });
});

// A selection takes in whole statements, as evidence does.
document.addEventListener("selectionchange", () => {
  const form = document.getElementById("selection");
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  const holdsText = (piece) => {
    const part = range.cloneRange();
    if (!piece.contains(range.startContainer)) part.setStart(piece, 0);
    if (!piece.contains(range.endContainer)) part.setEnd(piece, piece.childNodes.length);
    return part.toString().trim();
  };
  const pieces = range ? all("#note [data-statement]") : [];
  const keys = new Set(pieces.filter((p) => range.intersectsNode(p) && holdsText(p)).map((p) => p.dataset.statement));
  form.querySelectorAll("[name=statement]").forEach((field) => field.remove());
  for (const value of keys) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "statement", value }));
  }
  form.querySelector("button").disabled = !keys.size;
  form.classList.toggle("ready", keys.size > 0);
});

// Pressing the button would otherwise end the selection before the form is sent.
document.addEventListener("pointerdown", (event) => {
  if (event.target.closest("#selection button")) event.preventDefault();
});

document.addEventListener("htmx:afterSwap", () => {
  const looks = JSON.parse(document.getElementById("work").dataset.looks);
  for (const mark of all("#note mark")) mark.className = looks[mark.dataset.claim];
  boxes().forEach((box) => (box.checked = chosen.get(claimOf(box)) ?? box.checked));
  showTicks();
});
showTicks();

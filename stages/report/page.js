// Tooltips, by mouse, touch or arrow keys. The page reads in full without this script.
const tip = document.getElementById("tip");
let pointed = null;

function point(target, x, y) {
  pointed?.classList.remove("pointed");
  pointed = target;
  tip.hidden = !target;
  if (!target) return;
  target.classList.add("pointed");
  tip.textContent = target.dataset.tip;
  const fitsRight = x + 22 + tip.offsetWidth < document.documentElement.clientWidth;
  tip.style.left = `${Math.max(4, fitsRight ? x + 14 : x - 14 - tip.offsetWidth)}px`;
  tip.style.top = `${Math.max(4, y - 10 - tip.offsetHeight)}px`;
}

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, (e) => point(e.target.closest?.("[data-tip]"), e.clientX, e.clientY));
}
addEventListener("scroll", () => point(null));
addEventListener("keydown", (event) => {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!step || !event.target.matches(".chart")) return point(null);
  const spots = [...event.target.querySelectorAll("[data-tip]")];
  const next = spots.at((spots.indexOf(pointed) + step) % spots.length);
  const box = next.getBoundingClientRect();
  point(next, box.left + box.width / 2, box.top + box.height / 2);
  event.preventDefault();
});

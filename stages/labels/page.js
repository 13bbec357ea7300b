// The next text shows at once from a short queue, while the outbox stores the last answer.
// Users' text goes into the page only as text nodes.

import { Outbox, ask, pause } from "./outbox.js";
import { PHRASES } from "./phrases.js";

const REFILL_AT = 8;
const HISTORY_SHOWN = 5;
const LONG_TEXT = 180;
const MOST_SKIPS_KEPT = 2000;
// What the author didn't write: links, and the chain of a repost.
const ASIDE = /(https?:\/\/[!-~]+|\/\/ ?@[^]*)/;

const $ = (id) => document.getElementById(id);
const scheme = await ask("scheme");
const { classes, label_set } = scheme;
const outbox = new Outbox(render);
const queues = { new: { items: [] }, review: { items: [] } };
const history = [];
const skipsKey = (name) => `skipped:${label_set}:${name}`;
const skips = (name) => JSON.parse(localStorage[skipsKey(name)] ?? "[]");
// Keys 1 to 9 and 0 serve ten classes. With more, each takes as many digits as the last.
const digits = classes.length > 10 ? String(classes.length).length : 1;
const keys = classes.map((_, index) => String(index + 1).padStart(digits, "0").slice(-digits));

let queue = "new";
let typed = "";
let onScreen = null;
let language =
  scheme.language ?? localStorage.language ?? (navigator.language.startsWith("zh") ? "zh" : "en");

const say = () => PHRASES[language];
const nameOf = (label) => scheme.names[language][classes.indexOf(label)] ?? label;
const colourOf = (label) => scheme.colours[classes.indexOf(label)];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function refill(name) {
  const state = queues[name];
  if (state.loading || state.ended || state.items.length > REFILL_AT) return;
  state.loading = true;
  const unsaved = history.filter((step) => step.label && !step.reply).map((step) => step.item.id);
  const seen = [...state.items.map((item) => item.id), ...unsaved, ...skips(name)];
  try {
    const offered = await ask("next", { label_set, queue: name, seen });
    // An undo may have put one of them back meanwhile.
    const held = new Set(state.items.map((item) => item.id));
    state.items.push(...offered.filter((item) => !held.has(item.id)));
    Object.assign(state, { ended: !offered.length, trouble: null });
  } catch (error) {
    state.trouble = error;
    render();
    await pause();
  }
  state.loading = false;
  render();
}

// A null label skips the text.
function answer(label) {
  if (outbox.trouble || !queues[queue].items.length) return;
  const step = { queue, label, item: queues[queue].items.shift(), token: crypto.randomUUID() };
  history.push(step);
  if (label === null) {
    setSkips(queue, [...skips(queue), step.item.id]);
  } else {
    const body = { label_set, queue, token: step.token, id: step.item.id, label };
    outbox.add("label", body, (reply) => (step.reply = reply));
    const glow = { boxShadow: `0 0 0 3px ${colourOf(label)}`, offset: 0 };
    $("classes").children[classes.indexOf(label)].animate(glow, 300);
  }
  render();
}

function keep() {
  const label = queues[queue].items[0]?.current;
  if (label) answer(label);
}

function undo() {
  const step = history.pop();
  if (!step) return;
  queue = step.queue;
  const others = queues[queue].items.filter((item) => item.id !== step.item.id);
  queues[queue].items = [step.item, ...others];
  if (step.label === null) setSkips(queue, skips(queue).filter((id) => id !== step.item.id));
  else outbox.add("undo", { label_set, queue, token: step.token });
  render();
}

function setSkips(name, ids) {
  localStorage[skipsKey(name)] = JSON.stringify(ids.slice(-MOST_SKIPS_KEPT));
}

function open(name) {
  queue = name;
  queues[name].ended = false;
  render();
}

function toggleGuesses() {
  localStorage.guesses = localStorage.guesses === "off" ? "on" : "off";
  render();
}

function render() {
  const item = queues[queue].items[0];
  const guesses = localStorage.guesses !== "off";
  document.documentElement.lang = language;
  document.title = say().title(label_set);
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say()[node.dataset.say];
  for (const name in queues) $(`tab-${name}`).ariaCurrent = name === queue;
  $("guesses").lastChild.textContent = guesses ? say().hideGuesses : say().showGuesses;
  $("keep").hidden = queue !== "review";
  $("keep").disabled = $("skip").disabled = !item || Boolean(outbox.trouble);
  $("undo").disabled = !history.length;
  renderCard(item, guesses);
  renderClasses(item, guesses);
  renderProgress();
  refill(queue);
}

function renderCard(item, guesses) {
  $("text").hidden = $("about").hidden = !item;
  $("notice").hidden = Boolean(item);
  if (!item) {
    const { ended } = queues[queue];
    $("message").textContent = say()[`${ended ? "done" : "loading"}_${queue}`];
    $("unskip").hidden = !ended || !skips(queue).length;
    $("unskip").textContent = say().unskip(skips(queue).length);
  } else {
    $("dataset").textContent = item.dataset;
    const doubt = item.current && say().doubt(nameOf(item.current), nameOf(item.guess));
    $("hint").textContent = guesses ? doubt || (item.guess ? say().unsure : say().random) : "";
  }
  if (item && item !== onScreen) {
    const parts = item.text.split(ASIDE);
    // Where the author added nothing, the chain is all there is to judge.
    const faint = parts[0].trim() ? "aside" : "";
    $("text").replaceChildren(...parts.map((part, n) => element("span", part, n % 2 ? faint : "")));
    $("text").className = item.text.length > LONG_TEXT ? "long" : "";
    $("text").scrollTop = 0;
    typed = "";
  }
  onScreen = item;
}

function renderClasses(item, guesses) {
  classes.forEach((label, index) => {
    const button = $("classes").children[index];
    const percent = Math.round(100 * ((guesses && item?.probabilities?.[label]) || 0));
    const isCurrent = item?.current === label;
    const isSuggested = guesses && item?.current && item.guess === label;
    const [, name, note] = button.children;
    name.textContent = nameOf(label);
    note.textContent = percent ? `${percent}%` : isCurrent ? say().current : isSuggested ? say().suggested : "";
    button.style.setProperty("--chance", `${percent}%`);
    button.classList.toggle("current", isCurrent);
    button.disabled = !item || Boolean(outbox.trouble) || !keys[index].startsWith(typed);
  });
}

function renderProgress() {
  const given = history.filter((step) => step.label !== null && step.reply?.stored !== false);
  const counts = [given.length, scheme.total].map((count) => count.toLocaleString("en"));
  $("count").textContent = say().count(label_set, ...counts);
  const state = outbox.trouble ? "stuck" : outbox.waiting.length ? "saving" : "saved";
  Object.assign($("saving"), { className: state, textContent: say()[state] });
  const trouble = outbox.trouble ?? queues[queue].trouble;
  $("trouble").hidden = !trouble;
  $("trouble").textContent = trouble
    ? `${trouble.message || say().unreachable} ${say().retrying(outbox.waiting.length)}`
    : "";
  const rows = history.slice(-HISTORY_SHOWN).map(({ label, item, reply }) => {
    const row = element("li", "");
    const mark = label === null ? "" : !reply ? "…" : reply.stored ? "✓" : say().gone;
    const name = element("b", label === null ? say().skipped : nameOf(label));
    if (label !== null) row.style.setProperty("--colour", colourOf(label));
    row.append(name, element("span", item.text), element("i", mark, reply?.stored ? "saved" : ""));
    return row;
  });
  $("history").replaceChildren(...rows.reverse());
}

function typeDigit(digit) {
  typed += digit;
  const label = classes[keys.indexOf(typed)];
  if (typed.length === digits) typed = "";
  if (label === undefined) render();
  else answer(label);
}

const SHORTCUTS = {
  " ": () => answer(null),
  z: undo,
  backspace: undo,
  enter: keep,
  g: toggleGuesses,
};

addEventListener("keydown", (event) => {
  // A Chinese input method hides the key, but not where it is on the keyboard.
  const key = (event.key === "Process" ? event.code.replace("Key", "") : event.key).toLowerCase();
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const modified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  const pressesButton = event.target.matches("button") && (key === " " || key === "enter");
  if (modified || pressesButton || !(digit || Object.hasOwn(SHORTCUTS, key))) return;
  event.preventDefault();
  if (event.repeat) return; // A held key must not label texts that nobody has read.
  if (digit) typeDigit(digit);
  else SHORTCUTS[key]();
});

// A clicked button would keep the focus, and Space would then press it again.
addEventListener("mousedown", (event) => {
  if (event.target.closest?.("button")) event.preventDefault();
});

const rowsOfButtons = Math.ceil(classes.length / 4);
$("classes").style.setProperty("--columns", Math.ceil(classes.length / rowsOfButtons));
classes.forEach((label, index) => {
  const button = element("button", "");
  button.append(element("kbd", keys[index]), element("span", ""), element("small", ""));
  button.style.setProperty("--colour", colourOf(label));
  button.onclick = () => answer(label);
  $("classes").append(button);
});
for (const name in queues) $(`tab-${name}`).onclick = () => open(name);
$("skip").onclick = () => answer(null);
$("undo").onclick = undo;
$("keep").onclick = keep;
$("guesses").onclick = toggleGuesses;
$("unskip").onclick = () => {
  setSkips(queue, []);
  open(queue);
};
$("language").onclick = () => {
  localStorage.language = language = language === "zh" ? "en" : "zh";
  render();
};
render();

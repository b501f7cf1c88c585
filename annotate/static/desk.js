// The annotator's page. A key press shows the next video at once, and the outbox does the saving.

import { Outbox, newKey } from "./outbox.js";
import { Player } from "./player.js";

const $ = (selector) => document.querySelector(selector);
const STYLE_KEYS = "1234567890qwertyiopa";
const OTHER_ANSWERS = { u: "unsure", s: "skip", f: "flag" };
const POLL_MS = 30_000;
const CHANGES_MS = 2000; // how often the page asks about flagged videos and changed styles
const DOUBLE_TAP_MS = 400;
const IDLE_MS = 300_000; // a page left open must not hold its videos for ever
const MANY = 1000; // the server stops counting here

let state = null; // the server's last word
let tasks = []; // the first is on screen
let answered = []; // newest first
let review = null; // a qualification video that has been answered
let notice = null; // a title and a text, which keep a key from going to a video that it was not meant for
let welcomed = false;
let tappedAt = -Infinity;
let shownAt = 0;
let shownTitle;
let activeAt = Date.now();

const person = Number($("header").dataset.person);
const outbox = new Outbox(person, {
  url: "desk",
  fields: { person },
  answered: receive,
  refused: (status) => status === 401 && location.assign("login"),
  changed(trouble) {
    $("#saved").textContent = trouble || (outbox.events.length ? "Saving…" : "All saved");
    $("#saved").classList.toggle("fault", Boolean(trouble));
  },
});
const player = new Player(
  (task, mark) => outbox.add({ key: newKey(), kind: "correct", video: task.id, mark: mark.id, name: mark.name }),
  () => say("This video did not load. If it stays so, skip it or flag it."),
);

function say(text) {
  $("#last").textContent = text;
}

const areListed = (styles) => JSON.stringify(styles) === JSON.stringify(state?.styles);

function receive(news) {
  if (!areListed(news.styles)) listStyles(news.styles);
  if (state?.styles.some(({ id }, at) => id !== news.styles[at]?.id)) {
    notice = ["The styles have changed", "Some now have other keys, so read the list again."];
  }
  if (!state) welcomed = news.done > 0;
  state = news;
  if (news.refused.length) say(`Not stored: ${news.refused[0]}.`);
  // What is on screen stays there, or a key meant for it would label another video.
  const unsent = new Set(outbox.events.filter(({ kind }) => kind !== "correct").map(({ video }) => video));
  const kept = tasks.filter((task, at) => (at === 0 && welcomed && !review) || unsent.has(task.id));
  const rest = news.tasks.filter(({ id }) => !unsent.has(id) && !kept.some((task) => task.id === id));
  const place = ({ id }) => (tasks.findIndex((task) => task.id === id) + 1) || Infinity;
  tasks = [...kept, ...rest.sort((a, b) => place(a) - place(b) || 0)];
  askAgain(news.again);
  if (!unsent.size) answered = news.answered;
  withdraw(news.withdrawn);
  player.retry();
}

// Put first the videos that were answered with a style that had just been retired.
function askAgain(ids) {
  if (!ids.length) return;
  notice = ["The style that you chose has been retired", "Please read the list again, and give another answer."];
  review = null;
  say("");
  tasks.sort((a, b) => ids.includes(b.id) - ids.includes(a.id));
}

// Take videos that others have flagged off the screen, out of the queue and out of reach of Undo.
function withdraw(ids) {
  const stays = ({ id }) => !ids.includes(id);
  if (player.task && !stays(player.task)) {
    notice = ["That video has been withdrawn", "Someone flagged it, or the lead excluded it."];
    $("#note").value = "";
    review = null;
  }
  tasks = tasks.filter(stays);
  answered = answered.filter(({ task }) => stays(task));
  draw();
}

async function watchForChanges() {
  try {
    const response = await fetch("changes", { signal: AbortSignal.timeout(POLL_MS) });
    const { withdrawn = [], styles } = response.ok ? await response.json() : {};
    const held = [player.task, ...tasks, ...answered.map(({ task }) => task)];
    if (held.some((task) => withdrawn.includes(task?.id))) {
      withdraw(withdrawn);
      outbox.flush();
    } else if (styles && !areListed(styles)) outbox.flush();
  } catch {
    // The outbox tells of a server that is out of reach.
  }
  setTimeout(watchForChanges, CHANGES_MS);
}

function listStyles(styles) {
  const part = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });
  $("#styles").replaceChildren(...styles.map((style, at) => {
    const button = document.createElement("button");
    Object.assign(button.dataset, { key: STYLE_KEYS[at], style: style.id, answer: "" });
    button.append(part("kbd", STYLE_KEYS[at].toUpperCase()), part("b", style.name), part("span", style.definition, "quiet"));
    return button;
  }));
}

// A title, a text and perhaps a button, if something stands in the way of labelling.
function message() {
  const { round, styles } = state;
  const score = `You had ${round.right} of ${round.total} right, and ${round.passPercent}% is needed.`;
  if (!welcomed) {
    const test = round.state === "under way" ? `\n\nFirst comes a qualification round of ${round.total} videos, with feedback.` : "";
    return ["Read the definitions", `Then watch each video and press the key of its style. Flag any that is harmful, offensive or broken.${test}`, "Start"];
  }
  if (notice) return [...notice, "Next"];
  if (review) {
    const feedback = round.feedback[review.task.id];
    if (!feedback) return outbox.events.length ? ["Checking…", ""] : ["Noted", "", "Next"];
    const { name } = styles.find(({ id }) => id === feedback.right);
    const end = round.state === "passed" ? `\n\n${score} You have passed.` : "";
    return [feedback.right === review.style ? `Right: ${name}` : `Not quite: the lead's answer is ${name}`, `${feedback.note}${end}`.trim(), "Next"];
  }
  if (round.state === "failed") return ["You have not passed", `${score} Your lead can let you try again, and this page will then carry on within a minute.`];
  if (tasks.length || outbox.events.length) return null;
  if (round.state === "under way") return ["Nothing just now", "A video of the qualification round was flagged, and waits for the lead."];
  if (state.left) return ["Nothing just now", "Others have the last videos open. Any that they leave will appear here."];
  return ["All done", "No video is waiting for you. Thank you."];
}

function draw() {
  const { round } = state;
  const [title, text, button] = message() ?? [];
  const task = notice ? null : review?.task ?? (title ? null : tasks[0]);
  const isNew = task && task.id !== player.task?.id;
  if (isNew) shownAt = performance.now();
  // On a phone, reaching the lower styles scrolls the video out of sight.
  if ((isNew || title !== shownTitle) && $("#screen").getBoundingClientRect().top < 0) scrollTo(0, 0);
  shownTitle = title;
  player.show(task, [...tasks, answered[0]?.task]);
  $("#message").hidden = !title;
  $("#message").classList.toggle("aside", Boolean(review) && !notice);
  $("#message h1").textContent = title;
  $("#message p").textContent = text;
  Object.assign($("#message button"), { hidden: !button, textContent: `${button} (Enter)` });
  for (const each of document.querySelectorAll("[data-answer]")) {
    each.disabled = Boolean(title) || !task;
    each.classList.toggle("right", Boolean(review) && Number(each.dataset.style) === round.feedback[review.task.id]?.right);
    each.classList.toggle("chosen", Boolean(review) && Number(each.dataset.style) === review.style);
  }
  $("#undo").disabled = !answered.length || Boolean(review ?? notice);
  const testing = ["under way", "failed"].includes(round.state);
  const done = testing ? Object.keys(round.feedback).length : state.done;
  const left = testing ? round.total - done : state.left;
  $("#count").textContent = `${testing ? "Qualification: " : ""}${done} done, ${left}${left < MANY ? "" : "+"} to go`;
  $("#bar").value = done / (done + left || 1);
}

function answer(kind, style = null) {
  const [task, key, note] = [tasks.shift(), newKey(), $("#note").value.toWellFormed()];
  const testing = state.round.state === "under way";
  if (!testing) answered.unshift({ key, note, task });
  else if (["style", "unsure"].includes(kind)) review = { task, style };
  $("#note").value = "";
  const later = testing && kind === "skip" ? ". In this round, the video comes back after the others." : "";
  say(`Last answer: ${state.styles.find(({ id }) => id === style)?.name ?? kind}${later}`);
  outbox.add({ key, kind, style, note, video: task.id, seconds: (performance.now() - shownAt) / 1000 });
}

function undo() {
  const { key, note, task } = answered.shift();
  tasks = [task, ...tasks.filter(({ id }) => id !== task.id)];
  $("#note").value = note;
  say("Your answer to this video is withdrawn.");
  outbox.add({ key, kind: "undo", video: task.id });
}

function press(key) {
  const button = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (!state || !button || button.disabled || button.closest("[hidden]")) return;
  if (button.dataset.style) answer("style", Number(button.dataset.style));
  else if (key in OTHER_ANSWERS) answer(OTHER_ANSWERS[key]);
  else if (key === "z") undo();
  else if (key === "m") player.toggleSound();
  else if (key === " ") player.togglePause();
  else if (notice && welcomed) notice = null;
  else [welcomed, review, notice] = [true, null, null];
  activeAt = Date.now();
  draw();
}

// A phone counts each tap as a first click, so taps are timed.
let isSecondTap = false;
document.addEventListener("touchstart", ({ timeStamp }) => {
  isSecondTap = timeStamp - tappedAt < DOUBLE_TAP_MS;
  tappedAt = timeStamp;
});
document.addEventListener("click", ({ target, detail, timeStamp }) => {
  const button = target.closest("[data-key]");
  if (button && detail) button.blur(); // or Enter would press it again
  const isSecond = detail > 1 || (isSecondTap && timeStamp - tappedAt < DOUBLE_TAP_MS);
  if (button && !isSecond) press(button.dataset.key); // a second would go to the next video
});
document.addEventListener("keydown", (event) => {
  const { target, code, repeat, ctrlKey, metaKey, altKey } = event;
  const key = /^Digit\d$/.test(code) ? code.at(-1) : event.key.length > 1 ? event.key : event.key.toLowerCase();
  if (target.matches("input, select")) {
    if (["Enter", "Escape"].includes(key) && !event.isComposing) target.blur();
  } else if (!(repeat || ctrlKey || metaKey || altKey) && !(target.matches("button, a") && ["Enter", " "].includes(key))) {
    if (key === "n") $("#note").focus();
    if (["n", " "].includes(key)) event.preventDefault();
    press(key);
  }
});
setInterval(() => (!tasks.length || Date.now() - activeAt < IDLE_MS) && outbox.flush(), POLL_MS);
outbox.flush();
watchForChanges();

// A rater's page. The outbox saves each answer, and what is not yet sent outlives a reload.

import { Outbox, storage } from "./outbox.js";
import { fromProlific, participant, preview, study } from "./participant.js";
import { keepLoaded, pauseAll, tile } from "./tile.js";

const $ = (selector) => document.querySelector(selector);
const owner = `${study} ${encodeURIComponent(participant)}`;
const kept = storage();

// The references that have been watched and, of the item at `position`, the videos that have been
// watched, the `inputs` that are chosen, and the milliseconds since it was shown and unlocked.
let progress = JSON.parse(kept[`progress ${owner}`] ?? '{"references": []}');

const outbox = new Outbox(owner, {
  url: "step",
  fields: { participant, preview, study },
  answered: receive,
  refused: (status) => status === 409 && location.reload(),
  changed: (trouble) => Object.assign($("#trouble"), { textContent: trouble, hidden: !trouble }),
});

function show(name) {
  for (const part of document.querySelectorAll("section, #item")) part.hidden = part.id !== name;
  scrollTo(0, 0);
}

function receive(state) {
  if (outbox.events.length) return; // it is out of date already
  if (state.items) return present(state);
  $("#end code").textContent = state.code;
  const href = `https://app.prolific.com/submissions/complete?cc=${encodeURIComponent(state.code)}`;
  Object.assign($("#end a"), { href, hidden: !fromProlific });
  show(state.code ? "end" : "consent");
}

function option(figure, at, name, rated) {
  figure.querySelector(".choice input").value = at;
  figure.querySelector(".choice b").textContent = `I choose ${name}`;
  figure.querySelector(".rating").ariaLabel = `Rating of ${name}`;
  for (const input of figure.querySelectorAll(".rating input")) input.name = `rating${at}`;
  if (!rated) figure.querySelector(".rating").remove();
  return figure;
}

function present({ position, total, items, overruled }) {
  const [{ options, references, question, rated, practice }] = items;
  const form = $("#item");
  if (progress.position !== position) {
    progress = { references: progress.references, position, options: [], inputs: {}, shownMs: 0, unlockedMs: 0 };
  }
  const unwatched = () => [...references.filter((url) => !progress.references.includes(url)), ...options.filter((url) => !progress.options.includes(url))];
  let [timedAt, unlocked, sent] = [performance.now(), false, false];

  function update() {
    const [elapsed, left] = [performance.now() - timedAt, unwatched().length];
    timedAt += elapsed;
    progress.shownMs += elapsed;
    if (unlocked) progress.unlockedMs += elapsed;
    unlocked = !left;
    // Once it is sent, the answer on screen must stay the one that is stored.
    for (const each of form.querySelectorAll("fieldset")) each.disabled = !unlocked || sent;
    progress.inputs = Object.fromEntries([...form.querySelectorAll(":checked")].map(({ name, value }) => [name, value]));
    kept[`progress ${owner}`] = JSON.stringify(progress);
    $("#next").disabled = !unlocked || sent || !form.checkValidity();
    const lacking = rated ? "Choose one video, and rate every one." : "Choose one video.";
    if (sent) $("#help").textContent = "Saving your answer…";
    else if (left) $("#help").textContent = `Watch ${left} more video${left > 1 ? "s" : ""} to the end, and then you can answer.`;
    else $("#help").textContent = $("#next").disabled ? lacking : "";
  }

  const video = (list, url, name) => tile(url, name, list.includes(url), () => {
    if (!list.includes(url)) list.push(url);
    update();
  });
  $("#references").replaceChildren(...references.map((url, at) => {
    const figure = video(progress.references, url, `example ${at + 1}`);
    figure.querySelector("fieldset").remove();
    return figure;
  }));
  $("#options").replaceChildren(...options.map((url, at) => {
    const name = `video ${String.fromCharCode(65 + at)}`;
    return option(video(progress.options, url, name), at, name, rated);
  }));
  for (const [name, value] of Object.entries(progress.inputs)) form.elements[name].value = value;
  $("#overruled").hidden = !overruled;
  $("#briefing").hidden = !practice;
  $("#examples").hidden = !references.length;
  $("#place").textContent = practice ? "Practice" : `${position} of ${total - 1}`;
  $("#item progress").value = position / total;
  $("#question").textContent = rated ? `${question} Also rate each one.` : question;
  form.onchange = onpagehide = update;
  form.onsubmit = (event) => {
    event.preventDefault();
    if (sent) return;
    sent = true;
    pauseAll();
    update();
    const { inputs, shownMs, unlockedMs } = progress;
    const ratings = rated ? options.map((_, at) => Number(inputs[`rating${at}`])) : [];
    const times = { seconds: Math.round(shownMs) / 1000, deciding_s: Math.round(unlockedMs) / 1000 };
    outbox.add({ position, choice: Number(inputs.choice), ratings, ...times });
  };
  update();
  show("item");
  keepLoaded([...references, ...options], items.slice(1).flatMap((item) => [...item.references, ...item.options]));
}

$("#preview").hidden = !preview;
$("#agree").onclick = () => {
  $("#agree").disabled = $("#decline").disabled = true;
  outbox.add({ consent: true });
};
$("#decline").onclick = () => show("declined");
document.addEventListener("visibilitychange", pauseAll);
outbox.flush();

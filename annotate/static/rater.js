// A rater's page. Videos are loaded whole beforehand, so that none can stall while it is judged.

const $ = (selector) => document.querySelector(selector);
const RETRY_MS = 1500;

// Prolific's preview leaves its placeholder unfilled. A made-up id belongs to one tab, and
// stays out of the address, which may be passed on.
const query = new URLSearchParams(location.search);
const given = (name) => (/^[^{\p{C}]{1,100}$/u.test(query.get(name)?.trim() ?? "") ? query.get(name).trim() : null);
const fromProlific = given("PROLIFIC_PID");
const participant = fromProlific ?? given("participant") ?? madeUpId();

function madeUpId() {
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
  try {
    return (sessionStorage.participant ??= id);
  } catch {
    return id; // storage is denied, so a reload starts afresh
  }
}

async function persist(url, read, options) {
  for (;;) {
    try {
      const response = await fetch(url, options);
      const result = response.ok && (await read(response));
      $("#trouble").hidden = Boolean(result);
      if (result) return result;
    } catch {
      $("#trouble").hidden = false;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

const loaded = new Map(); // a promise of a blob's URL for each video
const known = new Set(); // references that have been watched

function load(url) {
  if (!loaded.has(url)) loaded.set(url, persist(url, (response) => response.blob()).then(URL.createObjectURL));
  return loaded.get(url);
}

function show(name) {
  for (const part of document.querySelectorAll("section, #item")) part.hidden = part.id !== name;
  scrollTo(0, 0);
}

async function step(fields = {}) {
  const state = await persist("step", (response) => response.json(), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ participant, ...fields }),
  });
  if (state.items) return present(state);
  $("#end code").textContent = state.code;
  const href = `https://app.prolific.com/submissions/complete?cc=${encodeURIComponent(state.code)}`;
  Object.assign($("#end a"), { href, hidden: !fromProlific });
  show(state.code ? "end" : "consent");
}

// One video. Only one plays at a time, and it counts as watched when it has played to its end.
function tile(url, name, watched) {
  const figure = $("#tile").content.firstElementChild.cloneNode(true);
  const [frame, video, button, bar] = [".frame", "video", "button", "progress"].map((s) => figure.querySelector(s));
  load(url).then((src) => {
    video.src = `${src}#t=0.001`; // or a phone shows no first frame
    Object.assign(button, { disabled: false, textContent: `Play ${name}` });
  });
  button.onclick = () => {
    for (const other of document.querySelectorAll("video")) other.pause();
    video.currentTime = 0;
    video.play().catch(() => {});
  };
  video.onplay = video.onpause = () => frame.classList.toggle("playing", !video.paused);
  video.ontimeupdate = () => { bar.value = video.currentTime / video.duration || 0; };
  video.onended = () => {
    frame.classList.add("watched");
    button.textContent = "Play again";
    watched();
  };
  return figure;
}

function present({ position, total, items }) {
  const [{ options, references, question, rated, practice }] = items;
  const form = $("#item");
  const waiting = new Set([...references.filter((url) => !known.has(url)), ...options]);
  const shownAt = performance.now();
  let unlockedAt = null;

  const update = () => {
    if (!waiting.size) unlockedAt ??= performance.now();
    for (const each of form.querySelectorAll("fieldset")) each.disabled = !unlockedAt;
    $("#next").disabled = !unlockedAt || !form.checkValidity();
    const left = waiting.size === 1 ? "1 more video" : `${waiting.size} more videos`;
    const lacking = rated ? "Choose one video, and rate every one." : "Choose one video.";
    $("#help").textContent = !unlockedAt ? `Watch ${left} to the end, and then you can answer.` : $("#next").disabled ? lacking : "";
  };
  const watched = (url) => () => {
    waiting.delete(url);
    known.add(url);
    update();
  };

  $("#references").replaceChildren(...references.map((url, at) => {
    const figure = tile(url, `example ${at + 1}`, watched(url));
    figure.querySelector("fieldset").remove();
    return figure;
  }));
  $("#options").replaceChildren(...options.map((url, at) => {
    const name = `video ${String.fromCharCode(65 + at)}`;
    const figure = tile(url, name, watched(url));
    figure.querySelector(".choice input").value = at;
    figure.querySelector(".choice b").textContent = `I choose ${name}`;
    figure.querySelector(".rating").ariaLabel = `Rating of ${name}`;
    for (const input of figure.querySelectorAll(".rating input")) input.name = `rating${at}`;
    if (!rated) figure.querySelector(".rating").remove();
    return figure;
  }));
  $("#briefing").hidden = !practice;
  $("#examples").hidden = !references.length;
  $("#place").textContent = practice ? "Practice" : `${position} of ${total - 1}`;
  $("#item progress").value = position / total;
  $("#question").textContent = rated ? `${question} Also rate each one.` : question;
  form.onchange = update;
  form.onsubmit = (event) => {
    event.preventDefault();
    const data = new FormData(form);
    const since = (time) => Math.round(performance.now() - time) / 1000;
    const ratings = rated ? options.map((_, at) => Number(data.get(`rating${at}`))) : [];
    form.onchange = null;
    $("#next").disabled = true;
    step({ answer: { position, choice: Number(data.get("choice")), ratings, seconds: since(shownAt), deciding_s: since(unlockedAt) } });
  };
  update();
  show("item");

  const wanted = items.flatMap((item) => [...item.references, ...item.options]);
  for (const [url, blob] of loaded) if (!wanted.includes(url) && loaded.delete(url)) blob.then(URL.revokeObjectURL);
  Promise.all([...references, ...options].map(load)).then(() => wanted.forEach(load));
}

$("#agree").onclick = () => step({ consent: true });
$("#decline").onclick = () => show("declined");
document.addEventListener("visibilitychange", () => document.querySelectorAll("video").forEach((video) => video.pause()));
step();

// One of a rater's videos. Each is loaded whole beforehand, so that none stalls while it is judged.

import { ownAddress } from "./participant.js";

const STALL_MS = 15_000;
const FIRST_FRAME_S = 0.001;
const loaded = new Map(); // a promise of a blob's URL for each video

async function download(url) {
  const stalled = new AbortController();
  let timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stalled.abort(), STALL_MS);
  };
  try {
    wait();
    const response = await fetch(url, { signal: stalled.signal });
    if (!response.ok) throw new Error(response.statusText);
    const [reader, parts] = [response.body.getReader(), []];
    for (let part; !(part = await reader.read()).done; wait()) parts.push(part.value);
    return URL.createObjectURL(new Blob(parts, { type: "video/mp4" }));
  } finally {
    clearTimeout(timer);
  }
}

function load(url) {
  if (!loaded.has(url)) {
    loaded.set(url, download(url));
    loaded.get(url).catch(() => loaded.delete(url));
  }
  return loaded.get(url);
}

// Let go of all videos but these, and load the `later` ones once those wanted `now` are in.
export function keepLoaded(now, later) {
  for (const [url, blob] of loaded) {
    if (![...now, ...later].includes(url) && loaded.delete(url)) blob.then(URL.revokeObjectURL, () => {});
  }
  Promise.allSettled(now.map(load)).then(() => later.forEach(load));
}

export function pauseAll() {
  for (const video of document.querySelectorAll("video")) video.pause();
}

// Only one plays at a time. `watched` is called when it has played to its end.
export function tile(url, name, wasWatched, watched) {
  const figure = document.querySelector("#tile").content.firstElementChild.cloneNode(true);
  const [frame, video, button, bar, failure] = [".frame", "video", "button", "progress", ".failure"].map((s) => figure.querySelector(s));
  const offer = (textContent, onclick) => Object.assign(button, { textContent, onclick, disabled: !onclick });
  const ready = () => offer(frame.classList.contains("watched") ? "Play again" : `Play ${name}`, play);

  function fail(cause) {
    video.pause();
    frame.classList.remove("playing");
    failure.firstElementChild.textContent = cause;
    failure.hidden = false;
    offer("Try again", open);
  }

  function play() {
    pauseAll();
    video.currentTime = 0;
    video.play().catch((error) => error.name === "NotAllowedError" && fail("This browser would not play the video."));
  }

  async function open() {
    offer("Loading…", null);
    try {
      video.src = await load(url);
    } catch {
      return fail("This video did not load. Check your connection.");
    }
    video.load();
    failure.hidden = true;
    ready();
  }

  video.onerror = () => {
    loaded.delete(url);
    if (!video.src.startsWith("blob:")) return fail("This browser cannot play the video.");
    video.src = url; // some browsers play an address, but not a blob
  };
  video.onloadedmetadata = () => {
    if (video.paused) video.currentTime = FIRST_FRAME_S; // or a phone shows no picture
  };
  video.onemptied = video.onplay = video.onpause = () => frame.classList.toggle("playing", !video.paused);
  video.ontimeupdate = () => { bar.value = video.currentTime / video.duration || 0; };
  video.onended = () => {
    frame.classList.add("watched");
    ready();
    watched();
  };
  Object.assign(failure.querySelector("a"), { href: ownAddress, textContent: ownAddress });
  frame.classList.toggle("watched", wasWatched);
  open();
  return figure;
}

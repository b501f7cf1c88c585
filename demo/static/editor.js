// Sends what the visitor does to the server, which answers with new HTML for the panels.
// Gradio runs this once, with `element` and `trigger` in scope.

const send = (request) => trigger("act", request);
const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  }, true);

// A random key names this tab's work on the server, and outlives a reload.
const randomBytes = crypto.getRandomValues(new Uint8Array(16));
window.visitorKey = Array.from(randomBytes, (n) => n.toString(16).padStart(2, "0")).join("");
try {
  window.visitorKey = sessionStorage.visitorKey ??= window.visitorKey;
} catch {
  // Some browsers deny storage to an embedded page; only a reload then starts afresh.
}

// Buttons and fields.

let editedForm = null;
on("click", "button[data-send]", (button) => send(JSON.parse(button.dataset.send)));
on("submit", "form.card, form.timing", (_, event) => event.preventDefault());
on("change", "input[data-send], select[data-send]", (field) => {
  const value = field.tagName === "SELECT" ? field.value : field.valueAsNumber;
  send({ ...JSON.parse(field.dataset.send), [field.name]: value });
  editedForm = field.form;
});
on("input", ".field input[type=range]", (slider) => {
  slider.nextElementSibling.value = slider.value;
});

// Gradio's sliders report only a pointer's release, which leaves the keyboard out.
on("change", "#controls input", (field) => {
  if (field.type !== "radio") field.dispatchEvent(new PointerEvent("pointerup", { bubbles: true }));
});

// Uploads. Each file goes alone, so that one failure loses no other.

const drop = element.querySelector(".drop");
const tell = (text) => { drop.querySelector(".drop-status").textContent = text; };

function uploadOne(file, label) {
  const name = file.name;
  const most = Number(drop.dataset.maxBytes);
  if (file.size > most) return { name, fault: `is past the limit of ${most / 1e6} MB a file` };
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    const form = new FormData();
    form.append("files", file);
    request.upload.onprogress = (e) => tell(`${label}: ${Math.round((100 * e.loaded) / e.total)}%`);
    request.onloadend = () => {
      if (request.status === 200) resolve({ name, ticket: JSON.parse(request.response)[0] });
      else resolve({ name, fault: request.status === 507 ? request.response : "did not upload" });
    };
    request.open("POST", "gradio_api/upload");
    request.send(form);
  });
}

async function uploadAll(chosen, action) {
  const most = Number(drop.dataset.maxClips);
  const files = [];
  const room = Number(drop.dataset.maxTotal);
  let clips = 0;
  let bytes = 0;
  for (const [index, file] of chosen.slice(0, 2 * most + 1).entries()) {
    let fault;
    if (!/\.json$/i.test(file.name) && clips >= most) fault = `an edit here may have at most ${most} clips`;
    if (bytes + file.size > room) fault = `your files together may take at most ${Math.round(room / 1e6)} MB`;
    const sent = fault
      ? { name: file.name, fault: `was left out: ${fault}` }
      : await uploadOne(file, `Uploading ${index + 1} of ${chosen.length}`);
    if (sent.ticket) [clips, bytes] = [clips + !/\.json$/i.test(file.name), bytes + file.size];
    files.push(sent);
  }
  tell("Reading the clips…");
  send({ action, files });
}

let uploads = Promise.resolve();
function addFiles(list, action) {
  const chosen = [...list];
  if (chosen.length) uploads = uploads.then(() => uploadAll(chosen, action));
}

on("change", "input[data-action]", (input) => {
  addFiles(input.files, input.dataset.action);
  input.value = "";
});

// Recording from the camera, which browsers allow only on HTTPS and on this machine.

const record = element.querySelector(".record");
const viewfinder = element.querySelector(".viewfinder");
const LONGEST_RECORDING_MS = 60_000;
let recorder = null;
record.hidden = !navigator.mediaDevices || !window.MediaRecorder;
record.onclick = async () => {
  if (recorder) return recorder.stop();
  try {
    viewfinder.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 1280, height: 720 } });
  } catch {
    return tell("The camera could not be opened.");
  }
  const [stream, parts] = [viewfinder.srcObject, []];
  const timer = setTimeout(() => recorder.stop(), LONGEST_RECORDING_MS);
  recorder = new MediaRecorder(stream);
  recorder.ondataavailable = ({ data }) => parts.push(data);
  recorder.onstop = () => {
    clearTimeout(timer);
    for (const track of stream.getTracks()) track.stop();
    [recorder, viewfinder.hidden, record.textContent] = [null, true, "Record a clip"];
    addFiles([new File(parts, `recording.${parts[0]?.type.includes("mp4") ? "mp4" : "webm"}`)], "add");
  };
  recorder.start();
  [viewfinder.hidden, record.textContent] = [false, "Stop recording"];
};

// Dragging: files onto the page, or a clip along the strip.

let dragged = null;
on("dragstart", ".clip", (clip, event) => {
  dragged = clip.dataset.id;
  event.dataTransfer.setData("text/plain", "");
});
on("dragend", ".clip", () => { dragged = null; });
on("dragover", "html", (_, event) => {
  event.preventDefault();
  document.querySelector(".target")?.classList.remove("target");
  (dragged ? event.target.closest(".clip") : drop)?.classList.add("target");
});
on("dragleave", "html", () => document.querySelector(".target")?.classList.remove("target"));
on("drop", "html", (_, event) => {
  event.preventDefault();
  document.querySelector(".target")?.classList.remove("target");
  const clip = event.target.closest(".clip");
  if (!dragged) addFiles(event.dataTransfer.files, "add");
  else if (clip) send({ action: "move", id: dragged, to: Number(clip.dataset.at) });
});

// Videos. The unsteered one follows the styled one, and the strip shows the join that is playing.

const started = new WeakSet();
on("loadstart", "video", (video) => {
  if (!started.has(video)) video.muted = true; // the attribute has no effect on a cloned element
  started.add(video);
});
for (const type of ["play", "pause", "seeked", "timeupdate", "ratechange", "loadeddata"]) {
  on(type, ".players video", () => {
    const leader = document.querySelector(".leader");
    const follower = document.querySelector(".follower");
    if (!leader) return;
    for (const join of document.querySelectorAll(".join")) {
      const into = leader.currentTime - join.dataset.from;
      join.classList.toggle("playing", into > -0.2 && into < Number(join.dataset.length));
    }
    if (!follower || follower.seeking) return;
    follower.playbackRate = leader.playbackRate;
    const slack = leader.paused ? 0.01 : 0.12;
    if (Math.abs(follower.currentTime - leader.currentTime) > slack) {
      follower.currentTime = leader.currentTime;
    }
    if (leader.paused) follower.pause();
    else follower.play().catch(() => {});
  });
}

// Every answer renumbers the strip, which is how the page learns that one has come.
new MutationObserver(() => {
  editedForm?.reset(); // to the server's values, which differ if it refused or adjusted ours
  editedForm = null;
  if (drop.querySelector(".drop-status").textContent.startsWith("Reading")) tell("");
}).observe(document.body, { subtree: true, attributeFilter: ["data-turn"] });

send({ action: "open" });

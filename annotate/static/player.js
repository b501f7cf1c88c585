// The screen, the videos loaded behind it, and the strip of transitions below it.

const $ = (selector) => document.querySelector(selector);
const RUN_UP_S = 0.7;
const CROWD = 12; // more names than this would print over each other

export class Player {
  #videos = new Map();
  #task = null;
  #mark = null;
  #muted = true;

  constructor(correct, failed) {
    const list = $("#correction select");
    this.failed = failed;
    $("#strip").onclick = ({ clientX, target, currentTarget, detail }) => {
      if (!this.video) return;
      const { left, width } = currentTarget.getBoundingClientRect();
      const mark = target.closest("button")?.mark;
      this.video.currentTime = mark ? mark.start - RUN_UP_S : ((clientX - left) / width) * this.#task.seconds;
      this.#select(mark);
      if (mark && !detail) list.focus(); // it was chosen by keyboard
    };
    // A name typed at a marker is meant for its list, and must not reach the keys that label.
    $("#marks").onkeydown = (event) => {
      if (event.key === "Escape") event.target.blur();
      if (!/^\S$/u.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.stopPropagation();
      this.#select(event.target.mark);
      $("#typing").hidden = false;
      list.focus();
    };
    // Each key typed into a list changes it, so a typed choice is saved only when the list is left.
    const save = () => {
      $("#typing").hidden = true;
      if (!this.#mark || this.#mark.name === list.value) return;
      this.#mark.name = list.value;
      correct(this.#task, this.#mark);
      this.#select(this.#mark);
    };
    list.onpointerdown = () => { $("#typing").hidden = true; };
    list.onkeydown = (event) => {
      $("#typing").hidden = false;
      if (event.key === "Escape") list.value = this.#mark.name;
      if (event.key === "Enter") event.preventDefault(); // it would open the list
    };
    list.onblur = save;
    list.onchange = () => {
      if (!$("#typing").hidden) return;
      save();
      list.blur(); // so that the next key labels the video
    };
    const follow = () => {
      $("#playhead").style.left = `${Math.min(100, (100 * this.video?.currentTime) / this.#task?.seconds || 0)}%`;
      requestAnimationFrame(follow);
    };
    follow();
  }

  get task() {
    return this.#task;
  }

  get video() {
    return this.#videos.get(this.#task?.id);
  }

  // Play `task`, and keep `others` loaded.
  show(task, others) {
    const wanted = new Set([task, ...others].filter(Boolean).map(({ id }) => id));
    for (const id of wanted) if (!this.#videos.has(id)) this.#load(id);
    if (task?.id !== this.#task?.id) {
      this.video?.pause();
      this.video?.classList.remove("shown");
      this.#task = task;
      this.#select(null);
      if (task) this.#start();
    }
    for (const [id, video] of this.#videos) {
      if (wanted.has(id)) continue;
      this.#videos.delete(id);
      video.removeAttribute("src");
      video.load(); // frees its decoder
      video.remove();
    }
  }

  retry() {
    if (this.video?.error) this.#start();
  }

  togglePause() {
    if (this.video?.paused) this.video.play();
    else this.video?.pause();
  }

  toggleSound() {
    this.#muted = !this.#muted;
    $("#sound").ariaPressed = !this.#muted;
    if (this.video) this.video.muted = this.#muted;
  }

  #start() {
    const { video } = this;
    if (video.error) video.load();
    if (video.currentTime) video.currentTime = 0;
    video.muted = this.#muted;
    video.classList.add("shown");
    video.play().catch(() => {}); // the next key press may come first
  }

  #load(id) {
    const video = document.createElement("video");
    Object.assign(video, { src: `videos/${id}`, preload: "auto", loop: true, playsInline: true });
    video.onclick = () => this.togglePause();
    video.onerror = () => video === this.video && this.failed();
    $("#screen").append(video);
    this.#videos.set(id, video);
  }

  #select(chosen) {
    const marks = this.#task?.marks ?? [];
    this.#mark = chosen;
    $("#correction").hidden = !chosen;
    $("#hint").hidden = Boolean(chosen) || !marks.length;
    if (chosen) $("#correction select").value = chosen.name;
    $("#marks").classList.toggle("crowded", marks.length > CROWD);
    $("#marks").replaceChildren(...marks.map((mark) => {
      const button = Object.assign(document.createElement("button"), { mark, ariaPressed: mark === chosen });
      button.classList.toggle("false", mark.name === "none");
      button.style.left = `${(100 * mark.start) / this.#task.seconds}%`;
      button.style.width = `${(100 * (mark.end - mark.start)) / this.#task.seconds}%`;
      const textContent = $(`#correction option[value="${mark.name}"]`)?.text ?? mark.name;
      button.append(Object.assign(document.createElement("span"), { textContent }));
      return button;
    }));
  }
}

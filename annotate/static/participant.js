// Who is rating, going by the page's address.

import { newKey, storage } from "./outbox.js";

const query = new URLSearchParams(location.search);
const given = (name) => (/^[^{\p{C}]{1,100}$/u.test(query.get(name)?.trim() ?? "") ? query.get(name).trim() : null);

export const study = document.querySelector("[data-study]").dataset.study;
export const fromProlific = Boolean(given("PROLIFIC_PID"));

// Prolific's preview either leaves its placeholder unfilled, or makes up a session's id that is
// half as long as a real one's 24 digits.
export const preview = query.has("preview")
  || /PROLIFIC_PID/.test(query.get("PROLIFIC_PID") ?? query.get("participant") ?? "")
  || (fromProlific && /^0[0-9a-z]{7,12}$/.test(query.get("SESSION_ID") ?? ""));

// A made-up id stays out of the address, which may be passed on. A preview's lasts as long as
// the tab, so that the study can be tried again.
const madeUp = (kind) => (storage(kind)[`participant ${study}`] ??= newKey());
export const participant = preview ? madeUp("sessionStorage") : given("PROLIFIC_PID") ?? given("participant") ?? madeUp("localStorage");

// An address at which this person can carry on in another browser.
export const ownAddress = new URL(location);
if (!preview && !fromProlific) ownAddress.searchParams.set("participant", participant);

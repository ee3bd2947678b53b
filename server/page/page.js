// Text from the user or the server reaches the page only through textContent, value and Option.
import { call } from "./api.js";

const [source, target, input, output, swap, copy, retry, status, key, keyField] =
  ["source", "target", "input", "output", "swap", "copy", "retry", "status", "key", "key-field"]
    .map(id => document.getElementById(id));

// A detected language counts from this confidence on.
const sure = 50;

let languages, settings; // once the server has told them; languages is by code
let answered = false; // whether the output translates the input as it is now
let detected = "";
let swapped; // the text that Swap took out of the input, and the one that it put in
let pause, pending;

function say(text, kind = "") {
  status.textContent = text;
  status.className = kind;
  if (document.activeElement === retry) input.focus();
  retry.hidden = true;
}

function fail(failure) {
  say(failure.message, "failed");
  retry.hidden = !failure.passing;
}

// The text and its languages are kept together for the tab, so that Back and Reload restore both.
// A browser that forbids storage keeps neither.
function remember() {
  const chosen = languages ? { source: source.value, target: target.value } : recall();
  try {
    sessionStorage.setItem(location.pathname, JSON.stringify({ ...chosen, text: input.value }));
  } catch { /* nothing is kept */ }
}

function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(location.pathname)) ?? {};
  } catch {
    return {};
  }
}

const sourceCode = () => source.value === "auto" ? detected : source.value;
const isBlank = () => !input.value.trim();
const canSwapBack = () => swapped?.put === input.value && swapped.source === target.value;

function offerTargets(wanted) {
  const from = source.value === "auto" ? [...languages.values()] : [languages.get(source.value)];
  const codes = [...new Set(from.flatMap(language => language.targets))].sort();
  target.replaceChildren(...codes.map(code => new Option(languages.get(code).name, code, false, code === wanted)));
}

// Buttons that wait for an answer are not disabled outright, which would take the keyboard's focus from them.
function updateControls() {
  input.lang = sourceCode();
  swap.disabled = !languages.get(target.value).targets.includes(sourceCode());
  swap.ariaDisabled = String(!answered && !isBlank() && !canSwapBack());
  copy.ariaDisabled = String(!answered);
}

function show(text) {
  output.textContent = text;
  output.lang = target.value;
  output.ariaBusy = "false";
  updateControls();
}

function describe(detection) {
  if (!detection) return "";
  return detected ? `Read as ${languages.get(detected).name}.` : "The language is not known. Choose it under From.";
}

async function translate() {
  const { signal } = pending = new AbortController();
  const request = { q: input.value, source: source.value, target: target.value, api_key: key.value };
  try {
    const answer = await call("translate", { request, signal, keyRequired: settings.keyRequired });
    if (signal.aborted) return;
    answered = true;
    detected = answer.detectedLanguage?.confidence >= sure ? answer.detectedLanguage.language : "";
    show(answer.translatedText);
    say(describe(answer.detectedLanguage));
  } catch (failure) {
    if (signal.aborted) return;
    show("");
    fail(failure);
  }
}

// changed drops the work in progress, and translates after a delay.
function changed(delay = 0) {
  remember();
  if (!languages) return;
  clearTimeout(pause);
  pending?.abort();
  answered = false;
  if (isBlank()) {
    detected = "";
    show("");
    say("");
    return;
  }
  if (output.lang !== target.value) output.textContent = "";
  output.ariaBusy = "true";
  updateControls();
  say("Translating…", "busy");
  pause = setTimeout(translate, delay);
}

// swapLanguages moves the translation into the input. Swapping back brings back what was typed.
function swapLanguages() {
  if (swap.ariaDisabled === "true") return;
  const from = sourceCode();
  const put = canSwapBack() ? swapped.taken : output.textContent;
  const taken = input.value;
  input.value = put;
  swapped = { taken, put: input.value, source: from };
  source.value = target.value;
  offerTargets(from);
  changed();
}

const selectOutput = () => getSelection().selectAllChildren(output);

async function copyOutput() {
  if (!answered) return;
  try {
    await navigator.clipboard.writeText(output.textContent);
  } catch { // a page on plain HTTP has that clipboard only on loopback
    selectOutput();
    if (!document.execCommand("copy")) {
      say("The translation is selected, for you to copy.");
      return;
    }
  }
  say("Copied.");
}

async function start() {
  say("Loading…", "busy");
  let list;
  try {
    [list, settings] = await Promise.all([call("languages"), call("frontend/settings")]);
  } catch (failure) {
    fail(failure);
    return;
  }
  const before = recall();
  languages = new Map(list.map(language => [language.code, language]));
  keyField.hidden = !settings.keyRequired;
  const sources = list.filter(language => language.targets.length > 0);
  source.replaceChildren(...sources.map(language => new Option(language.name, language.code)));
  if (sources.length > 1) source.prepend(new Option("Detect language", "auto"));
  source.value = before.source;
  source.value ||= settings.language.source.code;
  offerTargets(before.target ?? settings.language.target.code);
  changed();
}

input.value ||= recall().text ?? "";
input.oninput = key.oninput = () => changed(settings?.frontendTimeout);
target.onchange = () => changed();
source.onchange = () => {
  detected = "";
  offerTargets(target.value);
  changed();
};
swap.onclick = swapLanguages;
copy.onclick = copyOutput;
retry.onclick = () => languages ? changed() : start();
output.onkeydown = event => {
  if (event.key !== "a" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  selectOutput();
};
start();

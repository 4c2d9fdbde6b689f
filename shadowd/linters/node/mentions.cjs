// Which files a plugin's resolver may have looked for. It keeps what it found, even that there was none.
const { basename, dirname, resolve } = require("node:path");

const QUOTED = /(\b(?:from|import|require)[\s(]*)?["'`]([^"'`\n]{1,300})(?=["'`])/g;

const [paths, names] = [new Set(), new Set()];
const stem = (path) => path.replace(/[?#][^\\/]*$/, "").replace(/(?<=[^\\/.])(\.d)?\.\w+$/, "");

/** A config's strings may be aliases, which start from anywhere. */
function noteMentions(path, text, { isConfig } = {}) {
  for (const [, keyword, given] of text.matchAll(QUOTED)) {
    if (given.startsWith(".") && !isConfig) {
      for (let at = resolve(dirname(path), given); at !== dirname(at); at = dirname(at)) paths.add(at).add(stem(at));
    } else if (isConfig || keyword || given.includes("/")) {
      for (const name of given.split(/[/!]/)) names.add(name).add(stem(name));
    }
  }
}

/** For a file or a folder. An index stands for its folder. */
function isMentioned(path) {
  const forms = [path, stem(path), basename(path).startsWith("index.") ? dirname(path) : path];
  return forms.some((form) => paths.has(form) || names.has(basename(form)));
}

module.exports = { isMentioned, noteMentions };

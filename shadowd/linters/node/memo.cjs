// Answers are kept by a hash of all that decides them, so the stage may show trees in any order.
const { createHash } = require("node:crypto");

const KEPT = 8;

const hash = (data) => createHash("sha1").update(data).digest("base64");

function cached(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

/** The last few answers about each subject. An entry is `{key, ...}`. */
class Memo {
  #entries = new Map();

  /** `keyNow` gives the key that an entry would get if it were made now. */
  find(subject, keyNow) {
    const found = this.#entries.get(subject)?.find((entry) => entry.key === keyNow(entry));
    return found && this.keep(subject, found);
  }

  keep(subject, entry) {
    const others = (this.#entries.get(subject) ?? []).filter((other) => other !== entry);
    this.#entries.set(subject, [entry, ...others].slice(0, KEPT));
    return entry;
  }
}

/** Hashes a node with all that it leads to. A node is `{text, next()}`, and cycles are allowed. */
function hashOfGraph(start) {
  // Tarjan's algorithm, without recursion.
  const open = [];
  const path = [];
  const enter = (node) => {
    node.low = node.at = open.push(node);
    node.edges = node.next();
    path.push({ node, waiting: node.edges.values() });
  };
  if (!start.hash) enter(start);
  while (path.length) {
    const { node, waiting } = path.at(-1);
    const other = waiting.next().value;
    if (other && !other.edges) {
      enter(other);
    } else if (other) {
      if (!other.hash) node.low = Math.min(node.low, other.at);
    } else {
      path.pop();
      if (node.low < node.at) {
        path.at(-1).node.low = Math.min(path.at(-1).node.low, node.low);
        continue;
      }
      const cycle = open.splice(node.at - 1);
      const beyond = cycle.flatMap((each) => each.edges.map((edge) => edge.hash ?? ""));
      const all = hash([...new Set([...cycle.map((each) => each.text), ...beyond])].sort().join("\n"));
      for (const each of cycle) each.hash = all;
    }
  }
  return start.hash;
}

module.exports = { Memo, cached, hash, hashOfGraph };

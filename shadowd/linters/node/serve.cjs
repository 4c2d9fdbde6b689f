// The other end of `lint/resident.py`: one request at a time, in the Language Server Protocol's frames.

/** The command itself must run, as this process cannot vouch for giving its answer. */
class Unable extends Error {}

/** `run` gives the command's `{status, out, err}`, or null if only a fresh process can. */
function serve(run) {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr); // a plugin may print

  async function answer({ id, params }) {
    let reply;
    try {
      reply = { id, result: await run(params) };
    } catch (error) {
      reply = { id, error: { message: error instanceof Unable ? error.message : String(error?.stack) } };
    }
    const body = JSON.stringify(reply);
    write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  let data = Buffer.alloc(0);
  let queue = Promise.resolve();
  process.stdin.on("end", () => process.exit());
  process.stdin.on("data", (chunk) => {
    data = Buffer.concat([data, chunk]);
    for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(data.toString("latin1", 0, 40)));) {
      const end = header[0].length + Number(header[1]);
      if (data.length < end) break;
      const request = JSON.parse(data.toString("utf8", header[0].length, end));
      data = data.subarray(end);
      queue = queue.then(() => answer(request));
    }
  });
}

module.exports = { Unable, serve };

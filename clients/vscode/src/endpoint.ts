/** Finds the socket or the named pipe behind a daemon's endpoint. */
import * as fs from "node:fs/promises";
import * as net from "node:net";

/** A live daemon keeps others from writing the file. A dead one's pipe may be anyone's. */
async function pipeIn(file: string): Promise<string | undefined> {
  try {
    await (await fs.open(file, "r+")).close();
    return undefined;
  } catch {
    const text = await fs.readFile(file, "utf8").catch(() => "");
    return text ? (JSON.parse(text) as { pipe: string }).pipe : undefined;
  }
}

function socketAt(socket: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    const probe = net.connect(socket, () => {
      probe.destroy();
      resolve(socket);
    });
    probe.on("error", () => resolve(undefined));
  });
}

/** Undefined unless a daemon is there now. */
export const locate = process.platform === "win32" ? pipeIn : socketAt;

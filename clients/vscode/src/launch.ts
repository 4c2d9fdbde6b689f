/** Starts the daemon. Only shadowctl knows where its endpoint is. */
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

import { Refusal } from "./rpc";

interface Started {
  endpoint_path?: string;
  capabilities?: string[];
  error?: { code: string; message: string; hint: string };
}

export function findProgram(): string {
  const set = vscode.workspace.getConfiguration("shadowd").get("path", "").trim();
  const name = set || (process.platform === "win32" ? "shadowctl.exe" : "shadowctl");
  // An editor that was started from a dock often lacks the shell's PATH.
  const folders = [
    ...(process.env.PATH ?? "").split(path.delimiter),
    path.join(os.homedir(), ".local", "bin"),
  ];
  const found = folders
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.resolve(folder, name.replace(/^~(?=[/\\])/, os.homedir())))
    .find((file) => fs.existsSync(file));
  if (found) return found;
  throw new Refusal(
    "missing",
    set ? `shadowd.path names ${set}, which does not exist.` : "shadowd is not installed.",
    'Run "pipx install ." in a clone of its repository, or set shadowd.path to your shadowctl.',
  );
}

/** Gives its endpoint, once the daemon listens. */
export async function startDaemon(): Promise<string> {
  const program = findProgram();
  const started = await new Promise<Started>((resolve, reject) => {
    const options = { cwd: os.homedir(), timeout: 60_000, windowsHide: true };
    execFile(program, ["start", "--json"], options, (error, output) => {
      try {
        resolve(JSON.parse(output) as Started);
      } catch {
        const message = `${program} did not start shadowd. ${error?.message ?? ""}`;
        reject(new Refusal("no_daemon", message, "Check the setting shadowd.path."));
      }
    });
  });
  if (started.error)
    throw new Refusal(started.error.code, started.error.message, started.error.hint);
  if (!started.endpoint_path || !started.capabilities?.includes("hook")) {
    const hint = "Upgrade it, then run `shadowctl restart`, which keeps every shadow.";
    throw new Refusal("old_daemon", "The running shadowd is too old for this extension.", hint);
  }
  return started.endpoint_path;
}

/** Stays in touch with the daemon, through stops, restarts and crashes. */
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

import { locate } from "./endpoint";
import { type Event } from "./generated/shadowd/v1/shadow_pb";
import { startDaemon } from "./launch";
import { Refusal, refusalOf, Rpc } from "./rpc";

export type State = "starting" | "connected" | "stopped" | "missing";

const POLL_MS = 250;
const CRASH_LOOP_MS = 10_000;

export class Connection implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<State>();
  private readonly heard = new vscode.EventEmitter<Event>();
  readonly onState = this.changed.event;
  readonly onEvent = this.heard.event;
  state: State = "stopped";
  /** Set while connected. */
  current?: Rpc;
  private starting?: Promise<Rpc>;
  private crashedAt = 0;
  private disposed = false;

  /** Starts the daemon if need be. */
  async rpc(): Promise<Rpc> {
    return this.current ?? (this.starting ??= this.start());
  }

  private async start(): Promise<Rpc> {
    this.become("starting");
    try {
      const endpoint = await startDaemon();
      return this.current ?? (await this.connect(endpoint));
    } catch (error) {
      if (!this.current) this.become(refusalOf(error).code === "missing" ? "missing" : "stopped");
      throw error;
    } finally {
      this.starting = undefined;
    }
  }

  private async connect(endpoint: string): Promise<Rpc> {
    const silence = new Refusal("no_answer", "shadowd did not answer.", "Try again.");
    const socket = await locate(endpoint);
    if (!socket) throw silence;
    const rpc = new Rpc(socket);
    return new Promise((resolve, reject) => {
      const { stream, ended } = rpc.converse("events", ({ event }) => {
        if (!this.current && !this.disposed) {
          this.current = rpc;
          this.become("connected");
        }
        resolve(this.current ?? rpc);
        if (this.current !== rpc) stream.cancel();
        else if (event) this.heard.fire(event);
      });
      stream.end({ commands: true });
      void ended.then((orderly) => {
        rpc.close();
        reject(silence);
        if (this.current === rpc) void this.recover(endpoint, orderly);
      });
    });
  }

  /** A daemon that was stopped on purpose stays stopped until someone needs it. */
  private async recover(endpoint: string, orderly: boolean): Promise<void> {
    this.current = undefined;
    this.become("stopped");
    if (!orderly && Date.now() - this.crashedAt > CRASH_LOOP_MS) {
      this.crashedAt = Date.now();
      await this.rpc().catch(() => undefined);
    }
    while (this.state !== "connected" && !this.disposed) {
      await sleep(POLL_MS);
      await this.connect(endpoint).catch(() => undefined);
    }
  }

  private become(state: State): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "shadowd.state", state);
    this.changed.fire(state);
  }

  dispose(): void {
    this.disposed = true;
    this.current?.close();
    this.current = undefined;
  }
}

/** Calls to one daemon, typed by the proto. */
import {
  create,
  fromBinary,
  toBinary,
  type DescMessage,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";

import { ErrorInfoSchema, StatusSchema } from "./generated/details_pb";
import { ShadowService, type Finding, type Progress } from "./generated/shadowd/v1/shadow_pb";

type Methods = typeof ShadowService.method;
type Name = keyof Methods;
type Request<N extends Name> = MessageInitShape<Methods[N]["input"]>;
type Reply<N extends Name> = MessageShape<Methods[N]["output"]>;

/** For a slow call. The signal cancels it, if it only reads. */
export interface Following {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** New findings as they become known. It needs `onProgress` too. */
  onFindings?: (findings: Finding[]) => void;
}

/** `message` gives the cause and `hint` the remedy. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint = "",
  ) {
    super(message);
  }
}

export function refusalOf(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const failure = error as Partial<grpc.ServiceError>;
  const packed = failure.metadata?.get("grpc-status-details-bin")[0];
  const status = packed instanceof Buffer ? fromBinary(StatusSchema, packed) : undefined;
  if (status?.details[0]) {
    const info = fromBinary(ErrorInfoSchema, status.details[0].value);
    return new Refusal(info.reason, status.message, info.metadata.hint);
  }
  if (failure.code === grpc.status.UNAVAILABLE) {
    return new Refusal("no_answer", "shadowd did not answer.", "Try again. Shadows are kept.");
  }
  return new Refusal("failed", failure.details ?? failure.message ?? String(error));
}

export class Rpc {
  private readonly client: grpc.Client;

  constructor(socket: string) {
    this.client = new grpc.Client(`unix:${socket}`, grpc.credentials.createInsecure(), {
      "grpc.default_authority": "localhost",
      "grpc.enable_http_proxy": 0,
      "grpc.use_local_subchannel_pool": 1,
    });
  }

  /** On the wire, a call of any kind is a pair of streams. */
  private open<N extends Name>(
    name: N,
    early = false,
  ): grpc.ClientDuplexStream<Request<N>, Buffer> {
    const metadata = new grpc.Metadata();
    if (early) metadata.set("shadowd-findings", "early");
    const method = ShadowService.method[name];
    const input: DescMessage = method.input;
    return this.client.makeBidiStreamRequest(
      `/${ShadowService.typeName}/${method.name}`,
      (request: Request<N>) => Buffer.from(toBinary(input, create(input, request))),
      (bytes) => bytes,
      metadata,
    );
  }

  private decode<N extends Name>(name: N, bytes: Buffer): Reply<N> {
    return fromBinary(ShadowService.method[name].output, bytes) as Reply<N>;
  }

  private async parts<N extends Name>(name: N, request: Request<N>, following: Following = {}) {
    const { signal, onProgress, onFindings } = following;
    const stream = this.open(name, Boolean(onFindings));
    const cancel = () => stream.cancel();
    const parts: Buffer[] = [];
    signal?.addEventListener("abort", cancel);
    stream.end(request);
    try {
      if (signal?.aborted) cancel();
      for await (const part of stream as AsyncIterable<Buffer>) {
        parts.push(part);
        const { progress } = (onProgress ? this.decode(name, part) : {}) as { progress?: Progress };
        if (progress?.findings[0]) onFindings?.(progress.findings);
        else if (progress) onProgress?.(progress);
      }
      return parts;
    } catch (error) {
      throw signal?.aborted ? new Refusal("cancelled", "It was cancelled.") : refusalOf(error);
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** Encoded parts merge by being joined. */
  async call<N extends Name>(name: N, request: Request<N>, following?: Following) {
    return this.decode(name, Buffer.concat(await this.parts(name, request, following)));
  }

  async readFile(request: Request<"readFile">): Promise<Uint8Array> {
    const parts = await this.parts("readFile", request);
    return Buffer.concat(parts.map((part) => this.decode("readFile", part).data));
  }

  /** A call that lasts. `ended` says whether the daemon ended it in good order. */
  converse<N extends Name>(name: N, hear: (reply: Reply<N>) => void) {
    const stream = this.open(name);
    stream.on("data", (bytes: Buffer) => hear(this.decode(name, bytes)));
    const ended = new Promise<boolean>((resolve) => {
      stream.on("error", () => resolve(false));
      stream.on("status", (status: grpc.StatusObject) => resolve(status.code === grpc.status.OK));
    });
    return { stream, ended };
  }

  close(): void {
    this.client.close();
  }
}

/** The extension's own way to the daemon, without an editor: ENDPOINT WORKSPACE EDIT. */
import { locate } from "../src/endpoint";
import { refusalOf, Rpc } from "../src/rpc";

async function main([endpoint = "", workspace = "", text = ""]: string[]): Promise<object> {
  const socket = await locate(endpoint);
  if (!socket) return {};
  const rpc = new Rpc(socket);
  const shadowId = (await rpc.call("open", { workspace })).shadow?.id;
  await rpc.call("apply", { shadowId, edit: { content: { case: "text", value: text } } });
  const { report } = await rpc.call("lint", { shadowId });
  const large = await rpc.readFile({ shadowId, path: "large" });
  const refusal = await rpc.readFile({ shadowId, path: "NUL" }).catch(refusalOf);
  const { promotion } = await rpc.call("promote", { shadowId });
  rpc.close();
  return {
    socket,
    broken: report?.introduced.map(({ path }) => path),
    size: large.length,
    refusal: "code" in refusal && refusal.code,
    promotion: promotion?.promotionId,
  };
}

void main(process.argv.slice(2)).then((result) => console.log(JSON.stringify(result)));

/** Puts the parts together. */
import * as vscode from "vscode";

import { servePatches } from "./agents";
import { Asking } from "./asking";
import { registerCommands } from "./commands";
import { Connection } from "./connection";
import { Documents, SCHEME } from "./documents";
import { showFindings } from "./findings";
import { Hunks } from "./hunks";
import { Looking } from "./looking";
import { Model } from "./model";
import { showNews } from "./news";
import { Promoting } from "./promoting";
import { Seen } from "./seen";
import { showStatus } from "./status";
import { showTree } from "./tree";
import { Holds } from "./unsaved";
import { Verdicts } from "./verdicts";
import { showFailure } from "./wording";

export function activate(context: vscode.ExtensionContext): void {
  const connection = new Connection();
  const holds = new Holds(connection);
  const model = new Model(connection);
  const memory = context.workspaceState;
  const seen = new Seen(memory);
  const verdicts = new Verdicts(connection, model);
  const documents = new Documents(connection, model, seen);
  const looking = new Looking(documents, seen);
  const hunks = new Hunks(connection, model, documents);
  const promoting = new Promoting(connection, holds);
  const asking = new Asking(connection);
  const parts = { connection, model, verdicts, documents, looking, hunks, promoting, asking };
  const connect = () => connection.rpc().catch(showFailure);
  context.subscriptions.push(
    connection,
    holds,
    model,
    documents,
    verdicts,
    asking,
    showTree({ model, verdicts, seen }),
    showStatus(connection, model, verdicts),
    showNews(model, documents, seen),
    servePatches(connection),
    showFindings(documents),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, hunks),
    registerCommands({ ...parts, memory }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("shadowd.path")) void connect();
    }),
  );
  void connect();
}

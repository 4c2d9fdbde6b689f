/** Puts the parts together. */
import * as vscode from "vscode";

import { registerCommands } from "./commands";
import { Connection } from "./connection";
import { Documents, SCHEME } from "./documents";
import { showFindings } from "./findings";
import { Hunks } from "./hunks";
import { Model } from "./model";
import { Promoting } from "./promoting";
import { showStatus } from "./status";
import { showTree } from "./tree";
import { Holds } from "./unsaved";
import { showFailure } from "./wording";

export function activate(context: vscode.ExtensionContext): void {
  const connection = new Connection();
  const holds = new Holds(connection);
  const model = new Model(connection);
  const documents = new Documents(connection, model, context.workspaceState);
  const hunks = new Hunks(connection, model, documents);
  const promoting = new Promoting(connection, model, holds);
  const connect = () => connection.rpc().catch(showFailure);
  context.subscriptions.push(
    connection,
    holds,
    model,
    documents,
    showTree(model),
    showStatus(connection, model),
    showFindings(documents),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, hunks),
    registerCommands({ connection, model, documents, hunks, promoting }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("shadowd.path")) void connect();
    }),
  );
  void connect();
}

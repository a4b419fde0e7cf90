const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** The server is told of data files and templates too, so that it checks them before they are saved. */
const FILES = ["**/*.{ms,yaml,yml,json,liquid,j2}", "**/templates/**"];

exports.activate = async (context) => {
  const command = workspace.getConfiguration("mosa").get("path");
  const documentSelector = FILES.map((pattern) => ({ scheme: "file", pattern }));
  const client = new LanguageClient("mosa", "Mosa", { command, args: ["lsp"] }, { documentSelector });
  context.subscriptions.push(client);
  await client.start();
};

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { explained } from "../../../shared/host/files/errors.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { JsonObject } from "../../../shared/protocol/json.ts";
import {
  NodeDocumentError,
  readNodeDocument,
  wholeNode,
} from "../../../shared/protocol/nodes/node-document.ts";
import { parseNodeJson } from "../../../shared/protocol/nodes/node-json.ts";
import { isSameJson } from "../../../shared/protocol/nodes/node-patch.ts";
import { printError } from "../support/output.ts";
import { confirm, hasTerminal } from "../support/prompt.ts";
import { explain } from "./changing.ts";
import { isRefusal, type NodeClient } from "./node-client.ts";
import { nodeFileText } from "./node-files.ts";

type EditedView = "configuration" | "whole";

/** Edits a node in `$EDITOR`. If a changed text cannot be saved, its file is kept and the error names it. */
export async function editNode(
  client: NodeClient,
  name: string,
  view: EditedView,
): Promise<{ document: JsonObject; changed: boolean }> {
  const fetched = await client.fetch(name, view);
  const original = nodeFileText(fetched.document);
  const file = writeDraft(original);
  try {
    const wanted = await editUntilValid(file, name, view);
    const changed = !isSameJson(wanted, fetched.document);
    const document = changed ? await client.replace(fetched, wanted) : wanted;
    discard(file);
    return { document, changed };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const hasEdits = existsSync(file) && readFileSync(file, "utf8") !== original;
    if (!hasEdits) discard(file);
    const cause = isRefusal(error, 412)
      ? `The node '${name}' changed while you were editing it.`
      : explain(error);
    throw new UserError(hasEdits ? `${cause}\nYour text is kept in ${file}` : cause);
  }
}

async function editUntilValid(file: string, name: string, view: EditedView): Promise<JsonObject> {
  for (;;) {
    const bytes = runEditor(file);
    try {
      const records = readNodeDocument(parseNodeJson(bytes), view, name);
      return view === "whole" ? wholeNode(records) : records.configuration;
    } catch (error) {
      if (!(error instanceof NodeDocumentError) || !hasTerminal()) throw error;
      printError(error.explanation);
      if (!(await confirm("Edit it again?"))) throw new UserError("Nothing was saved.");
    }
  }
}

/** The editor is a shell command, as for git, so it may have arguments. */
function runEditor(file: string): Buffer {
  const editor = process.env.EDITOR || process.env.VISUAL || "vi";
  const { status } = spawnSync("/bin/sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" });
  if (status !== 0)
    throw new UserError(`The editor '${editor}' failed, so nothing was saved. Set $EDITOR to choose one.`);
  try {
    return readFileSync(file);
  } catch (error) {
    throw explained(error, `read ${file}`);
  }
}

function writeDraft(text: string): string {
  try {
    const file = join(mkdtempSync(join(tmpdir(), "mosa-edit-")), "node.json");
    writeFileSync(file, text);
    return file;
  } catch (error) {
    throw explained(error, `write a file to edit in ${tmpdir()}`);
  }
}

function discard(file: string): void {
  rmSync(dirname(file), { recursive: true, force: true });
}

import { readFileSync } from "node:fs";
import { Errors } from "typebox/value";
import { explained } from "../../../shared/host/files/errors.ts";
import { Recording } from "../../../shared/protocol/api/replays.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isJsonObject } from "../../../shared/protocol/json.ts";
import { RECORDING_FORMAT, RECORDING_VERSION } from "../../../shared/protocol/replay.ts";

export function readRecording(file: string): Recording {
  const value = readJson(file);
  if (!isJsonObject(value) || value.format !== RECORDING_FORMAT) {
    throw new UserError(`${file} is no recording of a run; 'mosa runs replay RUN --export FILE' writes one.`);
  }
  if (typeof value.version === "number" && value.version > RECORDING_VERSION) {
    throw new UserError(
      `${file} has version ${value.version} of the format, and this Mosa reads up to ${RECORDING_VERSION}. Upgrade it.`,
    );
  }
  const [error] = Errors(Recording, value);
  if (error === undefined) return value as unknown as Recording;
  const field = error.instancePath.slice(1).replaceAll("/", ".");
  throw new UserError(`${file} is damaged: ${field === "" ? "it" : `'${field}'`} ${error.message}.`);
}

function readJson(file: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    if (error instanceof SyntaxError)
      throw new UserError(`${file} is not valid JSON; it may have been edited or cut short.`);
    throw explained(error, `read ${file}`);
  }
}

import { InvalidArgumentError } from "commander";
import { isEnvironmentName, isNodeName } from "../../../shared/protocol/names.ts";
import { isSecretName } from "../../../shared/protocol/secret-name.ts";

export const asTokenName = nameParser(isNodeName, "_ . : -");
export const asSecretName = nameParser(isSecretName, "_ . - /");
export const asEnvironmentName = nameParser(isEnvironmentName, "_ . -");

function nameParser(isName: (text: string) => boolean, punctuation: string): (text: string) => string {
  return (text) => {
    if (!isName(text)) throw new InvalidArgumentError(`Use letters, digits and ${punctuation} only.`);
    return text;
  };
}

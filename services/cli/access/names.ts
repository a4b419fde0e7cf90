import { InvalidArgumentError } from "commander";
import { isEnvironmentName, isNodeName } from "../../../shared/protocol/names.ts";
import { isSecretName } from "../../../shared/protocol/secret-name.ts";

export const asTokenName = checkedBy(isNodeName, "_ . : -");
export const asSecretName = checkedBy(isSecretName, "_ . - /");
export const asEnvironmentName = checkedBy(isEnvironmentName, "_ . -");

function checkedBy(isName: (text: string) => boolean, marks: string): (text: string) => string {
  return (text) => {
    if (!isName(text)) throw new InvalidArgumentError(`Use letters, digits and ${marks} only.`);
    return text;
  };
}

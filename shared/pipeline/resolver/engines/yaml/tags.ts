import { isSecretName } from "../../../../protocol/secret-name.ts";
import { DiagnosticError } from "../../../diagnostics/error.ts";
import { didYouMean, listed, quoted } from "../../../diagnostics/wording.ts";
import { type DataEntry, MERGE_TAGS } from "../../data/entry.ts";
import { Secret } from "../../values/value.ts";

/** A tag such as `!remove`, and not one of YAML's own, such as `!!str`. */
export const OWN_TAG = /^![^!<]/;

const TAGS = [...MERGE_TAGS, "secret"].map((name) => `!${name}`);

/** An entry of a layer, as its tag has it. */
export function tagged(entry: DataEntry, tag = ""): DataEntry {
  checkRemovals(entry, tag);
  if (!OWN_TAG.test(tag)) return entry;
  const { value, span, entries, items } = entry;
  switch (tag) {
    case "!remove":
      if (entries || items) throw refuse(entry, "!remove takes no map or array.", "Write KEY: !remove.");
      return { value: value === "" ? null : value, span, rule: "remove" };
    case "!replace":
      if (!entries && !items) throw refuse(entry, "!replace is for a map. Any other value replaces anyway.");
      return { ...entry, rule: "replace" };
    case "!append":
    case "!prepend":
      if (!items) throw refuse(entry, `${tag} takes an array.`, `Write KEY: ${tag} [a, b].`);
      return { ...entry, rule: tag === "!append" ? "append" : "prepend" };
    case "!secret":
      if (typeof value !== "string" || !isSecretName(value))
        throw refuse(entry, "!secret takes the name of a secret.", "Use letters, digits and _ . - /.");
      return { value: new Secret([{ name: value }]), span, secrets: [value] };
    default:
      throw refuse(entry, `There is no tag ${quoted(tag)}.`, suggestionFor(tag));
  }
}

/** In a map, `!remove` stands alone. In an array that is joined, it names the member to take out. */
function checkRemovals({ entries, items = [] }: DataEntry, tag: string): void {
  for (const [key, member] of entries ?? []) {
    if (member.rule !== "remove" || member.value === null) continue;
    const suggestion = `To take a member out of an array, write ${key}: !append [!remove NAME].`;
    throw refuse(member, "!remove takes no value here.", suggestion);
  }
  for (const item of items) {
    if (item.rule !== "remove") continue;
    if (item.value === null) throw refuse(item, "In an array, !remove takes the member to remove.");
    if (tag !== "!append" && tag !== "!prepend")
      throw refuse(item, "This array replaces all that is below it.", "Put !append before the array.");
  }
}

function suggestionFor(tag: string): string {
  if (tag === "!vault") return "Store the value with 'mosa secret set NAME', and write !secret NAME.";
  return didYouMean(tag, TAGS, String) ?? `Use ${listed(TAGS, "or")}, or put the text in quotes.`;
}

function refuse({ span }: DataEntry, message: string, suggestion?: string): DiagnosticError {
  return new DiagnosticError("invalid-data", message, span, { suggestion });
}

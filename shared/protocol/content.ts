import type { Hash } from "./hash.ts";

/** Text with placeholders for secrets. Only the agent that runs the step fills them in. A name may have escapes: see escapes.ts. */
export type SecretText = { readonly $secret: readonly (string | { readonly name: string })[] };

/** Large or binary content, named by its hash. An agent fetches it only for a step that runs. */
export type BlobReference = { readonly $blob: Hash; readonly size: number };

export type Text = string | SecretText;
export type Content = Text | BlobReference;

/** Secrets' values, by name. */
export type Secrets = Readonly<Record<string, string>>;

export function isSecretText(value: unknown): value is SecretText {
  return typeof value === "object" && value !== null && "$secret" in value;
}

export function isBlobReference(value: unknown): value is BlobReference {
  return typeof value === "object" && value !== null && "$blob" in value;
}

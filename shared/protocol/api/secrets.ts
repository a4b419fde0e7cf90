import Type from "typebox";
import { SECRET_NAME_PATTERN } from "../secret-name.ts";
import { CLOSED, EnvironmentName, Nullable, SelectorText, Timestamp } from "./common.ts";

export const SecretParams = Type.Object({
  environment: EnvironmentName,
  name: Type.String({ pattern: SECRET_NAME_PATTERN }),
});

export const SetSecretBody = Type.Object(
  { value: Type.String(), select: Type.Optional(SelectorText) },
  CLOSED,
);
export type SetSecretBody = Type.Static<typeof SetSecretBody>;

export const SecretView = Type.Object({
  environment: Type.String(),
  name: Type.String(),
  version: Type.Integer(),
  /** Null when every node of the environment may have it. */
  select: Nullable(Type.String()),
  updatedAt: Timestamp,
  updatedBy: Type.String(),
});
export type SecretView = Type.Static<typeof SecretView>;

export const SecretSet = Type.Object({ ...SecretView.properties, newVersion: Type.Boolean() });
export type SecretSet = Type.Static<typeof SecretSet>;

export const RotateKeyBody = Type.Object(
  { lost: Type.Optional(Type.Boolean({ description: "Continue although the current key is lost" })) },
  CLOSED,
);

export const RotatedKey = Type.Object({
  /** The new key's id. */
  key: Type.String(),
  values: Type.Integer(),
  /** As `ENVIRONMENT/NAME/VERSION`. */
  unreadable: Type.Array(Type.String()),
});
export type RotatedKey = Type.Static<typeof RotatedKey>;

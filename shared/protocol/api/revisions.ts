import Type from "typebox";
import { CLOSED, EnvironmentName, Sha256 } from "./common.ts";

export const PushBody = Type.Object(
  {
    environment: Type.Optional(EnvironmentName),
    files: Type.Array(Type.Object({ path: Type.String({ maxLength: 1024 }), base64: Type.String() }, CLOSED)),
  },
  CLOSED,
);
export type PushBody = Type.Static<typeof PushBody>;

export const Pushed = Type.Object({ revision: Sha256 });
export type Pushed = Type.Static<typeof Pushed>;

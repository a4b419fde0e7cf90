import { defineBuiltin } from "../../descriptors/builtin.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { anyText, safeName } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./sysctl.ms";
import { settingRules } from "./thing.ts";

const settingName = safeName("a kernel setting's name");

export const sysctl: TypeDescriptor = {
  manifests: { "sysctl.ms": manifest },
  things: [{ ...settingRules, load: async () => (await import("./keeper.ts")).settingKeeper }],
  probes: [
    defineProbe({
      kind: "sysctl",
      subject: settingName,
      fields: ["value"],
      load: async () => (await import("./kernel.ts")).observeSetting,
    }),
  ],
  builtins: [
    defineBuiltin({
      name: "mosa:sysctl",
      operands: { setting: settingName, value: anyText },
      load: async () => (await import("./kernel.ts")).writeSetting,
    }),
  ],
};

import { defineProbe } from "../../descriptors/probe.ts";
import { absolutePath } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./cron.ms";

export const cron: TypeDescriptor = {
  manifests: { "cron.ms": manifest },
  probes: [
    defineProbe({
      kind: "crontab",
      subject: absolutePath,
      fields: ["hard_linked"],
      load: async () => (await import("./probes.ts")).observeCrontab,
    }),
  ],
};

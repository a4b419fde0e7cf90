import { UserError } from "../../../protocol/errors.ts";
import type { Json } from "../../../protocol/json.ts";
import { defineProbe } from "../../descriptors/probe.ts";
import { safeName } from "../../descriptors/readers.ts";
import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./service.ms";

/** `service` and `systemd_unit`. */
export const service: TypeDescriptor = {
  manifests: { "service.ms": manifest },
  probes: [
    defineProbe({
      kind: "service",
      subject: serviceName,
      fields: ["state", "enabled", "static"],
      load: async () => (await import("./probes.ts")).observeService,
    }),
  ],
};

function serviceName(subject: Json | undefined): string {
  const given = safeName("a service's name")(subject);
  if (given.includes("/")) throw new UserError(`'${given}' is not a service's name`);
  return given;
}

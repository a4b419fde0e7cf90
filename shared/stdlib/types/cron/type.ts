import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./cron.ms";

export const cron: TypeDescriptor = { manifests: { "cron.ms": manifest } };

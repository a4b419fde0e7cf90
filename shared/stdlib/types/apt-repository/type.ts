import type { TypeDescriptor } from "../../descriptors/type.ts";
import manifest from "./apt-repository.ms";

export const aptRepository: TypeDescriptor = { manifests: { "apt-repository.ms": manifest } };

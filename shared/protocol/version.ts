import manifest from "../../package.json" with { type: "json" };

export const MOSA_VERSION: string = manifest.version;

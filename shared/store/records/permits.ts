import { table } from "../table.ts";

/** See `RunRequest.permit`. */
export const PERMITS = table<true>("permits");

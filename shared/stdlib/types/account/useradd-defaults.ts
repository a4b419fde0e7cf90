import { answerOf } from "../../../host/process/capture.ts";

/** Such as `HOME`, the directory of new homes, and `SHELL`. */
export async function readUseraddDefaults(): Promise<Record<string, string>> {
  const settings = (await answerOf(["useradd", "--defaults"])).matchAll(/^(\w+)=(.*)$/gm);
  return Object.fromEntries(Array.from(settings, ([, key, value]) => [key, value]));
}

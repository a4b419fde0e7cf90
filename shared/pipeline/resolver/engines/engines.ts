import type { Edition } from "../../edition.ts";
import type { Liquid } from "./liquid/liquid.ts";
import type { Re2 } from "./re2.ts";
import type { Yaml } from "./yaml/yaml.ts";

interface EngineByName {
  liquid: Liquid;
  yaml: Yaml;
  re2: Re2;
}

export type EngineName = keyof EngineByName;

/** The libraries behind a few functions. They are slow to import, so a policy loads only those that it needs. */
export class Engines {
  readonly #loaded: Partial<EngineByName>;
  readonly #nativePatterns = new Map<string, RegExp>();

  private constructor(loaded: Partial<EngineByName>) {
    this.#loaded = loaded;
  }

  static async load(wanted: ReadonlySet<EngineName>, edition: Edition): Promise<Engines> {
    return new Engines({
      liquid: wanted.has("liquid") ? new (await import("./liquid/liquid.ts")).Liquid(edition) : undefined,
      yaml: wanted.has("yaml") ? new (await import("./yaml/yaml.ts")).Yaml(edition) : undefined,
      re2: wanted.has("re2") ? new (await import("./re2.ts")).Re2() : undefined,
    });
  }

  get<Name extends EngineName>(name: Name): EngineByName[Name] {
    const engine: EngineByName[Name] | undefined = this.#loaded[name];
    if (engine === undefined) throw new Error(`The engine ${name} was not loaded.`);
    return engine;
  }

  /** JavaScript's own engine backtracks, so it is only for patterns that are known to take linear time. */
  nativePattern(source: string): RegExp {
    let pattern = this.#nativePatterns.get(source);
    if (pattern === undefined) this.#nativePatterns.set(source, (pattern = new RegExp(source, "u")));
    return pattern;
  }
}

import type { Json } from "../../../../protocol/json.ts";
import type { SourceFile } from "../../../diagnostics/span.ts";
import type { Edition } from "../../../edition.ts";
import { type DataFile, readData, readLayer } from "./reader.ts";
import { writeYaml } from "./writer.ts";

/** Reads and writes data by the rules of a policy's edition. Each file is parsed once. */
export class Yaml {
  readonly #edition: Edition;
  readonly #files = new WeakMap<SourceFile, DataFile>();
  readonly #layers = new WeakMap<SourceFile, DataFile>();

  constructor(edition: Edition) {
    this.#edition = edition;
  }

  read(file: SourceFile): DataFile {
    const data = this.#files.get(file) ?? readData(file, this.#edition.jsonFaults);
    this.#files.set(file, data);
    return this.#edition.dataWarnings ? data : { ...data, warnings: [] };
  }

  readLayer(file: SourceFile): DataFile {
    const layer = this.#layers.get(file) ?? readLayer(file);
    this.#layers.set(file, layer);
    return layer;
  }

  write(data: Json): string {
    return writeYaml(data, this.#edition.portableYaml);
  }
}

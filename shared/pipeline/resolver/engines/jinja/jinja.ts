import type { RawDiagnostic } from "../../../diagnostics/error.ts";
import type { SourceFile } from "../../../diagnostics/span.ts";
import type { PolicyFiles } from "../../policy/files.ts";
import type { Meter } from "../../values/budget.ts";
import { TextBuilder } from "../../values/text.ts";
import type { Secret, ValueMap } from "../../values/value.ts";
import { Re2 } from "../re2.ts";
import { checkTemplate } from "./checker.ts";
import { JinjaError } from "./error.ts";
import { JinjaLoader } from "./loader.ts";
import { JinjaWork } from "./python/work.ts";
import { JinjaRenderer } from "./renderer/renderer.ts";
import { headerOf } from "./syntax/options.ts";

/** Jinja as Ansible's template module has it, for one policy. Each template is parsed once. */
export class Jinja {
  readonly #loaders = new WeakMap<SourceFile, JinjaLoader>();
  readonly #re2 = new Re2();

  /** Throws a template's first error, or returns its warnings. */
  check(file: SourceFile, files: PolicyFiles): readonly RawDiagnostic[] {
    return checkTemplate(file, this.#loaderFor(file, files));
  }

  render(file: SourceFile, variables: ValueMap, meter: Meter, files: PolicyFiles): string | Secret {
    const loader = this.#loaderFor(file, files);
    const work = new JinjaWork(meter, this.#re2);
    let text: string | Secret;
    try {
      text = new JinjaRenderer(loader, work).render(
        file,
        new Map([["template_path", files.pathOf(file)], ...variables]),
      );
    } catch (error) {
      throw error instanceof JinjaError ? error.at(work.span) : error;
    }
    // Jinja drops the last newline and those after tags. Ansible adds what it takes to end as the template does.
    const lacking =
      finalNewlines(file.text) - finalNewlines(typeof text === "string" ? text : text.parts.at(-1));
    const ended = new TextBuilder(meter);
    ended.add(text);
    ended.add(loader.header.options.newline_sequence.repeat(Math.max(0, lacking)));
    return ended.finish();
  }

  #loaderFor(file: SourceFile, files: PolicyFiles): JinjaLoader {
    const loader = this.#loaders.get(file)?.among(files) ?? new JinjaLoader(file, headerOf(file), files);
    this.#loaders.set(file, loader);
    return loader;
  }
}

function finalNewlines(text: unknown): number {
  let count = 0;
  if (typeof text === "string") while (text[text.length - 1 - count] === "\n") count++;
  return count;
}

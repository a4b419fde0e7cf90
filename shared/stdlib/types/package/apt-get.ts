import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import { capture, type Captured } from "../../../host/process/capture.ts";
import { MINUTE } from "../../../protocol/duration.ts";
import { UserError } from "../../../protocol/errors.ts";
import {
  type AptChanges,
  type Breach,
  type DeclaredDeb,
  findBreaches,
  parseSimulation,
} from "./apt-bounds.ts";
import { LITERAL_NAMES, lookUp } from "./apt-cache.ts";
import { markIndexFetched } from "./apt-index.ts";
import { readDpkgDatabase } from "./dpkg.ts";

const UNATTENDED = {
  DEBIAN_FRONTEND: "noninteractive",
  APT_LISTCHANGES_FRONTEND: "none",
  APT_LISTBUGS_FRONTEND: "none",
  UCF_FORCE_CONFFOLD: "1",
  // Which services restart is for the policy to say.
  NEEDRESTART_SUSPEND: "1",
};

/** Edited configuration stays, and a half-installed package can be removed. */
const DPKG_FLAGS = ["--force-confdef", "--force-confold", "--force-remove-reinstreq"];

const APT_GET = [
  "apt-get",
  "--yes",
  "--quiet",
  "--allow-downgrades",
  // A host's own configuration may turn these on, and a step would then take more than it names.
  "--option=APT::Get::AutomaticRemove=false",
  "--option=APT::Get::Purge=false",
  "--option=DPkg::Lock::Timeout=-1",
  "--option=DPkg::Use-Pty=false",
  ...DPKG_FLAGS.map((flag) => `--option=DPkg::Options::=${flag}`),
  LITERAL_NAMES,
];

const SIMULATION_TIMEOUT_MS = 10 * MINUTE;

/** A step that is not carried out, since it would go against a declaration or a hold. */
export class PackageRefusal extends UserError {}

export interface AptRequest {
  readonly action: "install" | "remove" | "purge";
  /** Flags and packages. */
  readonly words: readonly string[];
  /** What a refusal calls it, such as `installing nginx`. */
  readonly title: string;
}

type Simulation =
  | { readonly solved: true; readonly changes: AptChanges; readonly breaches: readonly Breach[] }
  | { readonly solved: false; readonly exit: number; readonly output: string };

/** Runs apt-get for one step, within what the policy declares of other packages. */
export class AptGet {
  constructor(
    private readonly call: BuiltinCall,
    private readonly declared: readonly DeclaredDeb[],
    private readonly options: readonly string[],
  ) {}

  async run(request: AptRequest): Promise<void> {
    const { words, changes } = await this.solve(request);
    // The simulation holds no lock, so the packages may have changed since.
    const limit = changes.removed.size === 0 ? ["--no-remove"] : [];
    const command = [...APT_GET, ...this.options, ...limit, request.action, ...words];
    const exit = await this.call.run(command, { env: UNATTENDED });
    if (exit !== 0) throw new UserError(`apt-get exited with ${exit}`);
  }

  /** apt refuses all other work while an unpacked package lacks a dependency. */
  async hasUnmetDependencies(): Promise<boolean> {
    return !(await this.simulate("check", [])).solved;
  }

  private async solve({
    action,
    words,
    title,
  }: AptRequest): Promise<{ words: readonly string[]; changes: AptChanges }> {
    const first = await this.simulate(action, words);
    if (!first.solved) {
      this.call.print(first.output);
      throw new UserError(`apt-get exited with ${first.exit}`);
    }
    if (first.breaches.length === 0) return { words, changes: first.changes };
    const constraints = first.breaches.flatMap(({ constraint }) => constraint ?? []);
    if (action === "install" && constraints.length > 0) {
      const constrained = [...words, ...constraints];
      const second = await this.simulate(action, constrained);
      if (second.solved && second.breaches.length === 0)
        return { words: constrained, changes: second.changes };
    }
    throw new PackageRefusal(`${title} would ${first.breaches.map(({ effect }) => effect).join(", and ")}`);
  }

  private async simulate(action: string, words: readonly string[]): Promise<Simulation> {
    const { exit, stdout, stderr } = await simulateAptGet(
      [...this.options, action, ...words],
      this.call.signal,
    );
    if (exit !== 0) return { solved: false, exit, output: stdout + stderr };
    const changes = parseSimulation(stdout);
    const database = readDpkgDatabase();
    const arriving = [...changes.installed].map(([id, version]) => `${id}=${version}`);
    const incoming = changes.removed.size > 0 && arriving.length > 0 ? await lookUp(arriving, database) : [];
    return { solved: true, changes, breaches: findBreaches(changes, this.declared, database, incoming) };
  }
}

export function simulateAptGet(words: readonly string[], signal: AbortSignal | undefined): Promise<Captured> {
  return capture([...APT_GET, "--simulate", ...words], { signal, timeoutMs: SIMULATION_TIMEOUT_MS });
}

/** For the repairs that apt does not make. Where one fails, apt or the step's guard tells what is still wrong. */
export async function tryDpkg(call: BuiltinCall, words: readonly string[]): Promise<void> {
  await call.run(["dpkg", ...DPKG_FLAGS, ...words], { env: UNATTENDED });
}

export async function refreshIndex(call: BuiltinCall): Promise<boolean> {
  const output: Buffer[] = [];
  const exit = await call.run(["apt-get", "--quiet", "--option=APT::Update::Error-Mode=any", "update"], {
    env: UNATTENDED,
    onOutput: (chunk) => output.push(chunk),
  });
  if (exit !== 0) return false;
  markIndexFetched();
  // apt only warns of a component that the repository lacks.
  for (const [warning] of Buffer.concat(output)
    .toString()
    .matchAll(/(?<=^W: ).*\/Packages\b.*/gm))
    call.warn(warning);
  return true;
}

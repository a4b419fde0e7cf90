import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../shared/protocol/hash.ts";
import { createToken, directoryContents, redisContents } from "../security/support.ts";
import type { Fleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

const SECRET_FILES = ["whole", "lines", "pin", "copied"];

/** One node's files, which revisions fill with marked secrets and sensitive text, and take them out of again. */
export class SecretSite {
  readonly directory: string;
  /** What must not be shown, and the hashes of the files that have held it. */
  readonly marks = new Set<string>();
  readonly hashes = new Set<string>();
  readonly rollouts: string[] = [];
  private readonly previews: unknown[] = [];
  private count = 0;

  /** `printsFiles` gives each rollout a hook that prints the files. */
  constructor(
    private readonly fleet: Fleet,
    readonly node: string,
    private readonly printsFiles = false,
  ) {
    this.directory = mkdtempSync(join(fleet.directory, "site-"));
  }

  path(name: string) {
    return join(this.directory, name);
  }

  read(name: string) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : "";
  }

  /** Every write waits for a step that fails while the site is broken. */
  policy(kind: "plain" | "secret" | "unmanaged") {
    const number = ++this.count;
    const file = (name, more) => `file { '${this.path(name)}': ${more}, depends => exec['gate'] }`;
    const line = (name, text) =>
      `line { '${name}': path => '${this.path(name)}', text => "key=${text}", match => '^key=', depends => exec['gate'] }`;
    const [long, short] = [`\${secret('${this.node}')}`, `\${secret('${this.node}-pin')}`];
    const declarations = {
      unmanaged: () => [],
      plain: () => [
        ...["whole", "pin", "private"].map((name) => file(name, `content => "plain ${number}\\n"`)),
        ...["lines", "copied"].map((name) => line(name, `plain ${number}`)),
      ],
      secret: () => [
        file("whole", `content => "user=app\\npassword=${long}\\n"`),
        file("pin", `content => "${short}"`),
        file("private", `content => '${this.mark(`hushed~${this.node}~${number}`)}', sensitive => true`),
        line("lines", long),
        `exec { 'copy': command => 'echo "key=$KEY" > copied', cwd => '${this.directory}', env => { 'KEY' => "${long}" }, depends => exec['gate'] }`,
      ],
    }[kind]();
    return `node default {
      exec { 'gate': command => 'false', onlyif => 'test -e ${this.path("broken")}' }
      ${file("public", `content => "public ${number}\\n"`)}
      ${declarations.join("\n")}
    }`;
  }

  async rotate() {
    const number = ++this.count;
    const set = (name, value) =>
      this.fleet.api("PUT", `/v1/secrets/_default/${name}`, { value: this.mark(value) });
    await set(this.node, `MARKED~${this.node}~${number}~end`);
    await set(`${this.node}-pin`, `~p${number}~z`);
  }

  async deleteSecrets() {
    for (const name of [this.node, `${this.node}-pin`])
      await this.fleet.request("DELETE", `/v1/secrets/_default/${name}`);
  }

  break() {
    writeFileSync(this.path("broken"), "");
  }

  mend() {
    rmSync(this.path("broken"), { force: true });
  }

  async rollOut(kind: Parameters<SecretSite["policy"]>[0]) {
    const files = ["whole", "lines", "copied"].map((name) => this.path(name)).join(" ");
    const { status, body } = await this.fleet.request("POST", "/v1/rollouts", {
      revision: await this.fleet.push(this.policy(kind)),
      select: `name=${this.node}`,
      before: this.printsFiles ? `cat ${files} || true` : undefined,
    });
    // The policy needs a secret that has been deleted.
    if (status === 422) return "refused";
    if (status >= 300) throw new Error(JSON.stringify(body));
    this.rollouts.push(body.id);
    return this.settled();
  }

  /** Acts on the newest rollout, if its state allows. */
  async act(action: "retry" | "rollback" | "abort") {
    await this.fleet.request("POST", `/v1/rollouts/${this.rollouts.at(-1)}/${action}`, {});
    return this.settled();
  }

  async run(dryRun = false) {
    await this.fleet.run(this.node, { dryRun });
    this.noteFiles();
  }

  async preview(kind: Parameters<SecretSite["policy"]>[0], live: boolean) {
    const revision = await this.fleet.push(this.policy(kind));
    const { id } = await this.fleet.api("POST", "/v1/previews", {
      revision,
      select: `name=${this.node}`,
      live,
      diff: true,
    });
    const ended = await until("the preview ends", async () => {
      const preview = await this.fleet.api("GET", `/v1/previews/${id}?waitMs=5000`);
      return preview.state === "done" && preview;
    });
    this.previews.push(ended);
  }

  /** The node's runs, oldest first. */
  async runs() {
    const { items } = await this.fleet.api("GET", `/v1/runs?node=${this.node}&limit=200`);
    return Promise.all(items.toReversed().map(({ id }) => this.fleet.ended(id)));
  }

  async diffsOf(name: string): Promise<string[]> {
    const steps = (await this.runs()).flatMap((run) => run.steps);
    return steps
      .filter((step) => step.name.endsWith(`/${name}`) || step.name === `line ${name}`)
      .flatMap(({ diff }) => diff ?? []);
  }

  /** Each forbidden text that is found, with its place. */
  async leaks(forbidden: Iterable<string> = [...this.marks, ...this.hashes]) {
    const { fleet } = this;
    const token = await createToken(fleet, { role: "viewer" });
    const routes = [
      ...(await this.runs()).flatMap(({ id }) => [
        ...["", "/plan", "/output"].map((part) => `/v1/runs/${id}${part}`),
        `/ui/data/runs/${id}/graph`,
      ]),
      ...this.rollouts.flatMap((id) => ["", "/nodes", "/preview"].map((part) => `/v1/rollouts/${id}${part}`)),
      `/v1/nodes/${this.node}`,
    ];
    const answers = await Promise.all(
      routes.map((route) => fleet.request("GET", route, undefined, { token })),
    );
    const places = {
      "what a viewer reads": JSON.stringify([answers.map(({ body }) => body), this.previews]),
      "the logs": [fleet.controller, ...fleet.workers, fleet.agents.get(this.node)!]
        .map(({ output }) => output)
        .join(""),
      "the agent's state": directoryContents(join(fleet.directory, "state", this.node)),
      Redis: await redisContents(fleet),
    };
    // Sensitive text is part of the policy, which Redis holds.
    const isAllowed = (place, text) => place === "Redis" && text.startsWith("hushed");
    return Object.entries(places).flatMap(([place, shown]) =>
      [...forbidden]
        .filter((text) => shown.includes(text) && !isAllowed(place, text))
        .map((text) => `${text} in ${place}`),
    );
  }

  private mark(text: string) {
    this.marks.add(text);
    return text;
  }

  private async settled(): Promise<string> {
    const { state } = await until("the rollout stops", async () => {
      const rollout = await this.fleet.api("GET", `/v1/rollouts/${this.rollouts.at(-1)}?waitMs=5000`);
      return rollout.state !== "running" && rollout;
    });
    this.noteFiles();
    return state;
  }

  private noteFiles() {
    for (const content of SECRET_FILES.map((name) => this.read(name)))
      if ([...this.marks].some((mark) => content.includes(mark))) this.hashes.add(sha256(content));
  }
}

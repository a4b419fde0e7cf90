import type { VNode } from "preact";
import { type Configuration, type Runtime, tagsOf } from "../../../shared/protocol/nodes/configuration.ts";
import type { Json, JsonObject } from "../../../shared/protocol/json.ts";
import { hrefs } from "../app/location.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { TruncatedList } from "../components/lists.tsx";
import { Card, Loaded } from "../components/page.tsx";
import { SearchBox } from "../components/search-box.tsx";

const REFRESH_MS = 5000;

export function ConfigurationTab({ name }: { readonly name: string }): VNode {
  const live = useLive<Configuration>(url`/nodes/${name}/configuration`, REFRESH_MS);
  return (
    <Loaded live={live}>
      {(configuration) => {
        const { tags: _, ...attributes } = configuration.normal;
        return (
          <>
            <p class="quiet">
              This node's settings. An edit, as with <code>mosa node edit {name}</code>, takes effect at its
              next run.
            </p>
            <Card title="Assignment">
              <dl class="pairs">
                <Terms label="Environment" term="env" values={[configuration.chef_environment]} />
                <Terms label="Run list" term="run_list" values={configuration.run_list} />
                <Terms label="Tags" term="tag" values={tagsOf(configuration)} />
              </dl>
            </Card>
            <Attributes title="Attributes" level="normal" values={attributes} filter="" />
          </>
        );
      }}
    </Loaded>
  );
}

export function RuntimeTab({ name, filter }: { readonly name: string; readonly filter: string }): VNode {
  const live = useLive<Runtime>(url`/nodes/${name}/runtime`, REFRESH_MS);
  return (
    <Loaded live={live}>
      {(runtime) => (
        <>
          <div class="heading">
            <p class="quiet">What the last run found. Each run rewrites all of it.</p>
            <SearchBox label="Filter the runtime data" example="Filter by path or value" value={filter} />
          </div>
          <Attributes title="Facts" level="automatic" values={runtime.automatic} filter={filter} />
          <Attributes title="Class arguments" level="override" values={runtime.override} filter={filter} />
          <Attributes title="Class defaults" level="default" values={runtime.default} filter={filter} />
        </>
      )}
    </Loaded>
  );
}

/** Each value links to the nodes that share it. */
function Terms({
  label,
  term,
  values,
}: {
  readonly label: string;
  readonly term: string;
  readonly values: readonly string[];
}): VNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd class="names">
        {values.map((value) => (
          <a class="tag" key={value} href={hrefs.fleet(`${term}=${value}`)}>
            {value}
          </a>
        ))}
        {values.length === 0 && <span class="quiet">none</span>}
      </dd>
    </div>
  );
}

interface AttributesProps {
  readonly title: string;
  readonly level: string;
  readonly values: JsonObject;
  readonly filter: string;
}

function Attributes({ title, level, values, filter }: AttributesProps): VNode {
  const wanted = filter.trim().toLowerCase();
  const leaves = leavesOf(values, "").filter((leaf) => leaf.join(" ").toLowerCase().includes(wanted));
  return (
    <Card title={title} aside={<code>{level}</code>}>
      {leaves.length === 0 && <p class="padded quiet">{wanted ? "Nothing here matches." : "None."}</p>}
      <dl class="pairs paths">
        <TruncatedList items={leaves} initial={200}>
          {([path, text]) => (
            <div key={path}>
              <dt>{path}</dt>
              <dd>{text}</dd>
            </div>
          )}
        </TruncatedList>
      </dl>
    </Card>
  );
}

/** Every value by its dotted path. A list of plain values stays together. */
function leavesOf(branch: object, prefix: string): [path: string, text: string][] {
  return (Object.entries(branch) as [string, Json][]).flatMap(([key, value]) => {
    const isBranch =
      isNested(value) && (Array.isArray(value) ? value.some(isNested) : Object.keys(value).length > 0);
    if (isBranch) return leavesOf(value, `${prefix}${key}.`);
    return [
      [
        prefix + key,
        typeof value === "string" && value !== "" ? value : JSON.stringify(value).replaceAll('","', '", "'),
      ],
    ];
  });
}

function isNested(value: Json): value is Extract<Json, object> {
  return typeof value === "object" && value !== null;
}

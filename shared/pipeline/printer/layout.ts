import { type Span, textOf } from "../diagnostics/span.ts";
import { constantText, type Expression, type Iteration } from "../parser/ast.ts";
import type { LineWriter } from "./line-writer.ts";

/** Text, a sequence of layouts, or a list, which is written on one line if it fits and else one member to a line. */
export type Layout = string | readonly Layout[] | List;

export interface List {
  readonly open: string;
  readonly close: string;
  /** Its source, including the closing bracket. */
  readonly span: Span;
  readonly members: readonly { readonly start: number; readonly layout: Layout }[];
  /** A call's last argument may spread over lines while the others stay on the first. */
  readonly lastMayBreak?: boolean;
}

export function layoutOf(node: Expression): Layout {
  switch (node.kind) {
    case "literal":
    case "decimal":
    case "interpolation":
    case "variable":
      return textOf(node);
    case "array":
      return listOf("[", "]", node, node.items);
    case "map": {
      const members = node.entries.map(({ key, value }) => ({
        start: key.start,
        layout: [layoutOf(key), " => ", layoutOf(value)],
      }));
      return { open: "{", close: "}", span: node, members };
    }
    case "comprehension": {
      const filter = node.condition === undefined ? [] : [" if ", layoutOf(node.condition)];
      const head = [iterationLayout(node), filter, ": "];
      if (node.entryKey === undefined) return ["[", head, layoutOf(node.value), "]"];
      const layout = [head, layoutOf(node.entryKey), " => ", layoutOf(node.value)];
      return {
        open: "{",
        close: "}",
        span: node,
        members: [{ start: (node.key ?? node.item).start, layout }],
      };
    }
    case "reference":
      return listOf(`${node.type}[`, "]", node, node.names);
    case "call":
      return { ...listOf(`${node.name}(`, ")", node, node.arguments), lastMayBreak: true };
    case "access":
      return [
        layoutOf(node.target),
        node.dotted ? `.${constantText(node.key)}` : ["[", layoutOf(node.key), "]"],
      ];
    case "unary":
      return [node.operator, layoutOf(node.operand)];
    case "binary":
      return [layoutOf(node.left), ` ${node.operator} `, layoutOf(node.right)];
    case "ternary":
      return [layoutOf(node.condition), " ? ", layoutOf(node.chosen), " : ", layoutOf(node.otherwise)];
    case "group":
      return ["(", layoutOf(node.inner), ")"];
  }
}

export function iterationLayout({ key, item, collection }: Iteration): Layout {
  return [`for ${key === undefined ? "" : `$${key.text}, `}$${item.text} in `, layoutOf(collection)];
}

function listOf(open: string, close: string, span: Span, nodes: readonly Expression[]): List {
  return { open, close, span, members: nodes.map((node) => ({ start: node.start, layout: layoutOf(node) })) };
}

function isList(layout: Layout | undefined): layout is List {
  return typeof layout === "object" && "open" in layout;
}

export function oneLine(layout: Layout): string {
  if (typeof layout === "string") return layout;
  if (!isList(layout)) return layout.map(oneLine).join("");
  const inside = layout.members.map((member) => oneLine(member.layout)).join(", ");
  return layout.open === "{" && inside !== "" ? `{ ${inside} }` : layout.open + inside + layout.close;
}

export function writeLayout(writer: LineWriter, layout: Layout): void {
  if (typeof layout === "string") writer.write(layout);
  else if (isList(layout)) writeList(writer, layout);
  else for (const piece of layout) writeLayout(writer, piece);
}

function writeList(writer: LineWriter, list: List): void {
  const { open, close, span, members } = list;
  const text = oneLine(list);
  // Breaking a list of one string or variable would hardly shorten the line.
  const unbreakable = members.length <= 1 && typeof (members[0]?.layout ?? "") === "string";
  if (!writer.hasComments(span.start, span.end) && (unbreakable || writer.fits(text)))
    return writer.write(text);
  if (list.lastMayBreak && breakLastMember(writer, list)) return;
  writer.bracket(open, close, span.end, () => {
    for (const { start, layout } of members) {
      writer.startLine(start);
      writeLayout(writer, [layout, ","]);
    }
  });
}

function breakLastMember(writer: LineWriter, { open, close, span, members }: List): boolean {
  const last = members.at(-1)?.layout;
  if (!isList(last) || last.open.length > 1 || last.members.length < 2) return false;
  const lead =
    open +
    members
      .slice(0, -1)
      .map(({ layout }) => `${oneLine(layout)}, `)
      .join("");
  if (
    !writer.fits(lead) ||
    writer.hasComments(span.start, last.span.start) ||
    writer.hasComments(last.span.end, span.end)
  )
    return false;
  writeLayout(writer, [lead, last, close]);
  return true;
}

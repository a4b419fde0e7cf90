import { type Span, textOf } from "../diagnostics/span.ts";
import type {
  Block,
  DeclarationNode,
  DefinitionNode,
  Manifest,
  ParameterNode,
  Statement,
} from "../parser/ast.ts";
import { iterationLayout, lay, type Layout, layoutOf } from "./layout.ts";
import { Page } from "./page.ts";

/** The one canonical form. Comments, the text of strings and single empty lines are kept. */
export function printManifest({ file, definitions, comments }: Manifest): string {
  const page = new Page(file.text, comments);
  for (const definition of definitions) {
    page.startLine(definition.start, true);
    lay(page, headingOf(definition));
    printBlock(page, definition.body);
  }
  return page.finish();
}

function headingOf({ form, names, parameters, parameterList }: DefinitionNode): Layout {
  const keyword = form === "single" || form === "multiple" ? `define ${form}` : form;
  const heading = `${keyword} ${names.map(textOf).join(", ")}`;
  if (parameterList === undefined || parameters.length === 0) return heading;
  const members = parameters.map((parameter) => ({
    start: parameter.start,
    layout: parameterLayout(parameter),
  }));
  return [heading, { open: "(", close: ")", span: parameterList, members }];
}

function parameterLayout({ name, type, fallback }: ParameterNode): Layout {
  return [
    textOf(name),
    type === undefined ? "" : `: ${type.text}`,
    fallback === undefined ? "" : [" = ", layoutOf(fallback)],
  ];
}

function printBlock(page: Page, block: Block): void {
  if (block.statements.length === 0 && !page.hasComments(0, block.end)) return page.write(" {}");
  printLines(page, " {", block, block.statements, (statement) => printStatement(page, statement));
}

function printLines<T extends Span>(
  page: Page,
  open: string,
  { end }: Span,
  items: readonly T[],
  print: (item: T) => void,
): void {
  page.bracket(open, "}", end, () => {
    for (const item of items) {
      page.startLine(item.start);
      print(item);
    }
  });
}

function printStatement(page: Page, node: Statement): void {
  switch (node.kind) {
    case "declaration":
      return printDeclaration(page, node);
    case "assignment":
      return lay(page, [textOf(node.name), " = ", layoutOf(node.value)]);
    case "call":
      return lay(page, layoutOf(node));
    case "include":
      return lay(
        page,
        node.classes.map((list, index) => [index === 0 ? "include " : ", ", layoutOf(list)]),
      );
    case "for":
      lay(page, iterationLayout(node));
      return printBlock(page, node.body);
    case "if":
      for (const [index, { condition, body }] of node.branches.entries()) {
        lay(
          page,
          condition === undefined ? " else" : [index === 0 ? "if " : " else if ", layoutOf(condition)],
        );
        printBlock(page, body);
      }
  }
}

function printDeclaration(page: Page, node: DeclarationNode): void {
  lay(page, [`${node.type} { `, layoutOf(node.title)]);
  if (node.arguments.length === 0 && !page.hasComments(node.start, node.end)) return page.write(": }");
  printLines(page, ":", node, node.arguments, ({ key, value }) =>
    lay(page, [`${key} => `, layoutOf(value), ","]),
  );
}

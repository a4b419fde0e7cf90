import { didYouMean, quoted } from "../../../../diagnostics/wording.ts";
import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import { DICT_METHODS, LIST_METHODS, TUPLE_METHODS } from "./collections.ts";
import { entryOf, type PyFunctions } from "./signature.ts";
import { STRING_METHODS } from "./strings.ts";
import { codePoints } from "./text.ts";
import {
  callable,
  described,
  Dict,
  itemsOf,
  numberIn,
  PyObject,
  type PyValue,
  secretError,
  sequenceIn,
  Tuple,
  Undefined,
} from "./values.ts";
import type { JinjaWork } from "./work.ts";

const PYTHON_2_METHODS: Readonly<Record<string, string>> = {
  iteritems: "Write items(), as Python 3 has it.",
  iterkeys: "Write keys(), as Python 3 has it.",
  itervalues: "Write values(), as Python 3 has it.",
  has_key: "Write 'key' in map, as Python 3 has it.",
};

/** `owner.name`, where a method hides a key. */
export function attributeOf(owner: PyValue, name: string, work: JinjaWork): PyValue {
  const attribute = ownAttribute(owner, name);
  return present(attribute === undefined ? ownItem(owner, name, work) : attribute, owner, name, work);
}

/** `owner[key]`, where a key hides a method. */
export function itemOf(owner: PyValue, key: PyValue, work: JinjaWork): PyValue {
  if (key instanceof Undefined) return key.use(key);
  const item = ownItem(owner, key, work);
  return present(
    item === undefined && typeof key === "string" ? ownAttribute(owner, key) : item,
    owner,
    key,
    work,
  );
}

export function ownAttribute(owner: PyValue, name: string): PyValue | undefined {
  if (owner instanceof Tuple && owner.fields?.includes(name)) return owner.items[owner.fields.indexOf(name)];
  const method = entryOf(methodsOf(owner), name);
  return (
    method &&
    callable("method", (work, positional, keywords) => method(work, [owner, ...positional], keywords))
  );
}

function methodsOf(owner: PyValue): PyFunctions {
  if (owner instanceof Dict) return DICT_METHODS;
  if (typeof owner === "string" || owner instanceof Secret) return STRING_METHODS;
  if (Array.isArray(owner)) return LIST_METHODS;
  return owner instanceof Tuple ? TUPLE_METHODS : {};
}

function ownItem(owner: PyValue, key: PyValue, work: JinjaWork): PyValue | undefined {
  if (owner instanceof Dict) return Array.isArray(key) || key instanceof Dict ? undefined : owner.get(key);
  if (owner instanceof PyObject) return typeof key === "string" ? owner.attribute(key) : undefined;
  if (key instanceof Secret) throw secretError();
  const index = numberIn(key);
  if (typeof index !== "bigint") return undefined;
  if (owner instanceof Secret) throw secretError();
  return (typeof owner === "string" ? codePoints(owner, work) : sequenceIn(owner))?.at(Number(index));
}

function present(value: PyValue | undefined, owner: PyValue, key: PyValue, work: JinjaWork): PyValue {
  if (value !== undefined) return value;
  // As in Ansible, `a.b.c | default(1)` needs no `a`.
  if (owner instanceof Undefined && owner.error !== undefined) return owner;
  const { span } = work;
  return new Undefined(() => {
    const subject = owner instanceof Secret ? "a secret" : described(owner);
    if (typeof key !== "string")
      return new JinjaError(
        `${subject} has no item ${typeof key === "bigint" ? key : `at ${described(key)}`}`,
        { span },
      );
    const keys = owner instanceof Dict ? itemsOf(owner, work).filter((each) => typeof each === "string") : [];
    const suggestion =
      entryOf(PYTHON_2_METHODS, key) ?? didYouMean(key, [...keys, ...Object.keys(methodsOf(owner))]);
    return new JinjaError(`${subject} has no ${owner instanceof Dict ? "key" : "attribute"} ${quoted(key)}`, {
      span,
      suggestion,
    });
  });
}

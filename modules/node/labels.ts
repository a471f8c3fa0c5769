import { z } from "zod";
import { shown } from "../shared/problems";
import { suggest } from "../shared/suggest";
import { known } from "../shared/values";
import { DRAINED_TAINT, GROUP_LABEL } from "./marks";

const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const NAME_RULE = "up to 63 letters, digits and -_., starting and ending with a letter or digit";

const KUBERNETES_PREFIX = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const OPEN_PREFIX = /^([^/]*\.)?(kubelet|node)\.kubernetes\.io\//;
const OPEN_LABEL =
  /^(kubernetes\.io\/(hostname|os|arch)|beta\.kubernetes\.io\/(os|arch|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region))$/;

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: (typeof EFFECTS)[number];
}

export function keyProblem(key: string): string | undefined {
  const slash = key.indexOf("/");
  if (NAME.test(key.slice(slash + 1)) && (slash < 0 || PREFIX.test(key.slice(0, slash)))) return undefined;
  return `${shown(key)} is not a key that Kubernetes takes. Use ${NAME_RULE}, after an optional prefix such as "example.com/".`;
}

function valueProblem(value: string): string | undefined {
  return value === "" || NAME.test(value)
    ? undefined
    : `${shown(value)} is not a value that Kubernetes takes. Use ${NAME_RULE}.`;
}

function nodeLabelProblem(key: string): string | undefined {
  if (key === GROUP_LABEL) return "ekstack sets this label to the group's name. Remove it.";
  if (KUBERNETES_PREFIX.test(key) && !OPEN_PREFIX.test(key) && !OPEN_LABEL.test(key)) {
    const name = key.slice(key.indexOf("/") + 1);
    return `a kubelet will not start with ${shown(key)}. Use a prefix of your own, such as ${shown(`example.com/${name}`)}.`;
  }
  return keyProblem(key);
}

function parseTaint(key: string, text: string): Taint {
  const colon = text.lastIndexOf(":");
  return { key, value: text.slice(0, Math.max(colon, 0)), effect: text.slice(colon + 1) as Taint["effect"] };
}

const taintText = known((text) => {
  const { value, effect } = parseTaint("", text);
  if (EFFECTS.includes(effect)) return valueProblem(value);
  return `${shown(text)} does not end in an effect, as "true:NoSchedule" does. ${suggest(effect, EFFECTS)}`;
});

/** Labels that a kubelet may give its own node. */
export const nodeLabels = z.record(known(nodeLabelProblem), known(valueProblem));

/** By key: `value:Effect` or a bare `Effect`, or a list of them. */
export const nodeTaints = z.record(
  known((key) => (key === DRAINED_TAINT ? '"ekstack drain" sets this taint. Use another key.' : keyProblem(key))),
  z.union([
    taintText,
    z
      .array(taintText)
      .min(1)
      .refine(
        (texts) => new Set(texts.map((text) => parseTaint("", text).effect)).size === texts.length,
        "a key can have each effect only once. Remove the repeat.",
      ),
  ]),
);

/** In the order of their keys, so that reordering a config changes no node. */
export function taintsOf(group: { readonly taints?: z.output<typeof nodeTaints> }): Taint[] {
  return sortedEntries(group.taints ?? {}).flatMap(([key, texts]) =>
    [texts].flat().map((text) => parseTaint(key, text)),
  );
}

export function sortedEntries<T>(map: Readonly<Record<string, T>>): [string, T][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}

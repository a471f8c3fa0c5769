import { k8sAddonsShape } from "../modules/k8s-addons/schema";
import type { Check } from "./check";

export const workloadShape = k8sAddonsShape;

export const workloadChecks: readonly Check[] = [];

import type { Check } from "./check";

export const computeShape = {};

export const computeChecks: readonly Check[] = [];

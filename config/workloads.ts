import type { Check } from "./check";

export const workloadShape = {};

export const workloadChecks: readonly Check[] = [];

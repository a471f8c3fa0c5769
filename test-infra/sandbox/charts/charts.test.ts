import { chartsIn } from "./index";

const root = (releases) => JSON.stringify({ resource: { helm_release: releases } });

test("a release's chart is offered under its version, also when an expression names it", () => {
  const chart = '${var.folder ? format("%s/%s", var.chart_mirror, "cert-manager") : "cert-manager"}';
  expect(chartsIn(root({ a: { chart, version: "v1.21.1" } }))).toContainEqual({
    name: "cert-manager",
    version: "v1.21.1",
  });
});

test("a local chart, which has no version, needs no placeholder", () => {
  expect(chartsIn(root({ a: { chart: "assets/manifests/0A1B" } }))).toEqual([]);
});

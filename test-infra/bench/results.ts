import { type Memory, median } from "./measure";
import type { Row } from "./rows";

export interface Result {
  readonly row: Row;
  readonly seconds: readonly number[];
  readonly memory?: Memory;
}

/** A Markdown table, as docs/performance.md has it. */
export function tableOf(results: readonly Result[]): string {
  const medianOf = (name?: string): number => median(results.find(({ row }) => row.name === name)?.seconds ?? []);
  const cells = ({ row, seconds, memory }: Result): string[] => {
    const { name, against: [base, most] = [], mostSeconds, mostMegabytes } = row;
    const ratio = medianOf(name) / medianOf(base);
    const targets = [
      [ratio, most, `${most} x`],
      [medianOf(name), mostSeconds, `${mostSeconds} s`],
      [memory?.largest, mostMegabytes, `${mostMegabytes} MB`],
    ] as const;
    return [
      name,
      `${medianOf(name).toFixed(2)} s`,
      seconds.length > 1 ? `${Math.min(...seconds).toFixed(2)}-${Math.max(...seconds).toFixed(2)}` : "one run",
      base ? `${ratio.toFixed(2)} x ${base}` : "",
      memory ? `${memory.largest.toFixed(0)} / ${memory.together.toFixed(0)}` : "",
      targets
        .flatMap(([value, limit, text]) => (limit ? [`${text}: ${Number(value) <= limit ? "met" : "missed"}`] : []))
        .join(", "),
    ];
  };
  const heading = ["Row", "Median", "Range", "Ratio", "Peak MB: largest process / all", "Target"];
  return [heading, heading.map(() => "---"), ...results.map(cells)].map((line) => `| ${line.join(" | ")} |`).join("\n");
}

/** A program that runs once a test run on a real account has ended, however it did. It removes what is still there. */
import { readdirSync, rmSync } from "node:fs";
import { Project } from "./project";
import { findTarget } from "./target";
import { tearDown } from "./teardown";

async function sweep(): Promise<void> {
  const target = findTarget();
  if (!target || target.sandbox) throw new Error("Only a test run on a real account starts this.");
  const projects = readdirSync(target.folder).map((name) => new Project(target, { label: name }, name));
  const outcomes = await Promise.allSettled(projects.map(tearDown));
  const failures = outcomes.filter((outcome) => outcome.status === "rejected");
  if (failures.length > 0) throw new AggregateError(failures.map(({ reason }) => reason));
  rmSync(target.folder, { recursive: true });
}

void sweep();

#!/usr/bin/env node
import { launch } from "../stacks/launch";

// What `ekstack` runs: main.ts, bundled.
launch(__dirname, /^[a-z-]{1,12}$/.exec(process.argv[2] ?? "")?.[0] ?? "other");

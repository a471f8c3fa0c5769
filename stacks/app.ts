import { launch } from "./launch";

// What cdktf.json runs: main.ts, bundled.
launch(__dirname, "synth");

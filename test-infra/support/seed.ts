import fc from "fast-check";

// A fixed seed makes a failure in CI the same failure at home.
fc.configureGlobal({ seed: 20270104, numRuns: 100 });

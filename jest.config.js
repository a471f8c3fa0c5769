const shared = {
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  roots: ["modules", "config", "stacks", "cli", "test-infra"].map((folder) => `<rootDir>/${folder}`),
  setupFiles: ["<rootDir>/test-infra/support/seed.ts"],
};

const slow = { ...shared, setupFilesAfterEnv: ["<rootDir>/test-infra/support/timeouts.ts"] };

const deploying = {
  ...slow,
  globalSetup: "<rootDir>/test-infra/support/global-setup.ts",
  globalTeardown: "<rootDir>/test-infra/support/global-teardown.ts",
};

module.exports = {
  // Terraform mostly waits, so two scenarios share even two cores well. More would crowd their one sandbox.
  maxWorkers: 2,
  projects: [
    {
      ...shared,
      displayName: "unit",
      testMatch: ["**/*.test.ts"],
      testPathIgnorePatterns: ["/test-infra/(acceptance|long|package)/"],
    },
    { ...deploying, displayName: "acceptance", testMatch: ["**/test-infra/acceptance/**/*.test.ts"] },
    { ...deploying, displayName: "long", testMatch: ["**/test-infra/long/**/*.test.ts"] },
    // These run the sandbox of the installed package.
    { ...slow, displayName: "package", testMatch: ["**/test-infra/package/**/*.test.ts"] },
  ],
};

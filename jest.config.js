const shared = {
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  roots: ["modules", "config", "stacks", "cli", "test-infra"].map((folder) => `<rootDir>/${folder}`),
  setupFiles: ["<rootDir>/test-infra/support/seed.ts"],
};

const deploying = {
  ...shared,
  globalSetup: "<rootDir>/test-infra/support/global-setup.ts",
  globalTeardown: "<rootDir>/test-infra/support/global-teardown.ts",
  setupFilesAfterEnv: ["<rootDir>/test-infra/support/timeouts.ts"],
};

module.exports = {
  projects: [
    {
      ...shared,
      displayName: "unit",
      testMatch: ["**/*.test.ts"],
      testPathIgnorePatterns: ["/test-infra/(acceptance|long)/"],
    },
    { ...deploying, displayName: "acceptance", testMatch: ["**/test-infra/acceptance/**/*.test.ts"] },
    { ...deploying, displayName: "long", testMatch: ["**/test-infra/long/**/*.test.ts"] },
  ],
};

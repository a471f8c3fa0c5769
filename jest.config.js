const shared = {
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  roots: ["modules", "config", "stacks", "cli", "test-infra"].map((folder) => `<rootDir>/${folder}`),
  setupFiles: ["<rootDir>/test-infra/support/seed.ts"],
};

module.exports = {
  projects: [
    {
      ...shared,
      displayName: "unit",
      testMatch: ["**/*.test.ts"],
      testPathIgnorePatterns: ["/test-infra/(acceptance|long)/"],
    },
    { ...shared, displayName: "acceptance", testMatch: ["**/test-infra/acceptance/**/*.test.ts"] },
    { ...shared, displayName: "long", testMatch: ["**/test-infra/long/**/*.test.ts"] },
  ],
};

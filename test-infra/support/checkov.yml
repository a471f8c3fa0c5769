# Apart from the sandbox's tools: one long test needs it, and it is large.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - checkov=3.2.489

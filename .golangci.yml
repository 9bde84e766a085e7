version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    misspell:
      ignore-rules: [neighbour, neighbours]
    errcheck:
      # Printing to a terminal or a buffer has no useful failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (io.ReadCloser).Close]
    depguard:
      rules:
        truth-stays-with-the-coordinator:
          files: ["**/agent/**", "**/observer/**", "**/proto/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh/coordinator, desc: agents and the observer must not see the truth}
        roles-share-only-the-bus:
          files: ["**/agent/**", "**/observer/**", "**/coordinator/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh/agent$, desc: roles talk over the bus}
            - {pkg: github.com/psimesh/psimesh/observer$, desc: roles talk over the bus}
            - {pkg: github.com/psimesh/psimesh/coordinator$, desc: roles talk over the bus}
        pure:
          files:
            - "**/proto/plan/**"
            - "**/proto/section/**"
            - "**/agent/learn/**"
            - "**/agent/node/**"
            - "**/agent/internal/link/**"
            - "**/agent/cost/**"
            - "**/agent/strategy/**"
            - "**/agent/fault/**"
            - "**/agent/codec/**"
            - "**/coordinator/graph/**"
            - "**/coordinator/subspace/**"
            - "**/coordinator/weights/**"
            - "**/coordinator/internal/theory/**"
            - "**/internal/linalg/**"
            - "**/coordinator/curve/**"
            - "**/coordinator/journal/**"
            - "**/coordinator/planner/**"
            - "**/coordinator/schedule/**"
            - "**/coordinator/score/**"
            - "**/observer/internal/moments/**"
            - "**/observer/estimate/**"
            - "**/internal/kernel/**"
            - "**/internal/num/**"
            - "**/internal/random/**"
            - "!$test"
          deny:
            - {pkg: github.com/nats-io, desc: pure packages know no transport}
            - {pkg: os, desc: pure packages open files through section.Files}
            - {pkg: math/rand$, desc: randomness is keyed; see internal/random}
            - {pkg: crypto/rand, desc: randomness is keyed; see internal/random}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/psimesh/psimesh]

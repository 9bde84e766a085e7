version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    misspell:
      ignore-rules: [neighbour, neighbours]
    errcheck:
      # Printing to a terminal or a buffer has no useful failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (io.ReadCloser).Close]
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker)$', msg: a state machine is told the time}
    depguard:
      rules:
        # Each floor imports only those below it. That also keeps the truth, which is the coordinator's, from agents and the observer.
        floor-app:
          files: ["${config-path}/app/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh$, desc: a floor above}
        floor-coordinator:
          files: ["${config-path}/coordinator/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh$, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/app, desc: a floor above}
        floor-agent:
          files: ["${config-path}/agent/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh$, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/app, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/coordinator, desc: a floor above}
        floor-observer:
          files: ["${config-path}/observer/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh$, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/app, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/coordinator, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/agent, desc: a floor above}
        floor-deploy:
          files: ["${config-path}/deploy/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh$, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/app, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/coordinator, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/agent, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/observer, desc: a floor above}
        floor-internal:
          files: ["${config-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh$, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/app, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/coordinator, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/agent, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/observer, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/deploy, desc: a floor above}
        floor-proto:
          files: ["${config-path}/proto/**", "!$test"]
          deny:
            - {pkg: github.com/psimesh/psimesh$, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/app, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/coordinator, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/agent, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/observer, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/deploy, desc: a floor above}
            - {pkg: github.com/psimesh/psimesh/internal, desc: a floor above}
            - {pkg: github.com/nats-io, desc: the protocol knows no transport}
        pure:
          files:
            - "**/proto/plan/**"
            - "**/proto/section/**"
            - "**/agent/learn/**"
            - "**/agent/node/**"
            - "**/agent/internal/host/**"
            - "**/coordinator/internal/control/**"
            - "**/agent/internal/link/**"
            - "**/agent/internal/cost/**"
            - "**/agent/strategy/**"
            - "**/agent/fault/**"
            - "**/agent/internal/codec/**"
            - "**/coordinator/graph/**"
            - "**/coordinator/subspace/**"
            - "**/coordinator/weights/**"
            - "**/coordinator/internal/theory/**"
            - "**/internal/linalg/**"
            - "**/internal/curve/**"
            - "**/coordinator/internal/journal/**"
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
  exclusions:
    rules:
      - {linters: [forbidigo], path-except: '^(agent/node|agent/internal/host|coordinator/internal/(control|journal))/|^observer/machine.go'}
      - {linters: [forbidigo], path: _test.go}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/psimesh/psimesh]

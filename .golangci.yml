version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions: # a report that cannot be printed has nowhere to say so
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # The generator's back ends are written in this package's vocabulary.
      dot-import-whitelist:
        - github.com/stridewise/stridewise/gen/machine

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

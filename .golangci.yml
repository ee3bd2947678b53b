version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - lll
    - makezero
    - modernize
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # A package imports only from its own row of the layout in docs/design.md and from the rows below. Each rule keeps
    # one row from all those under it. Tests may import anything.
    depguard:
      rules:
        cmd:
          files:
            - "${base-path}/{experiment,server,run,train,translate,eval,model,data,bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/cmd, desc: it lies above}
        experiment-and-server:
          files:
            - "${base-path}/{run,train,translate,eval,model,data,bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/experiment, desc: it lies above}
            - {pkg: github.com/tolk-mt/tolk/server, desc: it lies above}
        run:
          files:
            - "${base-path}/{train,translate,eval,model,data,bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/run, desc: it lies above}
        train:
          files:
            - "${base-path}/{translate,eval,model,data,bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/train, desc: it lies above}
        translate:
          files:
            - "${base-path}/{eval,model,data,bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/translate, desc: it lies above}
        eval:
          files:
            - "${base-path}/{model,data,bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/eval, desc: it lies above}
        model:
          files:
            - "${base-path}/{data,bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/model, desc: it lies above}
        data:
          files:
            - "${base-path}/{bpe,align,subword,lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/data, desc: it lies above}
        bpe-align-and-subword:
          files:
            - "${base-path}/{lang,langid,internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/bpe, desc: it lies above}
            - {pkg: github.com/tolk-mt/tolk/align, desc: it lies above}
            - {pkg: github.com/tolk-mt/tolk/subword, desc: it lies above}
        lang-and-langid:
          files:
            - "${base-path}/{internal,configs}/**"
            - "!$test"
          deny:
            - {pkg: github.com/tolk-mt/tolk/lang, desc: it lies above}
            - {pkg: github.com/tolk-mt/tolk/langid, desc: it lies above}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln] # messages, with nowhere to report a failure
    gocritic:
      disabled-checks: [mapKey] # tests of text handling have odd whitespace in their keys
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: # avo's generators read like assembly
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
        - github.com/mmcloughlin/avo/reg
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,testing.TB"}]
        - name: error-return
        - name: errorf
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unexported-return
        - name: unreachable-code
    thelper:
      test: {name: false, begin: false} # a test body that is passed to a loop is no helper
      tb: {name: false}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true

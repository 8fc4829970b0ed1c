version: "2"

run:
  build-tags: [e2e]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/clustersweep/clustersweep]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - forcetypeassert
    - gochecknoinits
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    gocognit:
      min-complexity: 25
    gosec:
      # A command line opens the files and folders that its user names.
      excludes: [G304, G703]
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      # Writes to a terminal or a buffer have nowhere to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]

    depguard:
      rules:
        pure:
          files:
            - "${config-path}/events/**"
            - "${config-path}/shared/{assess,bootstrapca,deployment,destroylog,exposure,finding,owner,plan}/**"
            - "${config-path}/shared/{prose,report,safetext,settings,snapshot,sorted,textin,verdict,yamlin}/**"
            - "${config-path}/shared/{alert,credentials,launch,ledger,work}/*.go"
            - "!$test"
          deny:
            - pkg: github.com/aws/aws-sdk-go-v2
              desc: this package decides; reading AWS is inventory's job, and changing it is remedy's
            - pkg: github.com/aws/smithy-go
              desc: this package decides; errors from AWS are explained by the cloud package
            - pkg: github.com/clustersweep/clustersweep/shared/cloud
              desc: it brings in the SDK
        cdk:
          files: ["$all", "!${config-path}/infra/**"]
          deny:
            - { pkg: github.com/aws/aws-cdk-go, desc: only infra/ imports CDK }
            - { pkg: github.com/aws/constructs-go, desc: only infra/ imports CDK }
            - { pkg: github.com/aws/jsii-runtime-go, desc: only infra/ imports CDK }
            - { pkg: github.com/cdklabs, desc: only infra/ imports CDK }
        sandbox:
          files: ["$all", "!$test", "!${config-path}/shared/sandbox/**", "!${config-path}/shared/demo/**", "!${config-path}/test/**"]
          deny:
            - pkg: github.com/clustersweep/clustersweep/shared/sandbox
              desc: only the demo and the tests use the sandbox, so that no function links it
        demo:
          files: ["$all", "!$test", "!${config-path}/shared/demo/**", "!${config-path}/shared/cli/**", "!${config-path}/test/**"]
          deny:
            - pkg: github.com/clustersweep/clustersweep/shared/demo
              desc: the demo links the sandbox, which no function may
        functions:
          files: ["${config-path}/functions/**", "${config-path}/shared/handlers/**", "!$test"]
          deny:
            - pkg: github.com/clustersweep/clustersweep/shared/cli
              desc: the command line links the sandbox, which no function may

    forbidigo:
      analyze-types: true
      forbid:
        # Every operation is forbidden here and the reading ones are let through below, so a new verb fails closed.
        # The input types catch calls made through an interface.
        - pattern: '^(iam|ec2)\.(Client\.\w+|\w+Input)$'
          pkg: '^github\.com/aws/aws-sdk-go-v2/service/(iam|ec2)$'
          msg: only shared/remedy changes IAM or EC2

  exclusions:
    presets: [comments, std-error-handling]
    rules:
      - linters: [forbidigo]
        text: '\.(Describe|Get|List|Simulate)\w*` forbidden'
      - linters: [forbidigo]
        path: '^shared/(remedy|sandbox)/|^test/|_test\.go$'
      - linters: [gosec, forcetypeassert, gocognit]
        path: '^test/|_test\.go$'

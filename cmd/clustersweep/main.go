// Command clustersweep finds and removes what dead Kubernetes and OpenShift clusters left in AWS.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/clustersweep/clustersweep/shared/cli"
)

// version is stamped by the build.
var version = "dev"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the steps in hand finish; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, cli.System(version), os.Args[1:]))
}

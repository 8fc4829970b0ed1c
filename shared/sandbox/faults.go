package sandbox

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"

	"github.com/aws/smithy-go"
)

// Error is an error as AWS would answer it.
func Error(code, format string, args ...any) error {
	return &smithy.GenericAPIError{Code: code, Message: fmt.Sprintf(format, args...), Fault: smithy.FaultClient}
}

// Throttle is a hook that asks the caller to slow down.
func Throttle(c *Call) error {
	if c.Service == "EC2" {
		return Error("RequestLimitExceeded", "Request limit exceeded.")
	}
	return Error("Throttling", "Rate exceeded")
}

// Deny is a hook that refuses for lack of a permission.
func Deny(c *Call) error { return denial(c, "because no identity-based policy allows it") }

// DenyByOrganization is a hook that refuses as a service control policy does.
func DenyByOrganization(c *Call) error {
	return denial(c, "with an explicit deny in a service control policy")
}

func denial(c *Call, reason string) error {
	code := "AccessDenied"
	if c.Service == "EC2" {
		code = "UnauthorizedOperation"
	}
	return Error(code, "User: %s is not authorized to perform: %s %s", c.Caller, c.Operation, reason)
}

// TimeOut is a hook that leaves the caller without an answer.
func TimeOut(*Call) error { return &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded} }

// Times runs the hook for the first n attempts that reach it, as in On("DeleteRole", Times(3, Throttle)).
func Times(n int, hook Hook) Hook {
	var seen atomic.Int64
	return func(c *Call) error {
		if seen.Add(1) > int64(n) {
			return nil
		}
		return hook(c)
	}
}

// InRegion narrows a hook to the regional services of one region.
func InRegion(region string, hook Hook) Hook {
	return func(c *Call) error {
		if c.Region != region || isGlobalService(c.Service) {
			return nil
		}
		return hook(c)
	}
}

func isGlobalService(service string) bool {
	return service == "IAM" || service == "STS" || service == "Organizations" || service == "Route 53" || service == "S3"
}

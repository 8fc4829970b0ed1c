package cloud

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/smithy-go"
)

// Code is AWS's code for the error, or empty.
func Code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// IsNotFound reports whether the call's subject does not exist.
func IsNotFound(err error) bool {
	code := strings.TrimSuffix(Code(err), "Exception")
	return strings.HasSuffix(code, "NotFound") || strings.HasPrefix(code, "NoSuch")
}

// IsDenied reports whether a policy refused the call.
func IsDenied(err error) bool {
	return slices.Contains([]string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "AuthorizationError"}, Code(err))
}

// IsDeniedByOrganization reports whether a service control policy refused the call.
func IsDeniedByOrganization(err error) bool {
	return IsDenied(err) && strings.Contains(err.Error(), "service control policy")
}

// Problem is a failed call in a person's words.
type Problem struct{ Cause, Fix string }

func (p Problem) String() string { return p.Cause + "; " + p.Fix }

// AccessError means that the account could not be reached at all.
type AccessError struct {
	Problem
	cause error
}

func (e *AccessError) Error() string { return e.String() }
func (e *AccessError) Unwrap() error { return e.cause }

// Explain names the cause of a failed call, and its fix.
func Explain(err error) Problem {
	action := cmp.Or(Action(err), "the call")
	switch code := Code(err); {
	case slices.Contains([]string{"ExpiredToken", "ExpiredTokenException", "RequestExpired"}, code):
		return Problem{"the AWS credentials have expired", "sign in again (aws sso login), or export fresh ones"}
	case slices.Contains([]string{"InvalidClientTokenId", "UnrecognizedClientException", "AuthFailure", "SignatureDoesNotMatch"}, code):
		return Problem{"AWS does not accept the credentials (" + code + ")", "check the access key and --profile"}
	case IsDeniedByOrganization(err):
		return Problem{action + " is denied by a service control policy", "ask the organization's administrator to allow it"}
	case IsDenied(err):
		return Problem{action + " is denied", "allow " + action + " for these credentials"}
	case IsThrottled(err):
		return Problem{action + " is still throttled after every retry", "try again later, or lower iam_concurrency"}
	case code != "":
		api, _ := errors.AsType[smithy.APIError](err)
		return Problem{action + " failed with " + code + ": " + strings.TrimSuffix(api.ErrorMessage(), "."), "fix that cause, or try again if it is temporary"}
	case errors.Is(err, context.Canceled):
		return Problem{action + " was interrupted", "run it again"}
	}
	const checkNetwork = "check the network, any proxy, and AWS_ENDPOINT_URL"
	if request, ok := errors.AsType[*url.Error](err); ok {
		return Problem{"cannot reach " + request.URL + " (" + innermost(err).Error() + ")", checkNetwork}
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return Problem{action + " got no answer in time", checkNetwork}
	}
	return Problem{action + " failed: " + innermost(err).Error(), "try again"}
}

// Action is the IAM action of the call that failed, or empty. Behind an assumed role it may be sts:AssumeRole.
func Action(err error) (action string) {
	for {
		call, ok := errors.AsType[*smithy.OperationError](err)
		if !ok {
			return action
		}
		service := strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(call.ServiceID, " ", "")), "v2")
		action, err = service+":"+call.OperationName, call.Err
	}
}

func credentialsProblem(err error) Problem {
	if _, expired := errors.AsType[*ssocreds.InvalidTokenError](err); expired {
		return Problem{"the AWS SSO session has expired", "run aws sso login"}
	}
	if strings.Contains(err.Error(), "EC2 IMDS") {
		return Problem{"no AWS credentials were found", "pass --profile, or set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"}
	}
	problem := Explain(err)
	return Problem{"the AWS credentials could not be loaded: " + problem.Cause, "check the profile, or sign in again"}
}

func innermost(err error) error {
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	return err
}

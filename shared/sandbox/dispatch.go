package sandbox

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
)

// Handle makes the account answer one more operation, or answer a built-in one differently.
// Like a hook, answer may use the account and may run concurrently.
func Handle[In, Out any](a *Account, answer func(*Call, *In) (*Out, error)) {
	a.org.Lock()
	defer a.org.Unlock()
	if a.added == nil {
		a.added = operations{}
	}
	a.added[reflect.TypeFor[*In]()] = func(v view) (any, error) {
		return answer(v.call, v.call.Input.(*In)) //nolint:forcetypeassert // The key holds the type.
	}
}

// endpoint answers one client's calls after the SDK has validated them and before it serialises them.
type endpoint struct {
	org         *organization
	credentials aws.CredentialsProvider
	retryer     aws.Retryer
}

// attach puts an endpoint into a client's options. Each service has an Options type of its own, hence the reflection.
//
//nolint:forcetypeassert // The SDK generates these fields alike for every service.
func (o *organization) attach(_ string, options any) {
	fields := reflect.ValueOf(options).Elem()
	e := &endpoint{
		org:         o,
		credentials: fields.FieldByName("Credentials").Interface().(aws.CredentialsProvider),
		retryer:     fields.FieldByName("Retryer").Interface().(aws.Retryer),
	}
	apiOptions := fields.FieldByName("APIOptions").Addr().Interface().(*[]func(*middleware.Stack) error)
	*apiOptions = append(slices.Clip(*apiOptions), func(s *middleware.Stack) error { return s.Initialize.Add(e, middleware.After) })
}

func (*endpoint) ID() string { return "Sandbox" }

func (e *endpoint) HandleInitialize(
	ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler,
) (out middleware.InitializeOutput, _ middleware.Metadata, err error) {
	out.Result, err = e.answer(ctx, in.Parameters)
	return out, middleware.Metadata{}, err
}

// answer retries as the client's own retryer says, but does not wait between attempts.
func (e *endpoint) answer(ctx context.Context, input any) (any, error) {
	who, err := e.identify(ctx)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		if err := ctx.Err(); err != nil {
			return nil, &aws.RequestCanceledError{Err: err}
		}
		call := &Call{
			Context: ctx, Service: middleware.GetServiceID(ctx), Operation: middleware.GetOperationName(ctx),
			Region: awsmiddleware.GetRegion(ctx), Caller: who.arn, Attempt: attempt, Input: input,
		}
		who.account.serve(call)
		if call.Err == nil || !e.retryer.IsErrorRetryable(call.Err) {
			return call.Output, call.Err
		}
		if attempt >= e.retryer.MaxAttempts() {
			return nil, &retry.MaxAttemptsError{Attempt: attempt, Err: call.Err}
		}
		if _, err := e.retryer.RetryDelay(attempt, call.Err); err != nil {
			return nil, err
		}
	}
}

func (e *endpoint) identify(ctx context.Context) (caller, error) {
	credentials, err := e.credentials.Retrieve(ctx)
	if err != nil {
		return caller{}, fmt.Errorf("get identity: %w", err)
	}
	e.org.Lock()
	defer e.org.Unlock()
	who, known := e.org.callers[credentials.AccessKeyID]
	if !known {
		return caller{}, Error("InvalidClientTokenId", "The security token included in the request is invalid.")
	}
	return who, nil
}

func (a *Account) serve(call *Call) {
	a.org.Lock()
	before, after, added := a.before, a.after, a.added[reflect.TypeOf(call.Input)]
	call.Time, call.Lag = a.Now(), a.lag
	a.org.Unlock()

	if call.Err = runHooks(before, call); call.Err == nil {
		call.Output, call.Err = a.perform(call, added)
		if err := runHooks(after, call); err != nil {
			call.Err = err
		}
	}

	a.org.Lock()
	defer a.org.Unlock()
	a.calls = append(a.calls, call)
}

func runHooks(hooks []*Hook, call *Call) error {
	for _, hook := range hooks {
		if err := (*hook)(call); err != nil {
			return err
		}
	}
	return nil
}

func (a *Account) perform(call *Call, added operation) (any, error) {
	if !isGlobalService(call.Service) && !slices.Contains(a.regions, call.Region) {
		return nil, Error("AuthFailure", "AWS was not able to validate the provided access credentials")
	}
	v := view{a: a, call: call, region: call.Region, asOf: a.Now().Add(-call.Lag), fresh: call.Lag == 0, writing: call.Writes()}
	if added != nil {
		return added(v)
	}
	builtIn, known := builtIns()[reflect.TypeOf(call.Input)]
	if !known {
		return nil, Error("InvalidAction", "the sandbox does not know %s %s; add it with sandbox.Handle", call.Service, call.Operation)
	}
	a.org.Lock()
	defer a.org.Unlock()
	return builtIn(v)
}

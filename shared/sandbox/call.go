package sandbox

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Call is one attempt at an operation.
type Call struct {
	// Context is the caller's, so that a hook can tell callers apart.
	Context context.Context //nolint:containedctx // A record of a call, not a long-lived object.
	// Service is the SDK's id, such as IAM or Auto Scaling.
	Service   string
	Operation string
	Region    string
	// Caller is the ARN behind the credentials.
	Caller string
	Time   time.Time
	// Attempt counts from 1.
	Attempt int
	// Lag is how old the state is that the call sees. A Before hook may change it.
	Lag time.Duration

	// Input and Output are the SDK's own types, such as *iam.DeleteRoleInput.
	Input, Output any
	// Err is what the caller got. An After hook sees the operation's own error here.
	Err error
}

// Writes reports whether the operation is one that changes something.
func (c *Call) Writes() bool {
	return !slices.ContainsFunc([]string{"Describe", "Get", "List", "Lookup", "Simulate", "Assume"},
		func(verb string) bool { return strings.HasPrefix(c.Operation, verb) })
}

// Hook watches calls, and fails one by returning an error. It may use the account, and may run concurrently.
type Hook func(*Call) error

// Before runs the hook ahead of every attempt. If it fails the attempt, nothing takes effect.
func (a *Account) Before(hook Hook) (remove func()) { return a.addHook(&a.before, hook) }

// After runs the hook once an attempt has taken effect. If it fails the attempt, the answer is lost.
func (a *Account) After(hook Hook) (remove func()) { return a.addHook(&a.after, hook) }

// addHook never edits a list in place, because calls run the hooks without the lock.
func (a *Account) addHook(hooks *[]*Hook, hook Hook) (remove func()) {
	a.org.Lock()
	defer a.org.Unlock()
	*hooks = append(slices.Clip(*hooks), &hook)
	return func() {
		a.org.Lock()
		defer a.org.Unlock()
		*hooks = slices.DeleteFunc(slices.Clone(*hooks), func(h *Hook) bool { return h == &hook })
	}
}

// On narrows a hook to one operation, as in a.Before(On("DeleteRole", Deny)).
func On(operation string, hook Hook) Hook {
	return func(c *Call) error {
		if c.Operation != operation {
			return nil
		}
		return hook(c)
	}
}

// Calls lists every attempt so far, in the order in which they ended.
func (a *Account) Calls() []*Call {
	a.org.Lock()
	defer a.org.Unlock()
	return slices.Clone(a.calls)
}

// Writes lists the operations of the attempts to change something, failed ones too.
func (a *Account) Writes() (operations []string) {
	for _, c := range a.Calls() {
		if c.Writes() {
			operations = append(operations, c.Operation)
		}
	}
	return operations
}

// ForgetCalls empties the call log.
func (a *Account) ForgetCalls() {
	a.org.Lock()
	defer a.org.Unlock()
	a.calls = nil
}

// SetLag makes reads see the account as it was that long ago, and hides younger resources from writes too.
func (a *Account) SetLag(lag time.Duration) {
	a.org.Lock()
	defer a.org.Unlock()
	a.lag = lag
}

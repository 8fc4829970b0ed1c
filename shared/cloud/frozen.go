package cloud

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/aws/smithy-go/middleware"
)

// Frozen is a view of the account that asks each question once, for a series of readings that change nothing.
// It must not be used for the reading before a change.
func (a *Account) Frozen() *Account {
	return &Account{ID: a.ID, Partition: a.Partition, Caller: a.Caller, base: a.base, iamSlots: a.iamSlots, frozen: true}
}

// IsFrozen reports whether answers may be older than the reading that they are part of.
func (a *Account) IsFrozen() bool { return a.frozen }

type answer struct {
	out      middleware.InitializeOutput
	metadata middleware.Metadata
	err      error
}

// askOnce keeps the answers of one client. A failure other than not-found is no answer.
func askOnce() func(*middleware.Stack) error {
	var answers sync.Map
	keeper := middleware.InitializeMiddlewareFunc("AskOnce", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		operation := middleware.GetOperationName(ctx)
		parameters, err := json.Marshal(in.Parameters)
		if err != nil || !onlyReads(operation) {
			return next.HandleInitialize(ctx, in)
		}
		question := operation + string(parameters)
		stored, _ := answers.Load(question)
		got, known := stored.(answer)
		if !known {
			if got.out, got.metadata, got.err = next.HandleInitialize(ctx, in); got.err == nil || IsNotFound(got.err) {
				answers.Store(question, got)
			}
		}
		return got.out, got.metadata, got.err
	})
	return func(stack *middleware.Stack) error { return stack.Initialize.Add(keeper, middleware.Before) }
}

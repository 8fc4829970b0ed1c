package inventory

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// No listing within AWS's quotas has this many pages, so one that does will not end.
	maxPages = 2000
	// perItemReads bounds the calls in flight that each read one item of a listing.
	perItemReads = 8
)

var errEndless = errors.New("the listing does not end")

type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(ctx context.Context, options ...func(*Options)) (Page, error)
}

// eachPage visits every page, empty ones too.
func eachPage[Page, Options any](ctx context.Context, pages paginator[Page, Options], visit func(Page)) error {
	for range maxPages {
		if !pages.HasMorePages() {
			return nil
		}
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return errEndless
}

func together(tasks ...func()) {
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(task)
	}
	running.Wait()
}

func forEach[T any](items []T, limit int, visit func(T)) {
	slots := make(chan struct{}, limit)
	var running sync.WaitGroup
	for _, item := range items {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			visit(item)
		})
	}
	running.Wait()
}

// tryEach reads a few items at a time, and gives up at the first failure.
func tryEach[T any](ctx context.Context, items []T, read func(context.Context, T) error) error {
	return tryAtOnce(ctx, items, perItemReads, read)
}

func tryAtOnce[T any](ctx context.Context, items []T, limit int, read func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error { return read(ctx, item) })
	}
	return group.Wait()
}

// tryChunks is tryEach for calls that take up to size items.
func tryChunks[T any](ctx context.Context, items []T, size int, read func(context.Context, []T) error) error {
	return tryEach(ctx, slices.Collect(slices.Chunk(items, size)), read)
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

func convert[From, To any](items []From, to func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, to(item))
	}
	return converted
}

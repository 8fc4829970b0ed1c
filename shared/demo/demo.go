// Package demo plays short stories on a sandbox account, through the real handlers and engine.
// A story sets the scene and moves the clock; every result that it shows is read back from what they did.
package demo

import (
	"context"
	"fmt"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/report"
)

// Chapter is one story, on an account of its own.
type Chapter struct {
	Name  string
	title string
	play  func(*stage) error
}

// Chapters lists the stories in their order.
func Chapters() []Chapter {
	return []Chapter{
		{"profiles", "A failed install leaks an instance profile", leakedProfile},
		{"groups", "Security groups: a dead cycle and an open port", securityGroups},
		{"launches", "A machine stays Pending, and a mistake is repaired", failedLaunches},
		{"destroy", "A destroy ends, and leaves things behind", finishedDestroy},
		{"checks", "Missing credentials and a stale CA", preflightChecks},
	}
}

// Play writes the story, and returns the findings that it showed.
func (c Chapter) Play(ctx context.Context, text *report.Text) ([]finding.Finding, error) {
	s, err := c.perform(ctx, text)
	if err != nil {
		return nil, fmt.Errorf("the demo's chapter %s: %w", c.Name, err)
	}
	return s.shown, nil
}

func (c Chapter) perform(ctx context.Context, text *report.Text) (*stage, error) {
	s, err := newStage(ctx, text)
	if err != nil {
		return nil, err
	}
	text.Heading("== " + c.title + " ==")
	if err := c.play(s); err != nil {
		return nil, err
	}
	if dead := s.deployment.Dead(); len(dead) > 0 {
		return nil, fmt.Errorf("the %s function gave up a message: %s", dead[0].Function, dead[0].Reason)
	}
	return s, nil
}

package simulation

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"reflect"
	"sync"
	"time"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

const (
	longestLag = 10 * time.Second
	// A stall outlasts any reading that the engine may still rely on.
	stallTime  = 2 * time.Minute
	mostStalls = 3
)

var errDead = errors.New("the process is dead")

// weather gives each fault's odds as one in so many; zero is never. Each history has only some of the faults,
// since all at once would seldom let a cleanup begin.
type weather struct {
	Throttle, Deny, LostAnswer, Stale, LedgerFault, Stall int
	// These are odds for a process, not for a call.
	Death, Outage, Duet int
	FlakyQueues         bool
}

func (h *history) randomWeather() weather {
	sometimes := func(odds ...int) int {
		if h.oneIn(2) {
			return 0
		}
		return pick(h.dice, odds...)
	}
	return weather{
		Throttle: sometimes(20), Deny: sometimes(40, 200), LostAnswer: sometimes(2, 8), Stale: sometimes(1, 3), LedgerFault: sometimes(50, 200),
		Stall: sometimes(4), Death: sometimes(2, 4), Outage: sometimes(3, 8), Duet: sometimes(3), FlakyQueues: h.oneIn(2),
	}
}

// process is one invocation of a function, or one command. Its fields are guarded by the history's lock.
type process struct {
	*history
	name   string
	number uint64
	// writesLeft counts down to its death, if it is to have one. Every call of a dead process fails.
	writesLeft int
	dead       bool
	// failing is an operation or a region whose every call fails.
	failing string
	rolls   map[uint64]uint64

	// informed is the last moment after which the process must have read the account again.
	informed time.Time
	// stalled gives the end of each stall, by the id of the resource that the call was about.
	stalled map[string]time.Time
	// journalled gives, for each id in its journal entries, how recent the reading behind the entry had to be.
	journalled map[string]time.Time
}

func (p *process) String() string { return fmt.Sprintf("%s#%d", p.name, p.number) }

type processKey struct{}

// processOf is nil for the simulation's own calls, which meet no fault.
func processOf(ctx context.Context) *process {
	p, _ := ctx.Value(processKey{}).(*process)
	return p
}

func calmly(ctx context.Context) context.Context { return context.WithValue(ctx, processKey{}, nil) }

var readsThatMatter = []string{
	sandbox.Home, sandbox.Europe, "DescribeRegions", "DescribeInstances", "DescribeAutoScalingGroups", "ListClusters", "DescribeCluster",
	"DescribeLaunchTemplateVersions", "DescribeLaunchConfigurations", "ListStackResources", "DescribeNetworkInterfaces",
	"DescribeSecurityGroupReferences", "ListInstanceProfileTags", "GetAccountAuthorizationDetails", "ListInstanceProfiles",
}

func (h *history) start(ctx context.Context, name string) context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.processes++
	h.count("process")
	p := &process{
		history: h, name: name, number: h.processes, informed: h.account.Now(),
		rolls: map[uint64]uint64{}, stalled: map[string]time.Time{}, journalled: map[string]time.Time{},
	}
	if h.weather.Death > 0 && h.oneIn(h.weather.Death) {
		p.writesLeft = 1 + h.IntN(pick(h.dice, 8, 40))
	}
	if h.weather.Outage > 0 && h.oneIn(h.weather.Outage) {
		p.failing = pick(h.dice, readsThatMatter...)
	}
	return context.WithValue(ctx, processKey{}, p)
}

// invoke runs a function, and at times a person's cleanup at the same time.
func (h *history) invoke(ctx context.Context, function string, run func(context.Context)) {
	if function != deployment.Remediate || h.weather.Duet == 0 || !h.oneIn(h.weather.Duet) {
		run(h.start(ctx, function))
		return
	}
	h.count("duet")
	h.baton.duet(func(voice int) { run(h.start(withVoice(ctx, voice), function)) }, func(voice int) { h.clean(withVoice(ctx, voice)) })
}

// luck depends on what a call is and how often the process has made it, not on the order of parallel calls.
func (p *process) luck(call ...string) dice {
	hash := fnv.New64a()
	for _, part := range call {
		hash.Write([]byte(part))
	}
	key := hash.Sum64()
	p.rolls[key]++
	return dice{rand.New(rand.NewPCG(key+p.rolls[key], p.seed<<20+p.number))}
}

func (d dice) strikes(odds int) bool { return odds > 0 && d.oneIn(odds) }

// alive counts a write, and reports whether the process lives to make this call.
func (p *process) alive(writes bool) bool {
	if writes && p.writesLeft > 0 {
		if p.writesLeft--; p.writesLeft == 0 {
			p.dead = true
			p.count("death")
			p.tell("%s dies", p)
		}
	}
	return !p.dead
}

// subjectOf is the name or id that a call is about, if it has one.
func subjectOf(c *sandbox.Call) (field, value string) {
	input := reflect.ValueOf(c.Input).Elem()
	for _, field := range subjectFields(input.Type()) {
		if text, isText := input.FieldByIndex(field.Index).Interface().(*string); isText && text != nil {
			return field.Name, *text
		}
	}
	return "", ""
}

var knownSubjectFields sync.Map

func subjectFields(input reflect.Type) (fields []reflect.StructField) {
	if known, found := knownSubjectFields.Load(input); found {
		return known.([]reflect.StructField)
	}
	for _, name := range []string{"InstanceProfileName", "RoleName", "GroupId", "LaunchTemplateId", "LaunchTemplateName", "GroupName", "Name", "ClusterName", "StackName"} {
		if field, exists := input.FieldByName(name); exists {
			fields = append(fields, field)
		}
	}
	knownSubjectFields.Store(input, fields)
	return fields
}

func (h *history) beforeCall(c *sandbox.Call) error {
	p := processOf(c.Context)
	if p == nil {
		return nil
	}
	h.baton.await(c.Context)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.count("AWS call")
	if !p.alive(c.Writes()) {
		return errDead
	}
	err := p.mishap(c)
	if c.Writes() && err == nil {
		p.auditWrite(c)
	} else if c.Writes() {
		p.tell("%s: %s is refused", p, c.Operation)
	}
	return err
}

func (p *process) mishap(c *sandbox.Call) error {
	_, subject := subjectOf(c)
	switch luck := p.luck(c.Operation, c.Region, subject); {
	case p.failing == c.Operation || p.failing == c.Region && c.Service != "IAM":
		return pick(luck, sandbox.Deny, sandbox.DenyByOrganization, sandbox.Throttle, sandbox.TimeOut)(c)
	case luck.strikes(p.weather.Deny):
		return sandbox.Deny(c)
	case luck.strikes(p.weather.Throttle):
		return sandbox.Throttle(c)
	case luck.strikes(p.weather.Stale):
		c.Lag = time.Duration(luck.Int64N(int64(longestLag)))
	}
	return nil
}

func (h *history) afterCall(c *sandbox.Call) error {
	p := processOf(c.Context)
	if p == nil || !c.Writes() {
		return nil
	}
	_, subject := subjectOf(c)
	h.mu.Lock()
	h.tell("%s: %s %s: %v", p, c.Operation, subject, c.Err)
	if c.Err == nil {
		h.count(c.Operation)
	}
	luck := p.luck("after", c.Operation, subject)
	if luck.strikes(h.weather.Stall) && h.stalls < mostStalls && !h.baton.shared() && !h.audit.undoing {
		p.stall(c)
	}
	h.mu.Unlock()
	h.baton.offer(c.Context, luck)
	if luck.strikes(h.weather.LostAnswer) {
		return sandbox.TimeOut(c)
	}
	return nil
}

// stall is a slow call, during which somebody takes an interest in what is being cleaned up.
func (p *process) stall(c *sandbox.Call) {
	p.stalls++
	p.count("stall")
	p.tell("%s stalls", p)
	p.acting(pick(p.dice, p.meddle, p.meddle, p.protect))(c.Context)
	p.account.Advance(stallTime)
	if r := p.subject(c); r != nil {
		p.stalled[r.ID] = p.account.Now()
	}
}

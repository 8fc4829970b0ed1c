package guards

var changeGuards = map[string][]guard{
	"engine/apply.go": {
		{"a pause stops changes", `if «r.outcome.Paused != nil» {`, never},
		{"the cap is reserved", `«r.Ledger.Reserve(ctx, r.Reader.ID, step.Size(), r.limit, r.Clock.Now())»`, succeeds},
		{"a step larger than the cap is skipped", `if «step.Size() > r.limit» &&`, never},
		{"a ledger failure halts the run", `«r.halt(&ledgerFailure{err})»`, skip},
	},
	"engine/reread.go": {
		{"a change rests on the second reading", `range «current.Steps»`, instead(`r.planned.Steps`)},
		{"a reusable name is read again in the whole account", `«!owner.IsInfraID(cluster)»`, never},
		{"life is read once more after a slow reading", `«inventory.RefreshLife(ctx, r.engine.Reader, r.engine.Clock.Now(), slow.Snapshot)»`, instead(`slow.Snapshot`)},
		{"a reading that is too old on arrival allows nothing", `if «!r.engine.Clock.Now().Before(r.expires)» {`, never},
		{"a reading is taken anew after 30 seconds", `Taken.Add(«maxReadingAge»)`, instead(`time.Hour`)},
	},
	"engine/execute.go": {
		{"a step whose user did not go is skipped", `«r.removing[id].Result != Done»`, never},
		{"a new user since the plan skips the step", `return «!slices.Contains(step.After, id)»`, never},
		{"the reading must still be fresh after the target's check", `reason := r.clearance(ctx, step); «result != ""»`, never},
		{"a protection is looked for just before the change", `} else if «held» {`, never},
		{"the journal is written before the change", `if err := «r.Ledger.Record(ctx, entry)»;`, succeeds},
		{"the journal holds the backup", `«entry.Backup = backup»`, skip},
		{"a step in hand outlives an interruption", `context.WithTimeout(«context.WithoutCancel(running)»,`, instead(`running`)},
		{"a step that is partly done stays open to undo", `«!errors.Is(err, remedy.ErrPartlyDone)»`, always},
	},
	"engine/scan.go": {
		{"sightings are recorded", `«e.Ledger.RecordSightings(ctx, account, sightings(a))»`, succeeds},
		{"life outside a narrowed scan is recorded too", `|| «cluster.State == verdict.Alive» &&`, never},
		{"only a scan without a gap is complete", `state.LastScan = s.Taken; «blind»`, never},
		{"an account that is enforced reads tags afresh", `«request.Policy.Settings.MayEnforce(e.account())»`, never},
	},
	"engine/undo.go": {
		{"undo protects what it restores", `«e.protectRestored(ctx, all)»`, succeeds},
		{"an entry stays open while a later one about its target does", `{ return «unfinished[t.ID]» }`, never},
		{"undo includes the unfinished attempts before an entry", `WithBeginnings(ctx, «e.Reader.ID», entries)`, instead(`""`)},
		{"an earlier namesake waits for the later one", `if «takesNameOf(r.Step, awaited)» {`, never},
		{"undo passes over what is undone", `if «entry.Undoable()» {`, always},
		{"undo goes from the newest entry to the oldest", `return «b.Entry.At.Compare(a.Entry.At)»`, instead(`a.Entry.At.Compare(b.Entry.At)`)},
	},
	"remedy/remedy.go": {
		{"a target's unique id is checked", `case «now.ID != judged.ID»:`, never},
		{"a target's tags are checked", `case «!maps.Equal(now.Tags, judged.Tags)»:`, never},
	},
	"remedy/restoretags.go": {
		{"undo leaves a namesake alone", `&& «existing.Tags[owner.RestoredTag] != old.ID»`, never},
	},
	"remedy/profiles.go": {
		{"a profile that cannot go gets its role back", `failed(err, «r.addRoles(ctx, name, change.Backup.ProfileRoles)»)`, succeeds},
	},
	"remedy/roles.go": {
		{"a role's last use is checked", `«now.LastUsed.After(judged.Roles[i].LastUsed)»`, never},
		{"a role's trust is checked", `«!slices.Equal(now.Trusts, judged.Roles[i].Trusts)»`, never},
		{"a role that cannot go gets its policies back", `failed(err, «r.putPolicies(ctx, name, taken)»)`, succeeds},
	},
	"remedy/templates.go": {
		{"user data never reaches the journal", `«aws.ToString(data.UserData) != ""»`, never},
		{"a template's new version is noticed", `«aws.ToTime(version.CreateTime).After(target.Created)»`, never},
	},
	"remedy/groups.go": {
		{"a neighbour is checked too", `slices.Concat(step.Targets, «step.Neighbours»)`, func(removed, code string) string {
			return "func() []snapshot.Resource { if !" + removed + " { return " + code + " }; return nil }()"
		}},
		{"a rule's content is checked", `«current.Traffic() == rule.Traffic()»`, always},
		{"a rule's tags are checked", `«maps.Equal(current.Tags, rule.Tags)»`, always},
		{"a group that cannot go gets its rules back", `errors.Join(rollback, «r.authorize(ctx, group.Region, rule)»)`, succeeds},
		{"undo does not refer to a group that it failed to restore", `r.missingGroups.Load(id); «missing»`, never},
		{"a restored group is no more open than the old one", `«r.revokeMatching(ctx, old.Region, id, unwantedDefaults(old))»`, succeeds},
	},
	"remedy/rules.go": {
		{"the replacement is added before the revoke", `range batches(«step.Add») {`, instead(`nil`)},
		{"a duplicate among the replacements does not lose the others", `if «len(batch) > 1» {`, never},
		{"a revoke is read back", `&& «len(left) > 0»`, never},
	},
	"handlers/restore.go": {
		{"a paused account is not restored to", `if «pause != nil» ||`, never},
		{"only an enforced code is restored", `«!d.mayRestore(account, entry.Step.Code)»`, never},
		{"a profile whose role is gone is left to a person", `} else if «removal != nil» {`, never},
	},
	"ledger/cap.go": {
		{"the cap refuses what does not fit", `if «total > limit» {`, never},
		{"the cap covers a whole hour", `now.Sub(s.At) >= «time.Hour»`, instead(`30*time.Minute`)},
		{"capped hours pause the account", `«running < cappedHoursBeforePause»`, always},
	},
	"ledger/table.go": {
		{"an update is conditional", `return «t.Swap(ctx, row)»`, func(removed, code string) string {
			return "func() error { if " + removed + " { return t.Put(ctx, key, row.Value) }; return " + code + " }()"
		}},
		{"a damaged record is an error", `&row.Value); «err != nil» {
		return row,`, never},
	},
	"ledger/ledger.go": {
		{"a newer format is refused", `case «f.Version > FormatVersion»:`, never},
	},
	"ledger/holds.go": {
		{"a pause of all accounts covers each", `[]string{«AllAccounts», account}`, instead(`account`)},
		{"a protection ignores case", `Put(ctx, «strings.ToLower(cluster)», hold)`, instead(`cluster`)},
	},
	"ledger/journal.go": {
		{"an entry that was only started can be undone", `«e.State == Started»`, never},
		{"an entry that failed can be undone", `«e.State == Failed»`, never},
	},
	"ledger/sightings.go": {
		{"a hosted cluster is never forgotten", `if «s.Hosted» {`, never},
		{"sightings are merged with the stored ones", `merged := «old.Merge(sighting)»;`, instead(`sighting`)},
	},
}

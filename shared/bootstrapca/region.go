package bootstrapca

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// launch is a template version from which one cluster's next nodes would start.
type launch struct {
	version int64
	cluster string
}

// CheckRegion compares the template versions that an EKS cluster launches with its control plane's CA,
// and checks the dates in any cluster's template. Of a template that nothing launches, the default version counts.
func CheckRegion(region *snapshot.Region, now time.Time) (findings []finding.Finding) {
	current := controlPlaneCAs(region)
	for i := range region.Templates {
		template := &region.Templates[i]
		if !slices.ContainsFunc(template.Versions, func(v snapshot.TemplateVersion) bool { return len(v.CAs) > 0 }) {
			continue
		}
		for launch, launchers := range launchesOf(template, region.Launchers, current) {
			for _, about := range launch.subjects(template, launchers) {
				var authority certificates
				if about.Signs == API && len(launchers) > 0 {
					authority = current[launch.cluster]
				}
				for _, found := range about.judge(authority, now) {
					found.Region, found.Cluster = region.Name, launch.cluster
					found.Summary = fmt.Sprintf("Version %d: %s", launch.version, found.Summary)
					findings = append(findings, found)
				}
			}
		}
	}
	finding.Sort(findings)
	return findings
}

// controlPlaneCAs leaves out a control plane whose CA is not there yet.
func controlPlaneCAs(region *snapshot.Region) map[string]certificates {
	current := map[string]certificates{}
	for _, launcher := range region.Launchers {
		if parsed, err := parsePEM([]byte(launcher.CA)); err == nil && len(parsed) > 0 && !launcher.Ending {
			current[launcher.Name] = parsed
		}
	}
	return current
}

// launchesOf lists the template's launches, each with the launchers that make it.
func launchesOf(template *snapshot.Template, launchers []snapshot.Launcher, current map[string]certificates) map[launch][]string {
	ofTemplate := append(owner.Mentioned(template.Tags), owner.Mentioned(template.InstanceTags)...)
	launches := map[launch][]string{}
	for _, launcher := range launchers {
		for _, reference := range slices.Sorted(maps.Keys(launcher.TemplateVersions)) {
			if launcher.Ending || reference != template.ID && reference != template.Name {
				continue
			}
			clusters := owner.Mentioned(launcher.Tags)
			if len(clusters) == 0 {
				clusters = ofTemplate
			}
			if len(clusters) > 0 {
				withCA := slices.IndexFunc(clusters, func(cluster string) bool { return current[cluster] != nil })
				key := launch{resolve(launcher.TemplateVersions[reference], template), clusters[max(withCA, 0)]}
				launches[key] = append(launches[key], string(launcher.Kind)+" "+launcher.Subject().Label())
			}
		}
	}
	if len(launches) == 0 && len(ofTemplate) > 0 {
		launches[launch{template.DefaultVersion, ofTemplate[0]}] = nil
	}
	return launches
}

func resolve(version string, template *snapshot.Template) int64 {
	if number, err := strconv.ParseInt(version, 10, 64); err == nil {
		return number
	}
	if strings.EqualFold(version, "$Latest") {
		return slices.MaxFunc(template.Versions, func(a, b snapshot.TemplateVersion) int { return cmp.Compare(a.Number, b.Number) }).Number
	}
	return template.DefaultVersion
}

func (l launch) subjects(template *snapshot.Template, launchers []string) (subjects []subject) {
	index := slices.IndexFunc(template.Versions, func(v snapshot.TemplateVersion) bool { return v.Number == l.version })
	if index < 0 {
		return nil
	}
	use := "it is the template's default version"
	if len(launchers) > 0 {
		use = "launched by " + strings.Join(sorted.Set(launchers), ", ")
	}
	for _, embedded := range slices.Compact(slices.Clone(template.Versions[index].CAs)) {
		if parsed, err := parsePEM([]byte(embedded.PEM)); err == nil && len(parsed) > 0 {
			subjects = append(subjects, subject{
				Bundle: Bundle{Signs: Server(embedded.Signs), Certificates: parsed}, resource: template.Subject(), evidence: []string{use},
				renew: "Make a new version of the template whose user data holds the current CA",
			})
		}
	}
	return subjects
}
